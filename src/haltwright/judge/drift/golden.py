"""The output or the exit code of a `drift.golden` command changes.

Why: it shows a change of behaviour in any language, with no test written for it.

Example: `./report` printed `total 10`, and now prints `total 11`.

Passes: what also varies between runs on one tree, such as a time, a process id or the lines' order.

To allow: take the command out of `drift.golden`, or set `[rules] golden = "review"`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_, or_

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, Rule
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line, tail
from haltwright.system.process import NOT_RUNNABLE, Finished
from haltwright.system.secrets import redact
from haltwright.system.tree import Tree

GOLDEN = Rule("golden", "reject", "Its output must stay the same.")

_SECONDS = 600
_ROUNDS = 3
_WORD = re.compile(r"""[^\s"',=()\[\]{}<>]+|.""")

Runs = list[list[str]]  # the lines of each run on one tree
Difference = tuple[str, str]  # an old line and a new one; either may be empty


def golden_breaches(meter: Meter, change: Change) -> Iterator[Breach]:
    for command in change.config.drift.golden:
        first = run_on_tree(meter, change.base, command)
        if first.cut_short or first.code in NOT_RUNNABLE:
            how = first.cut_short or "was not found"
            raise HaltwrightError(f"drift.golden: `{command}` {how}:\n{tail(first.log)}")
        if difference := _repeatable_difference(meter, change, command, first):
            was, now = map(_quote, difference)
            yield Breach(f"`{command}` gave {was}, and now gives {now}.", subject=command)


def run_on_tree(meter: Meter, tree: Tree, command: str) -> Finished:
    """Run a command. The worktree's path differs between runs, so the output has `.` for it."""
    with meter.workspace.checkout(tree.commit, "checks") as worktree:
        finished = meter.workspace.shell(worktree, command, timeout=_SECONDS)
    return replace(finished, stdout=finished.stdout.replace(str(worktree.project), "."))


def _quote(line: str) -> str:
    return f"`{one_line(redact(line), 120)}`" if line else "nothing"


def _repeatable_difference(
    meter: Meter, change: Change, command: str, first: Finished
) -> Difference | None:
    old, new, difference = [_lines(first)], [], None
    for _ in range(_ROUNDS):
        new.append(_lines(run_on_tree(meter, change.head, command)))
        if new[-1] in old:
            return None
        # The base runs before and after the head, so a printed time also varies within the base.
        old.append(_lines(run_on_tree(meter, change.base, command)))
        difference = _difference(old, new)
        if not difference:
            return None
    return difference


def _lines(finished: Finished) -> list[str]:
    return [finished.cut_short or f"exit code {finished.code}", *finished.stdout.split("\n")]


def _difference(old: Runs, new: Runs) -> Difference | None:
    """The first line that is one way in every old run, and another way in every new one."""
    is_shuffled = old[0] != old[1] and sorted(old[0]) == sorted(old[1])
    if _has_one_length([*old, *new]) and not is_shuffled:
        rows = zip(zip(*old, strict=True), zip(*new, strict=True), strict=True)
        return next(((was[0], now[0]) for was, now in rows if _line_differs(was, now)), None)
    gone, added = _line_only_in(old, new), _line_only_in(new, old)
    return None if gone is None and added is None else (gone or "", added or "")


def _line_differs(old: Sequence[str], new: Sequence[str]) -> bool:
    """Given one line as each run printed it, whether a word that is constant on both differs."""
    was, now = list(map(_WORD.findall, old)), list(map(_WORD.findall, new))
    if not _has_one_length([*was, *now]):
        return _has_one_length(was) and _has_one_length(now)
    columns = zip(map(set, zip(*was, strict=True)), map(set, zip(*now, strict=True)), strict=True)
    return any(len(before) == len(after) == 1 and before != after for before, after in columns)


def _has_one_length(lists: list[list[str]]) -> bool:
    return len(set(map(len, lists))) == 1


def _line_only_in(these: Runs, others: Runs) -> str | None:
    """A line that all of these runs have more often than any of the others."""
    surplus = reduce(and_, map(Counter, these)) - reduce(or_, map(Counter, others))
    return next(iter(surplus), None)
