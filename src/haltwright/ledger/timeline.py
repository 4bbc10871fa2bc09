"""The ledger as a timeline: its events, gathered by the step or question that they belong to."""

from dataclasses import dataclass, field

from haltwright.ledger.ledger import Entry
from haltwright.ledger.state import State
from haltwright.model.events import Event
from haltwright.model.events.calls import CallFinished, CallStarted
from haltwright.model.events.steps import GaveUp, Judged, Landed, StepOpened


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
        # A landing says best what was done, unless it is a merge of several steps.
        named = [
            e.title
            for e in self.events
            if isinstance(e, StepOpened) or (isinstance(e, Landed) and not e.steps[1:])
        ]
        roles = dict.fromkeys(e.role for e in self.events if isinstance(e, CallStarted))
        asked = f"Asked the {', the '.join(roles)}" if roles else ""
        return named[-1] if named else asked or self.events[0].headline() or "Judged a merge"

    @property
    def attempts(self) -> int:
        return max(map(attempt_of, self.events))

    @property
    def status(self) -> str:
        """kept, repaired, discarded, blocked or open for a step; otherwise asked, or note."""
        events = self.events
        if ended := next((e for e in events if isinstance(e, GaveUp)), None):
            return "blocked" if ended.blocked else "discarded"
        if any(isinstance(e, Landed) for e in events):
            return "repaired" if self.attempts > 1 else "kept"
        asked = any(isinstance(e, CallStarted) for e in events)
        return "open" if self.is_open else "asked" if asked else "note"

    @property
    def reason(self) -> str:
        """Why it was given up, or what its first attempt had to be repaired for."""
        setbacks = [
            e.reason if isinstance(e, GaveUp) else e.headline()
            for e in self.events
            if isinstance(e, GaveUp | Judged)
            or (isinstance(e, CallFinished) and (e.failure or e.reply.verdict == "revise"))
        ]
        said = list(filter(None, setbacks))
        return "" if not said else said[-1] if self.status in ("discarded", "blocked") else said[0]

    @property
    def doing(self) -> str:
        """What is under way, if the run is live."""
        last = self.events[-1]
        if isinstance(last, CallStarted):
            return f"the {last.role} is working"
        return "being judged or merged" if self.is_open else ""


def attempt_of(event: Event) -> int:
    """The attempt at a step that an event belongs to, or 0. Its key is `STEP/ATTEMPT/...`."""
    key = event.key if isinstance(event, CallStarted | CallFinished | Judged) else ""
    attempt = key.partition("/")[2].partition("/")[0]
    return int(attempt) if attempt.isdigit() else 0


def build_timeline(state: State) -> list[TimelineItem]:
    found: dict[str, TimelineItem] = {}
    for entry in state.entries:
        for name in _homes(entry):
            found.setdefault(
                name, TimelineItem(name, is_open=name in state.open_steps)
            ).entries.append(entry)
    return list(found.values())


def _homes(entry: Entry) -> tuple[str, ...]:
    match event := entry.event:
        case CallStarted() | CallFinished() | Judged():
            return (event.key.partition("/")[0],)
        case StepOpened() | GaveUp():
            return (event.step,)
        case Landed():
            return event.steps or (event.commit[:7],)
    return (entry.commit[:7],) if event.headline() else ()
