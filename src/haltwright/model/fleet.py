"""What passes between a fleet and the job in each of its repositories."""

from typing import Any, Literal

from haltwright.model.criterion import Metrics
from haltwright.model.record import Record
from haltwright.model.summary import Summary

Task = Literal["run", "measure", "check"]


class Job(Record):
    """All that a worker needs, since it shares no disk with the fleet."""

    repository: str  # as the user wrote it
    url: str
    task: Task = "run"
    origin: str  # the config's name, for messages
    config: dict[str, Any]
    settings: dict[str, Any] = {}
    recipe: str | None = None
    files: dict[str, str] = {}  # such as a plan that all repositories share
    push: bool = True
    learnings: tuple[str, ...] = ()
    funded: bool = True  # whether the fleet had money left when the job began


class Heartbeat(Record):
    """How a running job stands. Each says all there is to say, so one may be missed."""

    line: str = "starting"
    metrics: Metrics = {}
    spent: float = 0  # over all of the campaign's runs
    unpriced: bool = False  # `spent` leaves out calls whose cost is unknown
    calls: dict[str, str] = {}  # by ticket, the kind of each call that waits or is under way
    reserves: dict[str, float] = {}  # by kind of call, the most dollars that one has cost
    pauses: dict[str, float] = {}  # by agent, in seconds since the epoch


class Proposal(Record):
    """What a pull request should say."""

    branch: str
    head: str
    target: str
    title: str
    body: str


class Result(Record):
    """Where one repository stands."""

    repository: str
    outcome: str
    reason: str
    summary: Summary | None = None
    metrics: Metrics = {}  # the latest, while there is no summary
    spent: float = 0
    unpriced: bool = False  # `spent` leaves out calls whose cost is unknown
    tried: bool = False  # the campaign had work to do here, so the outcome says something of it
    learnings: tuple[str, ...] = ()
    interfaces: tuple[str, ...] = ()  # changes to what other services rely on
    pull_request: str | None = None
    pull_request_error: str | None = None

    @property
    def before(self) -> Metrics:
        if self.summary:
            return self.summary.before
        return self.metrics if self.outcome == "measured" else {}

    @property
    def after(self) -> Metrics:
        return self.summary.after if self.summary else self.metrics

    @property
    def usd(self) -> float | None:
        """The whole cost, or None if some of it is unknown."""
        if self.summary:
            return self.summary.usd
        return None if self.unpriced else self.spent

    def as_json(self) -> dict[str, Any]:
        """A `run` object. The keys that a campaign would have given are there even without one."""
        blank = dict.fromkeys(Summary.model_fields) | {"before": self.before, "after": self.after}
        run = self.summary.model_dump(mode="json") if self.summary else blank | {"usd": self.usd}
        own = {"outcome", "reason", "interfaces", "pull_request", "pull_request_error"}
        return {"repository": self.repository} | run | self.model_dump(mode="json", include=own)


class Delivery(Record):
    """What a job hands back. Only the result is kept in memory."""

    result: Result
    certificate: str = ""
    proposal: Proposal | None = None
