"""Puts metrics into words. A suite's metric counts failures, so alone it reads as "no tests"."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from haltwright.model.criterion import Metric, Metrics

NOT_MEASURED = "not measured"
# For each suite, how many tests passed, or None if it gives only an exit code.
Passed = dict[str, int | None]
# For each suite, how many tests passed or failed, or 0 if it gives only an exit code.
SuiteSizes = dict[str, int]


class Compared(Protocol):
    """The metrics of two trees, as a verdict or a summary has them."""

    @property
    def before(self) -> Metrics: ...
    @property
    def after(self) -> Metrics: ...
    @property
    def tests_before(self) -> SuiteSizes: ...
    @property
    def tests_after(self) -> SuiteSizes: ...


class MetricChange(NamedTuple):
    name: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.name}: {self.before} -> {self.after}"


def describe_metric(value: Metric, suite_size: int | None) -> str:
    """Return `0 failing of 412` for a suite, and the plain number for any other check."""
    if suite_size is None:
        return str(value)
    if not suite_size:
        return "failing" if value else "passing"
    return f"{value} failing of {suite_size}"


def describe_metrics(metrics: Metrics, sizes: SuiteSizes) -> dict[str, str]:
    return {name: describe_metric(value, sizes.get(name)) for name, value in metrics.items()}


def metric_changes(compared: Compared) -> Iterator[MetricChange]:
    """Yield each check that was measured on the first tree, whether it has changed or not."""
    after = describe_metrics(compared.after, compared.tests_after)
    for name, before in describe_metrics(compared.before, compared.tests_before).items():
        yield MetricChange(name, before, after.get(name, NOT_MEASURED))


def suite_sizes(metrics: Metrics, passed: Mapping[str, int | None]) -> SuiteSizes:
    """Work out the suites' sizes from the counts that an event records."""
    return {
        name: 0 if number is None else number + int(metrics.get(name, 0))
        for name, number in passed.items()
    }
