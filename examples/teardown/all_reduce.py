"""Sums across ranks, and forgets a worker that has detached into a session of its own."""

import subprocess

import torch
import torch.distributed as dist


def main() -> None:
    dist.init_process_group("gloo")
    total = torch.tensor([dist.get_rank() + 1])
    dist.all_reduce(total)
    if dist.get_rank() == 0:
        print(f"{dist.get_world_size()} ranks summed to {total.item()}")
        subprocess.Popen(["VLLM::Worker_TP0", "600"], executable="sleep", start_new_session=True)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
