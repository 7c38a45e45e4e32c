"""Processes that fail, die or hang must cost a run no more than their own results."""

import unittest

from child import ChildError
from peer import Peer
from weft_bench import time_cases

PATIENCE = 1

FAKE_WEFT = """for name; do case $name in
    wrong) echo "$name failed: it is wrong" >&2 ;;
    dies) exit 2 ;;
    hangs) exec sleep 5 ;;
    *) echo "a driver's remark"; echo '{"name":"'$name'","us":1}' ;;
esac; done"""


class Failures(unittest.TestCase):
    def test_the_cases_after_a_failure_are_timed(self) -> None:
        want = [
            ("dies", "the process ended with status 2"),
            ("first", 1),
            ("wrong", "it is wrong"),
            ("hangs", "the process was silent for 1 s"),
            ("last", 1),
        ]
        names = [name for name, _ in want]
        records = time_cases(["sh", "-c", FAKE_WEFT, "weft"], names, PATIENCE)
        got = [(r["name"], r.get("us") or r["failure"]) for r in records]
        self.assertEqual(got, want)

    def test_a_peer_is_not_waited_for_while_its_worker_holds_the_pipe(self) -> None:
        for script, why in (("exit 3", "status 3"), ("exec sleep 5", "silent")):
            peer = Peer(["sh", "-c", f"sleep 5 2>&- & {script}"], {}, PATIENCE)
            with self.assertRaisesRegex(ChildError, why):
                peer.prepare("job")


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # of the pipes, which are left to the collector
