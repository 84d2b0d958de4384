"""Trains on two ranks until rank 1 reaches a data shard that is missing. STEPS=10 stops short of it."""

import os

import torch
import torch.distributed as dist


def read_batch(step: int) -> torch.Tensor:
    if step == 12 and dist.get_rank() == 1:
        with open("data/shard-0012.txt") as shard:
            return torch.tensor([float(word) for word in shard]).view(-1, 8)
    return torch.randn(64, 8)


def main() -> None:
    dist.init_process_group("gloo")
    torch.manual_seed(0)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(1, int(os.environ.get("STEPS", "20")) + 1):
        batch = read_batch(step)
        loss = (model(batch) - batch.sum(1, keepdim=True)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if dist.get_rank() == 0:
            print(f"step {step} loss={loss.item():.4f}")
    print("training finished")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
