"""The cases of `weft bench`, and the same work as jobs for the peers.

A job is a word and some sizes. A peer may have several ways to do a case, of
which the fastest counts.
"""

from dataclasses import dataclass, field

LONG_PREFIX = "long_"

# Layers, width, MLP width, heads, key heads, head width and vocabulary.
QWEN3_SMALL = "28 1024 3072 16 8 128 151936"
QWEN3_LARGE = "36 2560 9728 32 8 128 151936"


@dataclass(frozen=True)
class Case:
    name: str
    shape: str
    ggml: dict[str, str] = field(default_factory=dict)  # a job for each way
    pytorch: dict[str, str] = field(default_factory=dict)


def matmul(name: str, bits: int, tokens: int, shape: str = "") -> Case:
    sizes = f"{tokens} 14336 4096"
    ggml = {f"Q{bits}_0": f"matmul {bits} {sizes}"}
    if tokens >= 512:
        ggml[f"Q{bits}_0, f32 sums"] = f"matmul_f32_sums {bits} {sizes}"
    pytorch = {"f16": f"matmul_f16 {sizes}"}
    if bits == 4 and tokens <= 64:  # that kernel is made for few tokens
        pytorch["int4"] = f"matmul_int4 {sizes}"
    count = "1 token" if tokens == 1 else f"{tokens} tokens"
    return Case(f"matmul_{name}_m{tokens}", count + shape, ggml, pytorch)


def attention(name: str, shape: str, sizes: str) -> Case:
    """The sizes are sequences, queries, keys, heads, key heads and width."""
    kind = "attention_causal" if name == "causal" else "attention"
    pytorch = {"cuDNN": f"{kind}_cudnn {sizes}", "flash": f"{kind}_flash {sizes}"}
    return Case(f"attention_{name}", shape, {"flash": f"{kind} {sizes}"}, pytorch)


def model(name: str, dimensions: str) -> list[Case]:
    prompt, decode = f"prompt 512 {dimensions}", f"decode 128 {dimensions}"
    return [
        Case(f"{name}_prompt512", "a prompt of 512 tokens", {"Q4_0": prompt}),
        Case(f"{name}_decode", "one token of 128", {"Q4_0": decode}),
    ]


# What every run times.
MAIN = [
    matmul("affine4", 4, 1, "; 14336 outputs, 4096 inputs"),
    *(matmul("affine4", 4, tokens) for tokens in (8, 64, 512, 4096)),
    *(matmul("q4tp", 4, tokens) for tokens in (1, 4096)),
    *(matmul("q8_2f", 8, tokens) for tokens in (1, 4096)),
    attention("full", "4096 tokens, 32 heads of 128", "1 4096 4096 32 32 128"),
    attention("causal", "the same, with 8 key heads", "1 4096 4096 32 8 128"),
    attention("d64", "8 × 1024 tokens, 16 heads of 64", "8 1024 1024 16 16 64"),
    attention("decode", "1 query, 8192 keys, 32 and 8 heads", "1 1 8192 32 8 128"),
    Case(
        "norm_gate",
        "262144 rows of 128",
        {"unfused": "norm_gate 8192 32 128"},
        {"compiled": "norm_gate 262144 128"},
    ),
    Case(
        "fwht_256",
        "131072 rows of 256, signs first, in place",
        {"no signs": "hadamard 131072 256"},
        {"product": "hadamard 131072 256"},
    ),
    Case("mimo_scan", "2048 tokens, 32 heads, P 64, N 128, 32 angles, rank 4"),
    Case(
        "gated_delta",
        "2048 tokens, 32 heads, a state of 128 × 128",
        {"no norms or gates": "gated_delta 2048 32 128"},
    ),
    Case("chain_dit_block", "one block of the H3 DiT in `q4tp`, 4096 rows"),
    *model("qwen3_0.6b", QWEN3_SMALL),
    *model("qwen3_4b", QWEN3_LARGE),
]

MAIN_ON_WGPU = [
    "matmul_affine4_m1",
    "matmul_affine4_m4096",
    "attention_full",
    "norm_gate",
    "fwht_256",
    "mimo_scan",
    "qwen3_4b_decode",
]

LONG = [
    Case(LONG_PREFIX + "attention_full", "40960 tokens"),
    Case(LONG_PREFIX + "attention_causal", "40960 tokens"),
    Case(LONG_PREFIX + "attention_decode", "81920 keys"),
    Case(LONG_PREFIX + "mimo_scan", "20480 tokens"),
    Case(LONG_PREFIX + "gated_delta", "20480 tokens"),
]

OTHERS = [
    *(matmul("affine8", 8, tokens) for tokens in (1, 4096)),
    *(matmul("q8row", 8, tokens) for tokens in (1, 4096)),
    Case("attention_prefix", "4096 tokens after 512, 56 heads of 128, a list; f16"),
    Case("attention_d256_causal", "4096 tokens, 8 and 2 heads of 256, gated"),
    Case("attention_d256_decode", "1 query, 8192 keys, the same heads"),
    Case("turbo8_decode", "`attention_decode` on a cache of 8 bits"),
    Case("turbo4_decode", "the same, at 4 bits"),
    Case("turbo8_d256_decode", "`attention_d256_decode` on a cache of 8 bits"),
    Case("turbo4_d256_decode", "the same, at 4 bits"),
    Case("turbo8_causal", "`attention_causal` on a cache of 8 bits"),
    Case("turbo4_causal", "the same, at 4 bits"),
    Case("turbo4_d256_causal", "`attention_d256_causal` on a cache of 4 bits"),
    Case("qkv", "7188 tokens, 3 × 32 heads of 64; f16"),
    Case("row_op", "4096 rows of 5376, modulated, to f16"),
    Case("swiglu", "1797 rows of 8192, with biases, to f16"),
    Case("situ", "2048 rows of 8192, to f16"),
    Case("amax", "4096 rows of 14336; f16"),
    Case("mimo_scan_f32", "`mimo_scan`, `Precise`"),
    Case("mimo_scan_serial", "`mimo_scan`, `Serial`: one workgroup a head"),
    Case("mimo_scan_step", "one token of `mimo_scan`, with a state"),
    Case("gated_delta_precise", "`gated_delta`, `Precise`"),
    Case("gated_delta_step", "one token of `gated_delta`, with 16 key heads"),
    Case("causal_conv", "2048 tokens, 8192 channels, 4 taps, silu"),
    Case("chain_dit_streamed", "`chain_dit_block`, its 205 MB of weights streamed"),
    Case("qwen3.5_0.8b_prompt512", "a prompt of 512 tokens"),
    Case("qwen3.5_0.8b_decode", "one token of 128"),
    Case("qwen3.5_0.8b_decode_kv4", "the same, on a cache of 4 bits"),
]

ALL = MAIN + LONG + OTHERS
