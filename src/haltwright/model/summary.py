"""The summary of a campaign that `run` and `status` report."""

from haltwright.model.criterion import Metrics
from haltwright.model.record import Record


class SetAside(Record):
    """A mechanical fix that the judge would not accept, or that may change behaviour."""

    check: str
    rule: str
    path: str
    reason: str
    site: str = ""  # the line's text, if the rule's other fixes in this file may still land

    def __str__(self) -> str:
        at = f", at `{self.site}`" if self.site else ""
        return f"{self.rule or self.check} in {self.path}{at}: {self.reason}"


class TaskStatus(Record):
    id: str
    title: str
    status: str  # open, merged, reverted, blocked or skipped
    reason: str = ""


class Summary(Record):
    name: str
    outcome: str
    reason: str
    basis: str = "measured"
    branch: str
    base: str
    head: str
    before: Metrics
    after: Metrics
    usd: float | None  # None when a call's price is unknown
    notional: bool = False  # a subscription paid for some of `usd`
    tokens: int = 0
    seconds: float
    folder: str
    certificate: str | None
    set_aside: tuple[SetAside, ...] = ()
    tasks: tuple[TaskStatus, ...] = ()


class Status(Summary):
    jobs: tuple[str, ...] = ()  # what each of a live run's jobs is doing
