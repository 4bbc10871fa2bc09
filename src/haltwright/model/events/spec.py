"""Events of the spec protocol."""

from typing import Literal

from haltwright.model.events import Event
from haltwright.model.reply import Remark
from haltwright.model.text import count

Stage = Literal["refine", "verify"]


class Audited(Event):
    """One whole pass: every shard has reported. Each finding's id is its identity."""

    kind = "audited"

    stage: Stage
    tree: str
    findings: tuple[Remark, ...] = ()
    shards: int
    usd: float = 0
    unpriced: bool = False  # `usd` leaves out calls whose cost is unknown

    def headline(self) -> str:
        subject = "the spec" if self.stage == "refine" else "the code"
        return f"audit of {subject}: {count(len(self.findings), 'finding')}"


class SpecFrozen(Event):
    kind = "spec-frozen"

    sha256: str
    amendment: str = ""  # why it is frozen again

    def headline(self) -> str:
        amended = f", amended: {self.amendment}" if self.amendment else ""
        return f"the spec is frozen as {self.sha256[:12]}{amended}"


class Implemented(Event):
    """The implementer was called and changed nothing."""

    kind = "implemented"

    step: str


class FindingsWaived(Event):
    kind = "findings-waived"

    findings: tuple[Remark, ...]

    def headline(self) -> str:
        return f"a person waived {count(len(self.findings), 'finding')}"
