"""Set the peers up side by side, and then time their jobs one after another."""

import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from cases import Case
from child import ChildError
from peer import Peer
from results import Record, Writer

HERE = Path(__file__).resolve().parent

# An idle GPU lowers its clock, and is slow to raise it again.
FIRST_WARM_UP_SECONDS, WARM_UP_SECONDS = 0.6, 0.1


@dataclass(frozen=True)
class Mode:
    """A way to start a peer."""

    who: str  # a field of Case
    remark: str
    command: list[str]
    environment: dict[str, str]


GGML = [str(HERE / "ggml_peer")]
MODES = [
    Mode("ggml", "", GGML, {}),
    # ggml prefers NVIDIA's own matrix extension, and is sometimes faster without it.
    Mode("ggml", ", no coopmat2", GGML, {"GGML_VK_DISABLE_COOPMAT2": "1"}),
    Mode("pytorch", "", [sys.executable, str(HERE / "pytorch_peer.py")], {}),
]


@dataclass
class Task:
    """One job of one peer, and the cases that it stands for."""

    peer: Peer
    who: str
    way: str
    job: str
    names: list[str]
    failed: bool = False

    def prepare(self, out: Writer) -> None:
        try:
            self.peer.prepare(self.job)
        except ChildError as problem:
            self.report(out, {"failure": str(problem)})

    def measure(self, out: Writer, warm_up_seconds: float) -> None:
        try:
            self.report(out, {"us": self.peer.measure(self.job, warm_up_seconds)})
        except ChildError as problem:
            self.report(out, {"failure": str(problem)})

    def report(self, out: Writer, outcome: Record) -> None:
        self.failed = "failure" in outcome
        about = {"way": self.way, "job": self.job, "version": self.peer.description}
        for name in self.names:
            out.add({"who": self.who, "name": name} | outcome | about)


def family(job: str) -> str:
    """Name the jobs that share a process, which builds their pipelines in turn."""
    kind, first, *rest = job.split()
    if kind in ("prompt", "decode"):  # they share the weights too
        return " ".join(rest)
    if kind in ("matmul", "matmul_f32_sums"):  # these take seconds each
        return f"{kind} {first}"
    return kind.partition("_")[0]


def start(
    mode: Mode, chosen: list[Case], patience: float, stack: ExitStack
) -> list[list[Task]]:
    """Start a process for each family, and return the tasks of each."""
    families: dict[str, dict[str, Task]] = defaultdict(dict)
    peers: dict[str, Peer] = {}
    for case in chosen:
        for way, job in getattr(case, mode.who).items():
            key = family(job)
            if key not in peers:
                peers[key] = Peer(mode.command, mode.environment, patience)
                stack.enter_context(closing(peers[key]))
            task = Task(peers[key], mode.who, way + mode.remark, job, [])
            families[key].setdefault(job, task).names.append(case.name)
    return [list(tasks.values()) for tasks in families.values()]


def time_peers(
    who: list[str], chosen: list[Case], runs: int, patience: float, out: Writer
) -> None:
    def prepare(group: list[Task]) -> None:
        for task in group:
            task.prepare(out)
        out.say(f"{task.who} has set up as far as {task.names[-1]} ({task.way})")

    # The peers end before the pool does, so that Ctrl-C does not wait for them.
    with ThreadPoolExecutor(64) as pool, ExitStack() as stack:
        modes = [mode for mode in MODES if mode.who in who]
        groups = [g for mode in modes for g in start(mode, chosen, patience, stack)]
        list(pool.map(prepare, groups))

        warm_up_seconds = FIRST_WARM_UP_SECONDS
        for task in runs * [task for group in groups for task in group]:
            if not task.failed:
                task.measure(out, warm_up_seconds)
                warm_up_seconds = WARM_UP_SECONDS
