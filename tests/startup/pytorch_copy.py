"""Prints how fast PyTorch copies host memory to a CUDA device, to put beside BenchmarkUpload."""

import statistics
import time

import torch

BYTES = 384 << 20
RUNS = 9


def seconds(target: torch.Tensor, source: torch.Tensor) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    target.copy_(source)
    torch.cuda.synchronize()
    return time.perf_counter() - start


def main() -> None:
    pageable = torch.randint(256, (BYTES,), dtype=torch.uint8)
    target = torch.empty_like(pageable, device="cuda")
    for name, source in (("pageable", pageable), ("pinned", pageable.pin_memory())):
        median = statistics.median(seconds(target, source) for _ in range(RUNS))
        print(f"{name}\t{BYTES / median / 1e6:.0f} MB/s")


if __name__ == "__main__":
    main()
