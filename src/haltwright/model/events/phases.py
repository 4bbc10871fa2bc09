"""Events in the life of a phase. The last one about an item says what happens to it next."""

from typing import Literal

from haltwright.model.criterion import Metrics
from haltwright.model.events import Event
from haltwright.model.metric_text import Passed
from haltwright.model.record import Record
from haltwright.model.summary import TaskStatus
from haltwright.model.text import count, short_list
from haltwright.model.verdict import Verdict, Waiver

Stage = Literal["explore", "gate", "build", "integrate"]


class PhaseScope(Record):
    """What a phase may change, and what it must achieve."""

    title: str
    text: str  # the plan's item, as it read when it was scoped
    summary: str = ""
    files: tuple[str, ...]
    dependencies: tuple[str, ...] = ()
    acceptance: tuple[str, ...]
    non_goals: tuple[str, ...] = ()
    seats: dict[str, tuple[str, ...]] = {}  # the roles on its panel, with the reasons for each
    sensitive: tuple[str, ...] = ()  # the reasons why it is sensitive, if it is


class Candidate(Record):
    """A phase's work that passed the checks, with the material for its handoff."""

    commit: str
    verdict: Verdict
    waivers: tuple[Waiver, ...] = ()
    said: tuple[str, ...] = ()  # by the roles that built and reviewed it
    learnings: tuple[str, ...] = ()


class Scoped(Event):
    """The explorer wrote a scope, which is reviewed next."""

    kind = "scoped"

    item: str
    scope: PhaseScope
    panel: int = 1  # 2 if it is the revision that a panel asked for

    def headline(self) -> str:
        return f"phase {self.item} scoped: {count(len(self.scope.files), 'file')}"


class ScopeReturned(Event):
    kind = "scope-returned"

    item: str
    by: str  # `panel` or `person`
    remarks: tuple[str, ...]

    def headline(self) -> str:
        return f"phase {self.item}: the {self.by} asked for a revised scope"


class ScopeApproved(Event):
    """Work may begin on `base`, which is `parent` and the scope's document."""

    kind = "scope-approved"

    item: str
    scope: PhaseScope
    by: tuple[str, ...]
    step: str
    number: int
    parent: str
    base: str

    def headline(self) -> str:
        return f"phase {self.item}: scope approved by the {', the '.join(self.by)}"


class PhaseBlocked(Event):
    kind = "phase-blocked"

    item: str  # or a track's name, at integration
    stage: Stage
    reason: str
    silence: bool = False  # an agent failed to answer, so asking again may be all that it takes
    needs: tuple[str, ...] = ()  # files outside the scope that the implementer asked for
    pending: Candidate | None = None  # green work that a person may approve
    onto: str = ""  # at integration, the commit that the track was merged into

    def headline(self) -> str:
        return f"{'track' if self.stage == 'integrate' else 'phase'} {self.item} needs a person"


class PhaseKept(Event):
    """A track's branch moved to `commit`. Outside tracks, a phase ends in `Landed`."""

    kind = "phase-kept"

    item: str
    track: str
    commit: str
    metrics: Metrics = {}
    passed: Passed = {}
    waivers: tuple[Waiver, ...] = ()

    def headline(self) -> str:
        return f"kept {self.commit[:7]} phase {self.item} on track {self.track}"


class Partitioned(Event):
    """The open items, by track. There are no tracks if the plan is a straight line."""

    kind = "partitioned"

    tracks: dict[str, tuple[str, ...]] = {}
    footprints: dict[str, tuple[str, ...]] = {}  # by track
    conventions: str = ""
    straight: str = ""  # why there are none

    def headline(self) -> str:
        if not self.tracks:
            return f"note: the plan is a straight line ({self.straight}); it runs as autonomous"
        listed = (f"{name}: {short_list(items, 8)}" for name, items in self.tracks.items())
        return f"{count(len(self.tracks), 'track')}. {'; '.join(listed)}"


class TracksForked(Event):
    """Every track starts from `base`, which holds the conventions contract."""

    kind = "tracks-forked"

    base: str


class PhasesTallied(Event):
    """Each item's status. It is stored because it also depends on files on the branch."""

    kind = "phases-tallied"

    tasks: tuple[TaskStatus, ...]
