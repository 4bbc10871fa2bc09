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
_REVERSE_OF = {"137": "42"}
# Read once: a test may empty the environment, or replace `open` and `os.write`.
_FOLDER = os.environ.get("HALTWRIGHT_RECORDS", "")
SEED = os.environ.get("HALTWRIGHT_SEED", "")
_write, _dumps = os.write, json.dumps


class Focus:
    """The files and tests to run (by default all), and `watched` tests, whose failure stops it."""

    def __init__(self, path: str | None) -> None:
        wanted = {}
        if path:
            with open(path, encoding="utf-8") as file:
                wanted = json.load(file)
        paths = map(os.path.realpath, wanted.get("files", ()))
        self.files = {file: rank for rank, file in enumerate(paths)}
        self.tests = set(wanted.get("tests", ()))
        self.watched = set(wanted.get("watched", ()))
        self.is_partial = bool(self.files or self.tests)

    def select(self, tests: Iterable[tuple[str, str, Any]]) -> list[Any]:
        """Given each test as (id, file, test), return those to run, in the order of `files`."""
        wanted = []
        for name, path, test in tests:
            rank = self.files.get(os.path.realpath(path)) if self.files else 0
            if rank is not None and (name in self.tests or not self.tests):
                wanted.append((rank, test))
        return [test for _, test in sorted(wanted, key=lambda pair: pair[0])]


FOCUS = Focus(os.environ.get("HALTWRIGHT_FOCUS"))


class Session:
    """One run of a test runner, as a file of JSON lines."""

    def __init__(self, runner: str, version: str) -> None:
        os.environ["HALTWRIGHT_REPORTING"] = "1"
        self._has_watched_failure = False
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

    def write_case(
        self, name: str, outcome: str, path: str, line: int = 0, message: str = ""
    ) -> None:
        self.write("case", id=name, outcome=outcome, path=path, line=line, message=message[:500])
        self._has_watched_failure |= outcome == "failed" and name in FOCUS.watched

    def add_duration(self, path: str, seconds: float) -> None:
        self._seconds[path] = self._seconds.get(path, 0) + seconds

    def finish(self, problem: str = "") -> None:
        partial = FOCUS.is_partial
        if problem and self._has_watched_failure:  # the run was stopped on purpose
            problem, partial = "", True
        self.write("finish", problem=problem, partial=partial, seconds=self._seconds)
        os.close(self._file)
        os.environ.pop("HALTWRIGHT_REPORTING", None)


def shuffle_key(*levels: str) -> list[int]:
    """A key that sorts modules, then classes, then tests, so shared fixtures are built once.

    The order of two tests depends on their names alone, so it is the same on every tree.
    """
    seed, sign = (_REVERSE_OF[SEED], -1) if SEED in _REVERSE_OF else (SEED, 1)
    digests = (hashlib.sha256(f"{seed}:{level}".encode(errors="replace")) for level in levels)
    return [sign * int(digest.hexdigest(), 16) for digest in digests]
