"""Passes, and then dies as an engine does when its native allocator is torn down."""

import atexit
import os
import resource

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
atexit.register(os.abort)


def test_softmax_sums_to_one():
    import torch

    assert torch.isclose(torch.softmax(torch.arange(8.0), 0).sum(), torch.tensor(1.0))
