"""Keeps every run of a test suite that one command has made, and what the runs showed."""

import threading
from collections import Counter, OrderedDict
from typing import NamedTuple

from haltwright.model.measurement import WHOLE_SUITE, Measurement

_TREES_KEPT = 32


class Tally(NamedTuple):
    """How often one test passed and failed on one tree."""

    passes: int
    failures: int

    @property
    def runs(self) -> int:
        return self.passes + self.failures

    @property
    def is_mixed(self) -> bool:
        return self.passes > 0 and self.failures > 0


class History:
    def __init__(self) -> None:
        self.flaky: set[str] = set()  # passed again after failing, on the same tree
        self.dependent: set[str] = set()  # give another result when they run alone
        self.failing: set[tuple[str, str]] = set()  # check and test: failed twice at a base
        self.regressions_found: Counter[str] = Counter()  # by test file
        self._runs: OrderedDict[str, list[Measurement]] = OrderedDict()
        self._mutex = threading.Lock()

    def add(self, key: str, run: Measurement) -> None:
        """Keep a run. `key` names its tree and its check."""
        with self._mutex:
            self._runs.setdefault(key, []).append(run)
            self._runs.move_to_end(key)
            if len(self._runs) > _TREES_KEPT:
                self._runs.popitem(last=False)

    def runs(self, key: str) -> list[Measurement]:
        """The runs on one tree, oldest first."""
        with self._mutex:
            return list(self._runs.get(key, ()))

    def tally(self, key: str, test: str) -> Tally:
        """Count a test's results. Partial runs are left out if it depends on other tests."""
        passes = failures = 0
        for run in self.runs(key):
            if not (run.partial and (test in self.dependent or test == WHOLE_SUITE)):
                passes += test in run.passing
                failures += test in run.failing
        return Tally(passes, failures)
