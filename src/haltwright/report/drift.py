"""A drift report as text."""

from collections.abc import Iterator

from haltwright.model.drift import DriftReport
from haltwright.model.text import count, one_line, some


def drift_lines(report: DriftReport) -> Iterator[str]:
    for finding in report.findings:
        place = f"{one_line(finding.path)}:{finding.line}: " if finding.path else ""
        yield f"{place}[{finding.kind}] {one_line(finding.message, 800)}"
    if report.unchecked:
        yield f"could not be compared: {some(map(one_line, report.unchecked))}"
    yield count(len(report.findings), "finding") if report.findings else "no drift"
