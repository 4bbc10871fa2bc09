"""How a protocol reports that it has finished."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from haltwright.model.certificate import Claims


@dataclass(frozen=True)
class Ending:
    outcome: str
    reason: str
    evidence: Claims | None = None  # `converged` needs it; for the others it is gathered later
    unchecked: tuple[str, ...] = ()  # claims of the protocol's that cannot be measured again
    judged: Mapping[str, int] = field(default_factory=dict)  # metrics that a model gave
    details: Mapping[str, Any] = field(default_factory=dict)


class Halt(Exception):
    """Ends the run from wherever it is. Open steps stay open, and resume with the campaign."""

    def __init__(self, outcome: str, reason: str) -> None:
        super().__init__(reason)
        self.ending = Ending(outcome, reason)
