"""What `run --dry-run` expects a campaign to take."""

from collections import Counter
from dataclasses import dataclass, field

from haltwright.model.criterion import Metrics
from haltwright.model.metric_text import SuiteSizes
from haltwright.model.record import Record
from haltwright.model.summary import SetAside


@dataclass
class Workload:
    """What a protocol has left to do if each step is kept at its first attempt."""

    steps: int = 0
    calls: Counter[str] = field(default_factory=Counter)  # by role
    judgements: int = 0  # how often the checks run on a candidate
    with_codemod: "Workload | None" = None  # in its place, if the first solver writes one
    notes: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


class Cost(Record):
    steps: int = 0
    calls: int = 0
    calls_by_role: dict[str, int] = {}
    test_runs: int = 0
    seconds: float = 0  # all but the agents' own time


class Fixers(Record):
    """What the checks' fixes did in a trial."""

    commits: int = 0
    after: Metrics = {}
    set_aside: tuple[SetAside, ...] = ()


class Forecast(Cost):
    """Its own cost is that of the campaign without a codemod."""

    name: str
    protocol: str
    head: str
    resumes: bool  # the campaign exists, and the forecast is of what it has left
    metrics: Metrics
    tests: SuiteSizes = {}
    fixers: Fixers
    with_codemod: Cost | None = None
    notes: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
