"""What a tool's table holds. The tables are in `tools/`."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.project import Project


@dataclass(frozen=True)
class Row:
    """A command line. `like` and `adjust` declare the differences that docs/checks.md lists."""

    command: str
    like: str = ""  # the bare command to compare with, if it is another
    adjust: dict[str, int] = field(default_factory=dict)  # added to the bare counts
    keys: dict[str, str] = field(default_factory=dict)  # the check's other config keys
    seed: int | None = None  # has Haltwright shuffle the tests
    runs_nothing: bool = False  # the tool counts nothing, so there must be no measurement


@dataclass(frozen=True)
class Table:
    name: str
    files: dict[str, str]
    count: Callable[[str], Counter]  # reads the bare output: tests by outcome, or `findings`
    rows: list[Row]
    install: Callable[[Project], None] = lambda project: None


# Some runners add an expected failure to their passes. Haltwright never does.
ONE_EXPECTED_FAILURE = {"passed": -1, "xfailed": 1}


def totals(pattern, output, outcomes):
    """Adds up the `number` of each match, under the outcome that its `word` stands for."""
    counts = Counter()
    for match in re.finditer(pattern, output, re.MULTILINE):
        if match["word"] in outcomes:
            counts[outcomes[match["word"]]] += int(match["number"])
    return counts


def lines_matching(pattern, output):
    return "\n".join(line for line in output.splitlines() if re.search(pattern, line))
