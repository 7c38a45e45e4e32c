"""Talk to a peer's process, and time its jobs by the method of `weft bench`.

A peer first prints a line that says what it is. Then it answers each line
`ROUNDS JOB` with `SECONDS REPEATS`: the wall time of so many rounds through
the copies of the job's inputs, and the operations or tokens in them. It sets a
job up and checks its output when it first hears of it. Any line that it prints
may be `error: WHY` instead.
"""

import statistics
import time

from child import Child, ChildError

BATCH_SECONDS = 0.025
MOST_ROUNDS = 256
SAMPLES = 7
FEWEST_SAMPLES, ENOUGH_SECONDS = 3, 1.0


class Peer(Child):
    """A process that uses the GPU only while it answers."""

    description = ""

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
        self.write_line(f"{rounds} {job}")
        answer = self.listen()
        try:
            seconds, repeats = answer.split()
            return float(seconds), int(repeats)
        except ValueError:
            self.close()  # its later answers would be taken for those to other requests
            raise ChildError(f"the peer answered {answer!r}") from None

    def listen(self) -> str:
        line = self.read_line()
        if line.startswith("error: "):
            raise ChildError(line.removeprefix("error: "))
        return line
