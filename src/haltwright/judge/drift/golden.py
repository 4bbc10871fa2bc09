"""Golden commands, whose output must not change. What varies on one tree is noise."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.drift.runs import output
from haltwright.judge.rules import Breach
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line, tail
from haltwright.system.process import NOT_RUNNABLE, Finished
from haltwright.system.secrets import redact

_ROUNDS = 3
_WORD = re.compile(r"""[^\s"',=()\[\]{}<>]+|.""")

Runs = list[list[str]]  # the lines of each run on one tree


def golden_breaches(meter: Meter, change: Change) -> Iterator[Breach]:
    for command in change.config.drift.golden:
        first = output(meter, change.base, command)
        if first.cut_short or first.code in NOT_RUNNABLE:
            how = first.cut_short or "was not found"
            raise HaltwrightError(f"drift.golden: `{command}` {how}:\n{tail(first.log)}")
        if difference := _lasting_difference(meter, change, command, first):
            was, now = (f"`{one_line(redact(it), 120)}`" if it else "nothing" for it in difference)
            yield Breach(f"`{command}` gave {was}, and now gives {now}.", subject=command)


def _lasting_difference(
    meter: Meter, change: Change, command: str, first: Finished
) -> tuple[str, str] | None:
    old, new, difference = [_lines(first)], [], None
    for _ in range(_ROUNDS):
        new.append(_lines(output(meter, change.head, command)))
        if new[-1] in old:
            return None
        # The base runs before and after the head, so a clock cannot tick between them unseen.
        old.append(_lines(output(meter, change.base, command)))
        if not (difference := _difference(old, new)):
            return None
    return difference


def _lines(finished: Finished) -> list[str]:
    return [finished.cut_short or f"exit code {finished.code}", *finished.stdout.split("\n")]


def _difference(old: Runs, new: Runs) -> tuple[str, str] | None:
    """The first line that is one way in every old run, and another way in every new one."""
    is_shuffled = old[0] != old[1] and sorted(old[0]) == sorted(old[1])
    if len({len(run) for run in (*old, *new)}) == 1 and not is_shuffled:
        rows = zip(zip(*old, strict=True), zip(*new, strict=True), strict=True)
        return next(((was[0], now[0]) for was, now in rows if _differ(was, now)), None)
    gone, added = _only(old, new), _only(new, old)
    return None if gone is None and added is None else (gone or "", added or "")


def _differ(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    was, now = ([_WORD.findall(line) for line in lines] for lines in (old, new))
    if len({len(words) for words in (*was, *now)}) > 1:
        return len({*map(len, was)}) == len({*map(len, now)}) == 1
    columns = zip(zip(*was, strict=True), zip(*now, strict=True), strict=True)
    return any(len({*one}) == len({*other}) == 1 and one[0] != other[0] for one, other in columns)


def _only(these: Runs, those: Runs) -> str | None:
    always = reduce(and_, map(Counter, these)) - reduce(or_, map(Counter, those))
    return next(iter(always), None)
