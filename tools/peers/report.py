#!/usr/bin/env python3
"""Make the table of docs/performance.md and the README's chart from run.py's results.

A peer's cell is its best run in its fastest way. Weft's is its latest.
"""

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path

import cases
import chart
import results
from results import Record

COLUMNS = {
    "vulkan": "weft, vulkan",
    "wgpu": "weft, wgpu",
    "ggml": "ggml",
    "pytorch": "PyTorch on CUDA",
}
START, END = "<!-- tools/peers/report.py writes from here -->", "<!-- to here -->"


@dataclass
class Row:
    case: cases.Case
    cells: dict[str, Record] = field(default_factory=dict)  # by column

    def add(self, record: Record) -> None:
        if record["who"] == "weft":
            self.cells[record["backend"]] = record
        elif record.get("us", float("inf")) <= self.time(record["who"]):
            self.cells[record["who"]] = record

    def time(self, column: str) -> float:
        return self.cells.get(column, {}).get("us", float("inf"))

    def times(self) -> dict[str, float]:
        return {column: c["us"] for column, c in self.cells.items() if "us" in c}

    def cell(self, column: str) -> str:
        times = self.times()
        if column not in times:
            return "failed" if column in self.cells else ""
        text = figure(times[column])
        if chart.is_comparison(times) and times[column] == min(times.values()):
            text = f"**{text}**"
        if column == "pytorch":
            text += f" ({self.cells[column]['way']})"
        return text

    def floor(self) -> str:
        """wgpu has a floor of its own where Vulkan's is that of the matrix units."""
        vulkan, wgpu = (self.cells.get(column, {}) for column in ("vulkan", "wgpu"))
        known = [cell for cell in (vulkan, wgpu) if "floor_us" in cell]
        if len(known) == 2 and vulkan["limit"] == wgpu["limit"]:
            known.pop()
        return " / ".join(figure(cell["floor_us"]) for cell in known)


def figure(microseconds: float) -> str:
    return f"{microseconds:.1f}" if microseconds < 100 else f"{microseconds:.0f}"


def growth(long: Record, usual: Record) -> str:
    if "us" not in long or "us" not in usual:
        return ""
    before, after = (r.get("scratch_bytes", 0) / (1 << 20) for r in (usual, long))
    scratch = f"scratch from {before:.3g} to {after:.3g} MiB" if after else "no scratch"
    return f": {long['us'] / usual['us']:.1f} × the time, {scratch}"


def table(rows: dict[str, Row]) -> str:
    lines = [
        ["Case", "Shape", *COLUMNS.values(), "Floor"],
        ["---", "---", *["---:"] * (len(COLUMNS) + 1)],
    ]
    for name, row in rows.items():
        shape = row.case.shape
        if name.startswith(cases.LONG_PREFIX):
            usual = rows[name.removeprefix(cases.LONG_PREFIX)]
            shape += growth(row.cells.get("vulkan", {}), usual.cells.get("vulkan", {}))
        if row.cells:
            lines.append([f"`{name}`", shape, *map(row.cell, COLUMNS), row.floor()])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def ceilings(record: Record) -> str:
    text = f"{record['ceiling_bytes_per_s'] / 1e9:.0f} GB/s"
    for key, unit in (("f32", "in f32"), ("matrix", "on the matrix units")):
        if rate := record.get(f"ceiling_{key}_per_s"):
            text += f", {rate / 1e12:.3g} TFLOP/s {unit}"
    return text


def provenance(records: list[Record]) -> str:
    """Return a list of what ran on what."""
    lines: dict[str, str] = {}
    for record in records:
        if "ceiling_bytes_per_s" in record:
            who = f"weft on {record['device']}, through {record['backend']}"
            lines.setdefault(who, f"- {who}. Ceilings: {ceilings(record)}.\n")
        elif "us" in record and "version" in record:
            lines[record["version"]] = f"- {record['version']}.\n"
    return "".join(lines[who] for who in sorted(lines, reverse=True))


def replace_between_markers(page: Path, text: str) -> None:
    pattern = re.compile(f"{re.escape(START)}.*{re.escape(END)}", re.DOTALL)
    old = page.read_text(encoding="utf-8")
    new, count = pattern.subn(lambda _: f"{START}\n\n{text}\n{END}", old)
    if not count:
        raise SystemExit(f"{page} needs the lines {START} and {END}")
    page.write_text(new, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--page", type=Path, help="gets the table (default: stdout)")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    arguments = parser.parse_args()

    records = [record for path in arguments.results for record in results.read(path)]
    rows = {case.name: Row(case) for case in cases.ALL}
    for record in records:
        if record["name"] not in rows:
            raise SystemExit(f"cases.py has no case named {record['name']}")
        rows[record["name"]].add(record)

    text = f"{table(rows)}\n{provenance(records)}"
    if arguments.page:
        replace_between_markers(arguments.page, text)
    else:
        print(text, end="")
    if arguments.chart:
        main_times = {case.name: rows[case.name].times() for case in cases.MAIN}
        devices = {
            r["device"]: None
            for r in records
            if r.get("backend") == "vulkan" and "us" in r
        }
        svg = chart.draw(main_times, ", ".join(devices))
        arguments.chart.write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
