"""One item of the roadmap, on the branch or on a track, with its events in the ledger."""

import functools
from dataclasses import dataclass
from typing import Any, cast, get_args

from haltwright.campaign.campaign import Campaign
from haltwright.ledger.answers import read_answers
from haltwright.ledger.state import State
from haltwright.model.events import Event
from haltwright.model.events.campaign import Amended, Answered
from haltwright.model.events.phases import (
    Candidate,
    Partitioned,
    PhaseBlocked,
    PhaseKept,
    ScopeApproved,
    Scoped,
    ScopeReturned,
    Stage,
    TracksForked,
)
from haltwright.model.events.tasks import PlanRead
from haltwright.model.plan import Task
from haltwright.model.text import one_line
from haltwright.plans.roadmap import Roadmap

PhaseEvent = Scoped | ScopeReturned | ScopeApproved | PhaseBlocked

_roadmap = functools.lru_cache(maxsize=32)(Roadmap)


@dataclass(frozen=True)
class Phase:
    campaign: Campaign
    roadmap: Roadmap
    item: Task
    track: str

    @property
    def parent(self) -> str:
        return self.roadmap.tree.commit

    @property
    def number(self) -> int:
        return self.roadmap.next_number(self.track)

    @property
    def history(self) -> list[PhaseEvent]:
        return history(self.campaign.state, self.item.id)

    @property
    def scoped(self) -> Scoped | None:
        return next((event for event in reversed(self.history) if isinstance(event, Scoped)), None)

    @property
    def allowed_paths(self) -> list[str]:
        """The files that a person has allowed since the phase began, which outlast a rescoping."""
        return read_answers(self.campaign.state.after(self.history[0])).allowed_paths

    def key(self, purpose: str) -> str:
        """A call's key, which is the same after a crash and differs after each decision."""
        return f"{self.item.id}-{purpose}{len(self.history) + 1}"

    def context(self) -> dict[str, Any]:
        """What every role is told: the plan and the latest handoff, and never the history."""
        previous = self.roadmap.latest(self.track) or self.roadmap.latest()
        wishes: list[str] = []
        for event in self.history:
            if isinstance(event, ScopeReturned) and event.by == "person":
                wishes += event.remarks
        own = {"item": self.item, "previous": previous, "wishes": wishes}
        return plan_context(self.campaign, self.roadmap) | own

    def block(self, stage: Stage, reason: str, **details: Any) -> None:
        said = f"Phase {self.item.id} ({self.item.title}): {reason}"
        blocked = PhaseBlocked(item=self.item.id, stage=stage, reason=said, **details)
        record_block(self.campaign, blocked)


def record_block(campaign: Campaign, blocked: PhaseBlocked) -> PhaseBlocked:
    return campaign.record(blocked, keep_local=blocked.pending.commit if blocked.pending else None)


def as_sentence(text: str) -> str:
    """An agent's text as one line that ends in a full stop, so that a sentence can follow."""
    line = one_line(text, 2000)
    return line if line.endswith((".", "?", "!")) else f"{line}."


def roadmap_of(campaign: Campaign, track: str = "") -> Roadmap:
    """The roadmap as the branch has it now, or as a track has."""
    state = campaign.state
    read, forked = state.last(PlanRead), state.last(TracksForked)
    assert read
    tip = state.head
    if track and forked:
        kept = kept_on(state, track)
        tip = kept[-1].commit if kept else forked.base
    return _roadmap(campaign.repository.tree(tip), read.path)


def kept_on(state: State, track: str) -> list[PhaseKept]:
    return [kept for kept in state.all(PhaseKept) if kept.track == track]


def plan_context(campaign: Campaign, roadmap: Roadmap) -> dict[str, Any]:
    partition = campaign.state.last(Partitioned)
    return {
        "conventions": partition.conventions if partition else "",
        "plan_name": roadmap.name,
        "plan_text": roadmap.text,
        "previous": roadmap.latest(),
        "item": None,
    }


def phase_events(state: State) -> list[PhaseEvent]:
    return cast(list[PhaseEvent], state.among(*get_args(PhaseEvent)))


def history(state: State, item: str, *, of_track: bool = False) -> list[PhaseEvent]:
    """An item's events or, with `of_track`, those of the merge of the track of that name."""
    events = [event for event in phase_events(state) if event.item == item]
    return [event for event in events if is_track_event(event) == of_track]


def is_track_event(event: PhaseEvent) -> bool:
    return isinstance(event, PhaseBlocked) and event.stage == "integrate"


def pending_of(campaign: Campaign, blocked: PhaseBlocked) -> Candidate | None:
    """The work that awaits approval, unless it stayed behind in another clone."""
    made = blocked.pending
    return made if made and campaign.repository.resolve(made.commit) else None


def warrants_retry(event: Event) -> bool:
    """Whether an event is a reason to build afresh. A new limit, check or mode is none."""
    if isinstance(event, Amended):
        return any(not key.startswith(("limits.", "checks.", "mode")) for key in event.keys)
    return isinstance(event, Answered)
