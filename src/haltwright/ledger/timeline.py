"""Groups the ledger's events by the step or question that they belong to."""

from dataclasses import dataclass, field

from haltwright.ledger.ledger import Entry
from haltwright.ledger.state import State
from haltwright.model.events import Event
from haltwright.model.events.calls import CallFinished, CallSkipped, CallStarted
from haltwright.model.events.steps import GaveUp, Judged, Landed, StepOpened

_KEYED = (CallStarted, CallFinished, CallSkipped, Judged)


@dataclass
class TimelineItem:
    id: str
    entries: list[Entry] = field(default_factory=list)
    is_open: bool = False

    @property
    def events(self) -> list[Event]:
        return [entry.event for entry in self.entries]

    @property
    def title(self) -> str:
        # A landing's title is the most exact, unless it is a merge of several steps.
        for event in reversed(self.events):
            if isinstance(event, StepOpened) or (isinstance(event, Landed) and not event.steps[1:]):
                return event.title
        roles = dict.fromkeys(event.role for event in self.events if isinstance(event, CallStarted))
        if roles:
            return f"Asked the {', the '.join(roles)}"
        return self.events[0].headline() or "Judged a merge"

    @property
    def attempts(self) -> int:
        return max(map(attempt_of, self.events))

    @property
    def status(self) -> str:
        """kept, repaired, discarded, blocked or open for a step; otherwise asked, or note."""
        for event in self.events:
            if isinstance(event, GaveUp):
                return "blocked" if event.blocked else "discarded"
        kinds = set(map(type, self.events))
        if Landed in kinds:
            return "repaired" if self.attempts > 1 else "kept"
        if self.is_open:
            return "open"
        return "asked" if CallStarted in kinds else "note"

    @property
    def reason(self) -> str:
        """Why it was given up, or what its first attempt had to be repaired for."""
        problems = [problem for problem in map(_problem_in, self.events) if problem] or [""]
        return problems[-1] if self.status in ("discarded", "blocked") else problems[0]

    @property
    def doing(self) -> str:
        """What is under way, if the run is live."""
        last = self.events[-1]
        if isinstance(last, CallStarted):
            return f"the {last.role} is working"
        return "being judged or merged" if self.is_open else ""


def attempt_of(event: Event) -> int:
    """Read the attempt's number from an event's key, `STEP/ATTEMPT/...`. It is 0 if absent."""
    key = event.key if isinstance(event, _KEYED) else ""
    attempt = key.partition("/")[2].partition("/")[0]
    return int(attempt) if attempt.isdigit() else 0


def build_timeline(state: State) -> list[TimelineItem]:
    found: dict[str, TimelineItem] = {}
    for entry in state.entries:
        for name in _item_ids(entry):
            item = found.setdefault(name, TimelineItem(name, is_open=name in state.open_steps))
            item.entries.append(entry)
    return list(found.values())


def _problem_in(event: Event) -> str:
    if isinstance(event, GaveUp):
        return event.reason
    is_setback = isinstance(event, Judged) or (
        isinstance(event, CallFinished) and (event.failure or event.reply.verdict == "revise")
    )
    return event.headline() if is_setback else ""


def _item_ids(entry: Entry) -> tuple[str, ...]:
    match event := entry.event:
        case CallStarted() | CallFinished() | CallSkipped() | Judged():
            return (event.key.partition("/")[0],)
        case StepOpened() | GaveUp():
            return (event.step,)
        case Landed():
            return event.steps or (event.commit[:7],)
    return (entry.commit[:7],) if event.headline() else ()
