"""The Test Anything Protocol, as tape, node-tap and bats print it."""

import re
from collections.abc import Iterator

from haltwright.checks.formats.base import Format, Invocation, NoMeasurement, from_cases
from haltwright.model.measurement import Case, Measurement, Outcome
from haltwright.model.text import one_line, printable
from haltwright.system.process import Finished

_POINT = re.compile(r" *+(?P<not>not )?ok\b *+\d*+ *+(?:- )?(?P<name>.*)")
_DIRECTIVE = re.compile(r"(?<!\\)# *+(skip|todo|expected failure)(?:ped)?\b", re.IGNORECASE)


class Tap(Format):
    name = "tap"
    runs_tests = True

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        reports = map(invocation.portable, invocation.reports(finished))
        return from_cases((case for text in reports for case in read_cases(text)), finished)


def is_tap(text: str) -> bool:
    return bool(re.search(r"^TAP version \d+\r?$", text, re.MULTILINE))


def read_cases(text: str) -> Iterator[Case]:
    """Read the test points. Tape has one per assertion, under a comment with the test's name."""
    lines = list(_without_details(printable(text)))
    plans = [int(plan[1]) for line in lines if (plan := re.match(r"1\.\.(\d+)", line))]
    points = sum(bool(re.match(r"(?:not )?ok\b", line)) for line in lines)
    has_bailed = any(line.lstrip().lower().startswith("bail out!") for line in lines)
    if not plans or sum(plans) != points or has_bailed:
        raise NoMeasurement("ended before its tests had finished")
    heading = ""
    for line in lines:
        if line.startswith("# "):
            heading = line[2:].removeprefix("Subtest: ")
        elif point := _POINT.match(line):
            yield _case(point, heading)


def _without_details(text: str) -> Iterator[str]:
    """The lines outside the indented YAML blocks, which may quote a test's own output."""
    indent = ""
    for line in map(str.rstrip, text.split("\n")):
        if indent and (not line or line.startswith(indent)):
            indent = "" if line == f"{indent}..." else indent
        elif line.lstrip() == "---":
            indent = line.removesuffix("---")
        else:
            indent = ""
            yield line


def _case(point: re.Match[str], heading: str) -> Case:
    name, *directive = map(str.rstrip, _DIRECTIVE.split(point["name"], maxsplit=1))
    outcome: Outcome = "failed" if point["not"] else "passed"
    marker = directive[0].lower() if directive else ""
    if marker == "skip":
        outcome = "skipped"
    elif marker == "todo" or (marker == "expected failure" and outcome == "passed"):
        outcome = "xfailed"  # Node gives `not ok` to an expected failure that did not happen
    titles = [title for title in dict.fromkeys([heading, name]) if title]
    return Case(
        id=" > ".join(titles) or "unnamed",
        outcome=outcome,
        message=one_line(name) if point["not"] else "",
    )


FORMATS = (Tap(),)
