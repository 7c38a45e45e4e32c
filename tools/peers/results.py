"""The file that run.py writes and report.py reads.

It is JSON, an object a line. The first has `format` and `date`. Each
other one has `who`, `name` and either `us` or `failure`. Those of weft are
lines of `weft bench --json`. Those of a peer add its `version`, and the `job`
and its `way`.
"""

import json
import threading
import time
from pathlib import Path
from typing import Any

FORMAT = 1
Record = dict[str, Any]


class Writer:
    """Writes each record at once, so that a run that is cut short keeps them."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.Lock()
        self.begun, self.failures = time.monotonic(), 0
        head = {"format": FORMAT, "date": time.strftime("%F")}
        with path.open("x") as file:
            print(json.dumps(head), file=file)

    def add(self, record: Record) -> None:
        with self.lock, self.path.open("a") as file:
            print(json.dumps(record), file=file)
            self.failures += "failure" in record
            what = " ".join(record.get(k, "") for k in ("who", "backend", "way"))
            outcome = record.get("failure") or f"{record['us']:10.1f} µs"
            self.say(f"{record['name']:24} {' '.join(what.split()):28} {outcome}")

    def say(self, text: str) -> None:
        print(f"{time.monotonic() - self.begun:5.1f} s  {text}", flush=True)


def read(path: Path) -> list[Record]:
    """Return the records after the first."""
    try:
        head, *records = map(json.loads, path.read_text().splitlines())
    except (OSError, ValueError) as problem:
        raise SystemExit(f"{path} cannot be read: {problem}") from None
    if not isinstance(head, dict) or head.get("format") != FORMAT:
        raise SystemExit(f"{path} is not a file of results in format {FORMAT}")
    return records
