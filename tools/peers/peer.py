"""Talk to a peer's process, and time its jobs by the method of `weft bench`.

A peer first prints a line that says what it is. Then it answers each line
`ROUNDS JOB` with `SECONDS REPEATS`: the wall time of so many rounds through
the copies of the job's inputs, and the operations or tokens in them. It sets a
job up and checks its output when it first hears of it. Any line that it prints
may be `error: WHY` instead.
"""

import os
import statistics
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence

BATCH_SECONDS = 0.025
MOST_ROUNDS = 256
SAMPLES = 7
FEWEST_SAMPLES, ENOUGH_SECONDS = 3, 1.0
PATIENCE_SECONDS = 180


class PeerError(Exception):
    """A peer has refused a job, or has died."""


class Peer:
    """A process that uses the GPU only while it answers."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.process = subprocess.Popen(
            command,
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.description = ""

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def prepare(self, job: str) -> None:
        self.description = self.description or self.listen()
        self.batch(job, 1)

    def measure(self, job: str, warm_up_seconds: float) -> float:
        """Return the median microseconds of one repeat."""
        rounds, warm = 1, time.monotonic() + warm_up_seconds
        while True:
            seconds, _ = self.batch(job, rounds)
            if not BATCH_SECONDS / 2 < seconds < BATCH_SECONDS * 2:
                fitting = int(rounds * BATCH_SECONDS / seconds)
                rounds = min(max(fitting, 1), MOST_ROUNDS)
            if time.monotonic() > warm:
                break

        samples: list[float] = []
        enough = time.monotonic() + ENOUGH_SECONDS
        while len(samples) < (SAMPLES if time.monotonic() < enough else FEWEST_SAMPLES):
            seconds, repeats = self.batch(job, rounds)
            samples.append(1e6 * seconds / repeats)
        return statistics.median(samples)

    def batch(self, job: str, rounds: int) -> tuple[float, int]:
        assert self.process.stdin is not None
        try:
            self.process.stdin.write(f"{rounds} {job}\n".encode())
        except BrokenPipeError:
            raise self.death() from None
        answer = self.listen()
        try:
            seconds, repeats = answer.split()
            return float(seconds), int(repeats)
        except ValueError:
            self.close()  # its later answers would be taken for those to other requests
            raise PeerError(f"the peer answered {answer!r}") from None

    def listen(self) -> str:
        assert self.process.stdout is not None
        watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        line = self.process.stdout.readline().decode().strip()
        watchdog.cancel()
        if not line:
            raise self.death()
        if line.startswith("error: "):
            raise PeerError(line.removeprefix("error: "))
        return line

    def death(self) -> PeerError:
        return PeerError(f"the peer ended with status {self.process.wait()}")
