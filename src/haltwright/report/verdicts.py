"""A verdict as text."""

from collections.abc import Iterator

from haltwright.model.text import one_line
from haltwright.model.verdict import Verdict
from haltwright.report.summaries import metric_lines


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    for finding in verdict.findings:
        place = f"{one_line(finding.place)}: " if finding.path else ""
        yield f"{place}{finding.action} [{finding.rule}] {one_line(finding.message, 600)}"
    yield from metric_lines(verdict.before, verdict.after)
    yield verdict.verdict
