#!/usr/bin/env python3
"""Time weft, ggml on Vulkan and PyTorch on CUDA on one GPU, and write the results.

Start it from the archive that build.sh makes, with a Python that has PyTorch.
The peers all set up side by side, which takes about 35 GB of the GPU's memory;
naming fewer cases takes less. Then one thing is timed at a time.
"""

import argparse
from pathlib import Path

import cases
import results
from schedule import HERE, time_peers
from weft_bench import time_cases


def parse_arguments() -> argparse.Namespace:
    everyone = ["ggml", "pytorch", "vulkan", "wgpu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a new file, for report.py")
    parser.add_argument(
        "names",
        nargs="*",
        metavar="CASE",
        help="a case, or the start of several (default: the main and the long ones)",
    )
    parser.add_argument("--all", action="store_true", help="add the other cases")
    parser.add_argument("--without", action="append", default=[], choices=everyone)
    parser.add_argument(
        "--runs", type=int, default=2, help="of each peer, whose best counts"
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=180,
        metavar="SECONDS",
        help="after which a silent process is ended (default: %(default)s)",
    )
    arguments = parser.parse_intermixed_args()
    arguments.who = [who for who in everyone if who not in arguments.without]
    if arguments.results.exists():
        parser.error(f"{arguments.results} exists already")
    for word in arguments.names:
        if not named(word):
            parser.error(f"no case's name starts with {word}")
    return arguments


def named(word: str) -> list[cases.Case]:
    whole = [case for case in cases.ALL if case.name == word]
    return whole or [case for case in cases.ALL if case.name.startswith(word)]


def main() -> None:
    arguments = parse_arguments()
    chosen = cases.ALL if arguments.all else cases.MAIN + cases.LONG
    if arguments.names:
        chosen = [c for c in cases.ALL if any(c in named(w) for w in arguments.names)]
    out = results.Writer(arguments.results)
    time_peers(arguments.who, chosen, arguments.runs, arguments.patience, out)

    main_names, long_names, other_names = (
        [case.name for case in group]
        for group in (cases.MAIN, cases.LONG, cases.OTHERS)
    )
    # The most telling come first, in case the run is cut short.
    passes = [
        ("vulkan", main_names),
        ("wgpu", cases.MAIN_ON_WGPU),
        ("vulkan", long_names + other_names),
    ]
    if arguments.all or arguments.names:
        rest = [n for n in main_names + other_names if n not in cases.MAIN_ON_WGPU]
        passes.append(("wgpu", rest))
    for backend, names in passes:
        if backend in arguments.who:
            command = [str(HERE / "weft"), "bench", "--json", "--backend", backend]
            wanted = [case.name for case in chosen if case.name in names]
            for record in time_cases(command, wanted, arguments.patience):
                out.add({"who": "weft", "backend": backend} | record)
    if out.failures:
        raise SystemExit(f"{out.failures} measurements failed")


if __name__ == "__main__":
    main()
