"""Time weft's CPU backend beside llama.cpp's, on a 4-bit Qwen3-0.6B with random weights.

    python tools/peers/cpu.py [--threads N] [--rounds N] [--llama-bench PATH]

It needs Go, g++ and `pip install gguf`. Unless it is given a llama-bench, it links one against
the llama.cpp that tools/peers/build.sh fetches, which has a backend for each kind of x86 processor.
conda-forge's build uses no AVX, and so is no fair peer.
The two programs take turns, and the table has each one's best round.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
LAYERS, WIDTH, MLP_WIDTH, VOCABULARY = 28, 1024, 3072, 151936
HEADS, KEY_HEADS, HEAD_WIDTH = 16, 8, 128
PROMPT, DECODE = "qwen3_0.6b_prompt512", "qwen3_0.6b_decode"
PROMPT_TOKENS, DECODED_TOKENS = 512, 128

MATRICES = {
    "attn_q": (HEADS * HEAD_WIDTH, WIDTH),
    "attn_k": (KEY_HEADS * HEAD_WIDTH, WIDTH),
    "attn_v": (KEY_HEADS * HEAD_WIDTH, WIDTH),
    "attn_output": (WIDTH, HEADS * HEAD_WIDTH),
    "ffn_gate": (MLP_WIDTH, WIDTH),
    "ffn_up": (MLP_WIDTH, WIDTH),
    "ffn_down": (WIDTH, MLP_WIDTH),
}
NORMS = {
    "attn_norm": WIDTH,
    "attn_q_norm": HEAD_WIDTH,
    "attn_k_norm": HEAD_WIDTH,
    "ffn_norm": WIDTH,
}


def random_q4_0(random: np.random.Generator, rows: int, cols: int) -> np.ndarray:
    """Return blocks of an f16 scale and 32 codes: 4.5 bits a weight, as in affine4."""
    blocks = random.integers(0, 256, (rows, cols // 32, 18), dtype=np.uint8)
    scales = random.choice(np.array([-0.005, 0.005], np.float16), (rows, cols // 32, 1))
    blocks[..., :2] = scales.view(np.uint8)
    return blocks.reshape(rows, -1)


def write_model(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "qwen3")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(VOCABULARY)
    writer.add_context_length(40960)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(MLP_WIDTH)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_key_length(HEAD_WIDTH)
    writer.add_value_length(HEAD_WIDTH)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_freq_base(1e6)

    matrices = {"token_embd": (VOCABULARY, WIDTH)}  # also the head
    norms = {"output_norm": WIDTH}
    for layer in range(LAYERS):
        matrices |= {f"blk.{layer}.{name}": shape for name, shape in MATRICES.items()}
        norms |= {f"blk.{layer}.{name}": width for name, width in NORMS.items()}
    random, q4_0 = np.random.default_rng(0), gguf.GGMLQuantizationType.Q4_0
    for name, shape in matrices.items():
        writer.add_tensor(f"{name}.weight", random_q4_0(random, *shape), raw_dtype=q4_0)
    for name, width in norms.items():
        writer.add_tensor(f"{name}.weight", np.ones(width, np.float32))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def link_llama_bench() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
    tools = Path(os.environ.get("WEFT_TOOLS", Path(cache, "weft-tools")))
    fetched = max(tools.glob("node-llama-cpp-*/complete"), default=None)
    if fetched is None:
        sys.exit("There is no llama.cpp. Run tools/peers/build.sh once, or pass --llama-bench.")
    source, libraries = fetched.with_name("source"), fetched.with_name("linux-x64-vulkan")
    program = libraries / "llama-bench"  # it looks for the backends beside itself
    if not program.exists():
        includes = [f"-I{source / folder}" for folder in ("include", "ggml/include", "common", "vendor")]
        inputs = [*source.glob("tools/llama-bench/*.cpp"), *libraries.glob("libllama*.so")]
        inputs += [*libraries.glob("libggml.*.so"), libraries / "libggml-base.so"]
        flags = ["-std=c++17", "-O1", "-DNDEBUG", "-Wl,-rpath,$ORIGIN"]
        subprocess.run(["g++", *flags, *includes, *inputs, "-o", program], check=True)
    return program


def json_lines(command: list[str], **environment: str) -> list[dict]:
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    return [json.loads(line) for line in output.splitlines()]


def time_llama(program: Path, model: Path, threads: int) -> dict[str, float]:
    """Return the tokens a second of each case, with or without flash attention, whichever is faster."""
    options = f"-t {threads} -p {PROMPT_TOKENS} -n {DECODED_TOKENS} -fa 0,1 -ngl 0 -dev none -r 3 -o jsonl"
    speeds = {PROMPT: 0.0, DECODE: 0.0}
    for line in json_lines([str(program), "-m", str(model), *options.split()]):
        case = PROMPT if line["n_prompt"] else DECODE
        speeds[case] = max(speeds[case], float(np.median(line["samples_ts"])))
    return speeds


def time_weft(program: Path, threads: int) -> dict[str, float]:
    command = [str(program), "bench", "--backend", "cpu", "--json", PROMPT, DECODE]
    tokens = {PROMPT: PROMPT_TOKENS, DECODE: 1}
    lines = json_lines(command, GOMAXPROCS=str(threads))
    return {line["name"]: 1e6 * tokens[line["name"]] / line["us"] for line in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--llama-bench", type=Path)
    arguments = parser.parse_args()

    llama_bench = arguments.llama_bench or link_llama_bench()
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        weft, model = Path(folder, "weft"), Path(folder, "model.gguf")
        subprocess.run(["go", "build", "-tags", "nowgpu", "-o", weft, "./cmd/weft"], cwd=ROOT, check=True)
        write_model(model)
        for _ in range(arguments.rounds):
            theirs.append(time_llama(llama_bench, model, arguments.threads))
            ours.append(time_weft(weft, arguments.threads))

    print("| Tokens a second | weft | llama.cpp | Ratio |\n|---|--:|--:|--:|")
    for case in (DECODE, PROMPT):
        our, their = (max(speeds[case] for speeds in rounds) for rounds in (ours, theirs))
        print(f"| `{case}` | {our:.1f} | {their:.1f} | {our / their:.2f} |")


if __name__ == "__main__":
    main()
