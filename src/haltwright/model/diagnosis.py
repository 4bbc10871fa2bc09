"""What `doctor` says of one part of the set-up."""

from typing import Literal

from haltwright.model.record import Record


class Diagnosis(Record):
    subject: str
    status: Literal["ok", "warning", "problem"]
    message: str  # for a problem, with its cure

    def __str__(self) -> str:
        return f"{self.status:<8} {self.subject}: {self.message}"
