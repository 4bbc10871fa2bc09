"""A verdict as text."""

from collections.abc import Iterator

from haltwright.model.text import count, one_line, some
from haltwright.model.verdict import DriftReport, Objection, Verdict
from haltwright.report.summaries import metric_lines

_MOST_OF_A_RULE = 20


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    findings = [*verdict.needing("reject"), *verdict.needing("review")]
    for action, rule in dict.fromkeys((finding.action, finding.rule) for finding in findings):
        alike = [each for each in findings if (each.action, each.rule) == (action, rule)]
        yield from (_line(finding, action) for finding in alike[:_MOST_OF_A_RULE])
        if rest := alike[_MOST_OF_A_RULE:]:
            yield f"and {count(len(rest), f'more [{rule}] finding')}; --json lists them all"
    yield from (_line(finding, "allowed") for finding in verdict.allowed[:_MOST_OF_A_RULE])
    if verdict.flaky:
        yield f"flaky, and not counted: {one_line(some(verdict.flaky, 10), 1000)}"
    yield from metric_lines(verdict.before, verdict.after)
    yield from (f"note: {one_line(note, 900)}" for note in verdict.unchecked)
    if not verdict.before:
        yield "note: no tests were found or configured, so the code was only read"
    yield verdict.verdict


def _line(finding: Objection, action: str) -> str:
    place = f"{one_line(finding.place)}: " if finding.path else ""
    return f"{place}{action} [{finding.rule}] {one_line(finding.message, 900)}"


def drift_lines(report: DriftReport) -> Iterator[str]:
    for finding in report.findings:
        place = f"{one_line(finding.path)}:{finding.line}: " if finding.path else ""
        yield f"{place}[{finding.kind}] {one_line(finding.message, 800)}"
    if report.unchecked:
        yield f"could not be compared: {some(map(one_line, report.unchecked))}"
    yield count(len(report.findings), "finding") if report.findings else "no drift"
