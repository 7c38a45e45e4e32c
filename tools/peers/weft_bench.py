"""Time cases with `weft bench`, so that one that fails takes no others with it."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing

from child import Child, ChildError
from results import Record


def time_cases(
    command: Sequence[str], names: Sequence[str], patience: float
) -> Iterator[Record]:
    """Yield a record for each name, in their order."""
    waiting = list(names)
    while waiting:
        # A failure may have cost the device, so the rest get a new process.
        weft = Child([*command, *waiting], {}, patience, with_stderr=True)
        with closing(weft):
            try:
                while waiting:
                    record = next_record(weft, waiting[0])
                    waiting.remove(record["name"])
                    yield record
            except ChildError as problem:
                yield {"name": waiting.pop(0), "failure": str(problem)}


def next_record(weft: Child, name: str) -> Record:
    """Pass on what else weft and the driver print."""
    while not (line := weft.read_line()).startswith('{"name"'):
        if line.startswith(f"{name} failed: "):
            raise ChildError(line.removeprefix(f"{name} failed: "))
        print(line, file=sys.stderr, flush=True)
    record: Record = json.loads(line)
    return record
