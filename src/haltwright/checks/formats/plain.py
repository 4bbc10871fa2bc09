"""The formats that need no particular tool: an exit code, a number, or lines."""

import math
import re

from haltwright.checks.formats.base import Format, Invocation, NoMeasurement, from_findings
from haltwright.model.criterion import as_metric
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.text import one_line, printable
from haltwright.system.process import Finished

_NUMBER = re.compile(r"(?<![\w.,])[-\u2212]?\d++(?:\.\d++)?+(?:[eE][-+]?\d++)?+(?![.,]\d)")
_PLACED = re.compile(r"(?P<path>[^:]+):(?P<line>\d{1,9})(?::\d+)?:\s*(?P<message>.*)")
_RULE = re.compile(r"[A-Z]+\d+\b")


class Exit(Format):
    name = "exit"

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        return Measurement(kind="exit", exit_code=finished.code)


class Number(Format):
    """The one number on the last line of output."""

    name = "number"

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        report, *others = invocation.reports(finished)
        if others:
            raise NoMeasurement("wrote several reports, and a number must come from one")
        last = printable(report).strip().rpartition("\n")[2]
        numbers = [float(text.replace("\u2212", "-")) for text in _NUMBER.findall(last)]
        if len(numbers) != 1 or math.isinf(numbers[0]) or re.search(r"\d[,_]\d", last):
            raise NoMeasurement(
                f"must end with a line that holds one number, not {one_line(last)!r}"
            )
        _refuse_crash(finished)
        return Measurement(kind="number", number=as_metric(numbers[0]))


class Lines(Format):
    """Each line of output is a finding, placed if it starts with `path:line:`."""

    name = "lines"

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        text = invocation.portable(printable("\n".join(invocation.reports(finished))))
        findings = [_finding(line, invocation) for line in text.split("\n") if line.strip()]
        if not findings:
            _refuse_crash(finished)
        return from_findings(findings, finished).replace(exit_code=0)


def _refuse_crash(finished: Finished) -> None:
    """Raise if the command failed. A silent exit code 1 is grep finding nothing, which is fine."""
    if finished.code > 1 or (finished.code and finished.stderr.strip()):
        raise NoMeasurement(f"exited with {finished.code}")


def _finding(line: str, invocation: Invocation) -> Finding:
    placed = _PLACED.fullmatch(line.strip())
    if not placed:
        return Finding(rule="line", message=line.strip())
    rule = _RULE.match(placed["message"])
    return Finding(
        rule=rule[0] if rule else "line",
        path=invocation.path(placed["path"]),
        line=int(placed["line"]),
        message=placed["message"],
    )


FORMATS = (Exit(), Number(), Lines())
