"""The halting criterion: comparisons on metrics."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

Metric = int | float
Metrics = dict[str, Metric]

_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
_FORM = re.compile(r"\s*([\w-]+)\s*(==|<=|>=|<|>)\s*(-?\d{1,15}(?:\.\d+)?)\s*")


def as_metric(value: float) -> Metric:
    return int(value) if value == int(value) else value


@dataclass(frozen=True)
class Comparison:
    check: str
    operator: str
    target: Metric

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _FORM.fullmatch(text)
        if not match:
            raise ValueError(
                f"`{text}` is not a comparison. Write a check's name, one of "
                f"{' '.join(_OPERATORS)}, and a number, as in `tests == 0`"
            )
        return cls(match[1], match[2], as_metric(float(match[3])))

    def holds(self, metrics: Mapping[str, Metric]) -> bool:
        """Whether the metrics meet this comparison. It fails if its check was not measured."""
        value = metrics.get(self.check)
        return value is not None and _OPERATORS[self.operator](value, self.target)

    def gap(self, value: Metric) -> float:
        """Return how far a value is from the target; lower is better."""
        if self.operator == "==":
            return abs(value - self.target)
        return value - self.target if "<" in self.operator else self.target - value

    def __str__(self) -> str:
        return f"{self.check} {self.operator} {self.target}"
