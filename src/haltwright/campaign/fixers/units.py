"""The pieces of a mechanical fix, and the commit message that says what some of them did."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from haltwright.model.config.checks import Check
from haltwright.model.measurement import Measurement
from haltwright.model.text import count, one_line, short_list

_WRAPPER = textwrap.TextWrapper(72, break_long_words=False, break_on_hyphens=False)


class Unit(NamedTuple):
    """The smallest piece of a fix that can be kept or set aside."""

    check: str
    rule: str
    path: str


def describe_fix(
    name: str, check: Check, units: Sequence[Unit], follow_ups: Sequence[Unit], before: Measurement
) -> tuple[str, str]:
    """A subject line and a body."""
    rules = sorted({unit.rule for unit in units if unit.rule})
    examples = {rule: _commonest_message(rule, units, before) for rule in rules}
    if check.pattern:
        title = f"Rewrite {one_line(check.pattern)} as {one_line(check.rewrite or '')}"
    elif check.measure == "removals":
        title = "Replace names that the standard library removed"
    elif len(rules) == 1:
        title = one_line(f"Fix {rules[0]}: {examples[rules[0]]}", 72)
    else:
        title = f"Fix {short_list(rules, 5) or name}"
    body = [
        f"Applied the fix of `{name}` to {short_list(sorted({unit.path for unit in units}), 10)}."
    ]
    for rule in rules:
        files = count(sum(unit.rule == rule for unit in units), "file")
        body.append(f"- {rule}, in {files}: {examples[rule]}")
    if extra := sorted({unit.rule or unit.check for unit in follow_ups}):
        body.append(f"Also fixed what that uncovered: {', '.join(extra)}.")
    return title, "\n".join(map(_WRAPPER.fill, body))


def _commonest_message(rule: str, units: Sequence[Unit], before: Measurement) -> str:
    paths = {unit.path for unit in units if unit.rule == rule}
    said = Counter(f.message for f in before.findings if f.rule == rule and f.path in paths)
    return one_line(max(said, key=said.__getitem__, default=""), 100)
