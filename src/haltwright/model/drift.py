"""What `haltwright drift` reports."""

from typing import Literal

from haltwright.model.record import Record

Kind = Literal["spec", "api", "behaviour", "comment", "layer"]


class DriftFinding(Record):
    kind: Kind
    path: str = ""
    line: int = 0
    message: str


class DriftReport(Record):
    findings: tuple[DriftFinding, ...]
    unchecked: tuple[str, ...]  # the changed Python functions that could not be compared
