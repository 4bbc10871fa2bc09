"""Finds the places where ruff offers a fix, each with the edits that it would make."""

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ast_grep_py import SgNode

from haltwright.checks.fixes import FIX_SECONDS
from haltwright.checks.formats.base import Invocation, NoMeasurement
from haltwright.checks.formats.ruff import Ruff
from haltwright.checks.meter import Meter
from haltwright.model.config.checks import Check
from haltwright.model.errors import HaltwrightError
from haltwright.source.syntax import Replacement, Source, source


@dataclass(frozen=True)
class Site:
    rule: str
    path: str
    code: Source
    start: int
    end: int
    edits: tuple[Replacement, ...]
    unsafe: bool  # in ruff's opinion

    @property
    def text(self) -> str:
        return self.code.text[self.start : self.end]

    @property
    def first_line(self) -> str:
        return self.code.lines[self.code.text.count("\n", 0, self.start)].strip()

    @property
    def new_text(self) -> str:
        return "".join(edit.text for edit in self.edits)

    @functools.cached_property
    def node(self) -> SgNode:
        """The smallest node that holds all that ruff points at."""
        node = self.code.root
        while inner := next(filter(self._lies_in, node.children()), None):
            node = inner
        return node

    def enclosing(self, *kinds: str) -> SgNode | None:
        """The nearest node of one of these kinds, starting with the site's own."""
        return next(
            (node for node in [self.node, *self.node.ancestors()] if node.kind() in kinds), None
        )

    def _lies_in(self, node: SgNode) -> bool:
        return node.range().start.index <= self.start and self.end <= node.range().end.index


@dataclass(frozen=True)
class Offers:
    sites: list[Site]
    unreadable: set[tuple[str, str]]  # each rule and path whose code we cannot read: a notebook


def ruff_offers(meter: Meter, commit: str, check: Check) -> Offers:
    offers, tree = Offers([], set()), meter.repository.tree(commit)
    for path, record in _diagnostics(meter, commit, check):
        fix = record["fix"]
        if not fix or fix["applicability"] == "displayonly":
            continue
        if code := source(tree, path):
            edits = tuple(Replacement(*_span(code, edit), edit["content"]) for edit in fix["edits"])
            unsafe = fix["applicability"] != "safe"
            offers.sites.append(
                Site(record["code"], path, code, *_span(code, record), edits, unsafe)
            )
        else:
            offers.unreadable.add((record["code"], path))
    return offers


def _diagnostics(meter: Meter, commit: str, check: Check) -> Iterator[tuple[str, dict[str, Any]]]:
    assert check.run
    with meter.workspace.checkout(commit, "fixers") as worktree:
        invocation = Invocation(check, worktree, check.run)
        try:
            Ruff().prepare(invocation)
            finished = meter.workspace.shell(
                worktree, invocation.command, timeout=FIX_SECONDS, env=invocation.env
            )
            if finished.cut_short:
                raise NoMeasurement(finished.cut_short)
            Ruff().measure(invocation, finished)  # a failed run must not pass for one with no sites
            reports = invocation.reports(finished)
        except NoMeasurement as problem:
            raise HaltwrightError(f"`{check.run}` {problem}") from None
        for line in "\n".join(reports).split("\n"):
            if line.startswith('{"'):
                record = json.loads(line)
                yield invocation.path(record["filename"]), record


def _span(code: Source, located: dict[str, Any]) -> tuple[int, int]:
    """Ruff's rows and columns as offsets in the text."""
    starts = _line_starts(code)
    start, end = located["location"], located["end_location"]
    return (
        starts[start["row"] - 1] + start["column"] - 1,
        starts[end["row"] - 1] + end["column"] - 1,
    )


@functools.lru_cache(maxsize=8)
def _line_starts(code: Source) -> list[int]:
    first = 1 if code.text.startswith("\ufeff") else 0
    return [first, *(end.end() for end in re.finditer(r"\r\n?|\n", code.text)), len(code.text)]
