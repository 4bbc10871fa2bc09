"""What the pytest and unittest reporters share: the record file, the shuffle and the focus."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import uuid
from collections.abc import Iterable
from typing import Any

# The second seed runs the first one's order backwards, so every two tests meet in both orders.
_MIRRORS = {"137": "42"}
# Read once: a test may empty the environment, or replace `open` and `os.write`.
_FOLDER = os.environ.get("HALTWRIGHT_RECORDS", "")
SEED = os.environ.get("HALTWRIGHT_SEED", "")
_write, _dumps = os.write, json.dumps


class Focus:
    """Which tests are wanted, and whose failure ends the run. By default all, and nobody's."""

    def __init__(self, path: str | None) -> None:
        wanted = {}
        if path:
            with open(path, encoding="utf-8") as file:
                wanted = json.load(file)
        self.files = {os.path.realpath(f): i for i, f in enumerate(wanted.get("files", ()))}
        self.tests = set(wanted.get("tests", ()))
        self.watched = set(wanted.get("watched", ()))
        self.narrows = bool(self.files or self.tests)

    def chosen(self, tests: Iterable[tuple[str, str, Any]]) -> list[Any]:
        """Of these (id, file, test), the tests to run, in order."""
        ranked = [
            (self.files.get(os.path.realpath(path)) if self.files else 0, test)
            for name, path, test in tests
            if name in self.tests or not self.tests
        ]
        wanted = [(rank, test) for rank, test in ranked if rank is not None]
        return [test for _, test in sorted(wanted, key=lambda pair: pair[0])]


FOCUS = Focus(os.environ.get("HALTWRIGHT_FOCUS"))


class Session:
    """One run of a test runner, as a file of JSON lines."""

    def __init__(self, runner: str, version: str) -> None:
        os.environ["HALTWRIGHT_REPORTING"] = "1"
        self.lost = False  # whether a watched test has failed
        self._seconds: dict[str, float] = {}
        self._pid = os.getpid()
        path = os.path.join(_FOLDER, f"{uuid.uuid4().hex}.jsonl")
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        tools = {"python": sys.version.split()[0], runner: version}
        self.write("start", tools=tools, shuffled=bool(SEED))

    @staticmethod
    def is_open() -> bool:
        """Whether a run is already reporting. A runner that a test starts is not the suite."""
        return "HALTWRIGHT_REPORTING" in os.environ

    def write(self, event: str, **details: object) -> None:
        if os.getpid() == self._pid:  # not from a fork
            _write(self._file, _dumps({"event": event, **details}).encode() + b"\n")

    def case(self, name: str, outcome: str, path: str, line: int = 0, message: str = "") -> None:
        self.write("case", id=name, outcome=outcome, path=path, line=line, message=message[:500])
        self.lost |= outcome == "failed" and name in FOCUS.watched

    def spend(self, path: str, seconds: float) -> None:
        self._seconds[path] = self._seconds.get(path, 0) + seconds

    def finish(self, problem: str = "") -> None:
        stopped = self.lost and bool(problem)
        partial = stopped or FOCUS.narrows
        problem = "" if stopped else problem
        self.write("finish", problem=problem, partial=partial, seconds=self._seconds)
        os.close(self._file)
        os.environ.pop("HALTWRIGHT_REPORTING", None)


def shuffle_key(*levels: str) -> list[int]:
    """Sorts modules, then classes, then tests, so that shared fixtures are still built once.

    The order of two tests depends on their names alone, so it is the same on every tree.
    """
    seed, sign = (_MIRRORS[SEED], -1) if SEED in _MIRRORS else (SEED, 1)
    digests = (hashlib.sha256(f"{seed}:{level}".encode(errors="replace")) for level in levels)
    return [sign * int(digest.hexdigest(), 16) for digest in digests]
