"""The Test Anything Protocol, as tape, node-tap and bats print it."""

import re
from collections.abc import Iterator

from haltwright.checks.formats.base import Format, Invocation, NoMeasurement, of_cases
from haltwright.model.measurement import Case, Measurement, Outcome
from haltwright.model.text import one_line, printable
from haltwright.system.process import Finished

_POINT = re.compile(
    r"(?P<indent> *)(?P<not>not )?ok\b *\d* *(?:- )?(?P<name>.*?)"
    r"(?: *(?<!\\)# *(?P<directive>(?i:skip|todo))\b.*)?"
)
_DETAILS = re.compile(r"(?ms)^( +)---$.*?^\1\.\.\.$")


class Tap(Format):
    name = "tap"
    runs_tests = True

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        reports = map(invocation.portable, invocation.reports(finished))
        return of_cases((case for text in reports for case in cases(text)), finished)


def is_tap(text: str) -> bool:
    return bool(re.search(r"^TAP version \d+$", text, re.M))


def cases(text: str) -> Iterator[Case]:
    """Tape numbers assertions, not tests, and gives each test's name in the comment above them."""
    text = _DETAILS.sub("", printable(text))
    plans = re.findall(r"^1\.\.(\d+)", text, re.M)
    points = re.findall(r"^(?:not )?ok\b", text, re.M)
    if not plans or sum(map(int, plans)) != len(points) or "\nBail out!" in text:
        raise NoMeasurement("ended before its tests had finished")
    heading = ""
    for line in text.split("\n"):
        if line.startswith("# "):
            heading = line[2:].removeprefix("Subtest: ")
        elif point := _POINT.fullmatch(line):
            name = " > ".join(dict.fromkeys(filter(None, [heading, point["name"]])))
            message = one_line(point["name"]) if point["not"] else ""
            yield Case(id=name or "unnamed", outcome=_outcome(point), message=message)


def _outcome(point: re.Match[str]) -> Outcome:
    if point["directive"]:
        return "skipped" if point["directive"].lower() == "skip" else "xfailed"
    return "failed" if point["not"] else "passed"
