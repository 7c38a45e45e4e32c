"""A process whose lines are read with a limit on the wait."""

import os
import select
import subprocess
import time
from collections.abc import Mapping, Sequence


class ChildError(Exception):
    """A process has refused a job, has died or has fallen silent."""


class Child:
    """It is killed if a line takes longer than the patience, in seconds."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        patience: float,
        with_stderr: bool = False,
    ) -> None:
        self.process = subprocess.Popen(
            command,
            env={**os.environ, **environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if with_stderr else None,
            bufsize=0,
        )
        self.patience, self.unread = patience, b""

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def write_line(self, line: str) -> None:
        assert self.process.stdin is not None
        try:
            self.process.stdin.write(f"{line}\n".encode())
        except BrokenPipeError:
            raise self.death() from None

    def read_line(self) -> str:
        # The pipe can outlive the process, in the workers that it has started.
        pipe, deadline = self.process.stdout, time.monotonic() + self.patience
        assert pipe is not None
        while b"\n" not in self.unread:
            had_ended = self.process.poll() is not None
            if select.select([pipe], [], [], 0 if had_ended else 0.1)[0]:
                if not (more := pipe.read(1 << 16)):
                    raise self.death()
                self.unread += more
            elif had_ended:
                raise self.death()
            elif time.monotonic() > deadline and self.process.poll() is None:
                self.close()
                raise ChildError(f"the process was silent for {self.patience:g} s")
        line, _, self.unread = self.unread.partition(b"\n")
        return line.decode(errors="replace").strip()

    def death(self) -> ChildError:
        self.close()
        return ChildError(f"the process ended with status {self.process.returncode}")
