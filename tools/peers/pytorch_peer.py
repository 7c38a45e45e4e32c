"""Run jobs with PyTorch on CUDA for run.py. peer.py has the protocol.

Each job has the types that PyTorch is fastest with, and no conversions. Rounds
are replays of a CUDA graph, so that Python's own time stays out.
"""

import math
import sys
import time
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

ROTATED_BYTES = 256 << 20

# An operation, and random inputs for it.
Recipe = tuple[Callable[..., Tensor], list[Tensor]]


def matmul_f16(tokens: int, outputs: int, inputs: int) -> Recipe:
    x, weights = torch.randn(tokens, inputs), 0.02 * torch.randn(outputs, inputs)
    return functional.linear, [x.half(), weights.half()]


def matmul_int4(tokens: int, outputs: int, inputs: int) -> Recipe:
    group, inner_tiles = 64, 8
    codes = torch.randint(256, (outputs, inputs // 2), dtype=torch.uint8)
    scales = 0.01 * torch.randn(inputs // group, outputs, 2)

    def apply(x: Tensor, weights: Tensor, scales: Tensor) -> Tensor:
        return torch._weight_int4pack_mm(x, weights, group, scales)

    weights = torch._convert_weight_to_int4pack(codes, inner_tiles)
    return apply, [torch.randn(tokens, inputs).bfloat16(), weights, scales.bfloat16()]


def attention(backend: SDPBackend, causal: bool, *sizes: int) -> Recipe:
    sequences, queries, keys, heads, key_heads, width = sizes

    def apply(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(
                q, k, v, is_causal=causal, enable_gqa=heads != key_heads
            )

    q = torch.randn(sequences, heads, queries, width).half()
    return apply, [q, *torch.randn(2, sequences, key_heads, keys, width).half()]


def norm_gate(rows: int, width: int) -> Recipe:
    def apply(x: Tensor, z: Tensor, weight: Tensor) -> Tensor:
        return functional.rms_norm(x, (width,), weight, 1e-6) * functional.silu(z)

    x, z = torch.randn(rows, width), torch.randn(rows, width)
    return torch.compile(apply), [x, z, torch.randn(width)]


def hadamard(rows: int, width: int) -> Recipe:
    """PyTorch has no such transform, so this is a product in f32."""
    matrix = torch.ones(1, 1)
    while len(matrix) < width:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    signs = torch.randn(width, 1).sign()
    return torch.matmul, [torch.randn(rows, width), signs * matrix / math.sqrt(width)]


RECIPES: dict[str, Callable[..., Recipe]] = {
    "matmul_f16": matmul_f16,
    "matmul_int4": matmul_int4,
    "attention_cudnn": partial(attention, SDPBackend.CUDNN_ATTENTION, False),
    "attention_flash": partial(attention, SDPBackend.FLASH_ATTENTION, False),
    "attention_causal_cudnn": partial(attention, SDPBackend.CUDNN_ATTENTION, True),
    "attention_causal_flash": partial(attention, SDPBackend.FLASH_ATTENTION, True),
    "norm_gate": norm_gate,
    "hadamard": hadamard,
}


class Job:
    def __init__(self, kind: str, *sizes: str) -> None:
        apply, inputs = RECIPES[kind](*map(int, sizes))
        count = math.ceil(ROTATED_BYTES / sum(t.nbytes for t in inputs))
        self.copies = [[t.clone() for t in inputs] for _ in range(count)]
        apply(*self.copies[0])  # nothing can be compiled during a capture
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            for copy in self.copies:
                output = apply(*copy)
        self.run(1)
        if not (output.isfinite().all() and output.any()):
            raise ValueError("the output is all zeros, or not finite")

    def run(self, rounds: int) -> float:
        start = time.perf_counter()
        for _ in range(rounds):
            self.graph.replay()
        torch.cuda.synchronize()
        return time.perf_counter() - start


def main() -> None:
    if not torch.cuda.is_available():
        print("error: PyTorch finds no CUDA device")
        return
    torch.set_default_device("cuda")
    torch.set_grad_enabled(False)
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}", flush=True)
    job_for = cache(Job)
    for line in sys.stdin:
        rounds, *words = line.split()
        try:
            job = job_for(*words)
            print(job.run(int(rounds)), int(rounds) * len(job.copies), flush=True)
        except (RuntimeError, ValueError) as problem:
            print("error:", *str(problem).split(), flush=True)


if __name__ == "__main__":
    main()
