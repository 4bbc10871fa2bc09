"""A campaign's state, computed from its events alone."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar, cast

from haltwright.ledger.ledger import Entry
from haltwright.model.amendment import Amendment
from haltwright.model.config import Config
from haltwright.model.criterion import Metrics
from haltwright.model.events import Event
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.campaign import (
    Amended,
    Answered,
    Ended,
    Rebased,
    Reopened,
    Resumed,
    Started,
)
from haltwright.model.events.spec import Implemented
from haltwright.model.events.steps import GaveUp, Judged, Landed, StepOpened
from haltwright.model.verdict import Objection

E = TypeVar("E", bound=Event)


class State:
    """The values that every protocol needs. Other events are found with `all`, `last`, `since`."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        first, *rest = entries
        assert isinstance(first.event, Started)
        self.started = first.event
        self.entries: list[Entry] = []
        self.config = Config.parse(self.started.config, "the frozen config")
        self.written = self.started.written
        self.head = self.started.base
        self.metrics: Metrics = self.started.metrics
        self.best = self.head  # the last commit that made progress
        self.landings: list[Landed] = []  # those on top of the present base
        self.followed: dict[str, tuple[str, ...]] = {}  # as in `Rebased`
        self.ended: Ended | None = None
        self.open_steps: dict[str, StepOpened] = {}
        self.calls: dict[tuple[str, str], CallFinished] = {}  # by key and input tree
        self.judgements: dict[tuple[str, str, str], Entry] = {}  # by key, base and tree
        self.known_usd = 0.0
        self.unpriced_calls = 0
        self.tokens = 0
        self._positions: dict[type[Event], list[int]] = defaultdict(list)
        for entry in (first, *rest):
            self.apply(entry)

    def apply(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._positions[type(entry.event)].append(len(self.entries) - 1)
        match event := entry.event:
            case Amended():
                self._amend(event)
            case Rebased():
                self.started = self.started.replace(
                    base=event.base,
                    metrics=event.metrics,
                    uncollected=event.uncollected,
                    passed=event.passed,
                )
                self.landings = self.landings[-1:]
                self.followed = event.followed
            case StepOpened():
                self.open_steps[event.step] = event
            case CallFinished():
                self.calls[event.key, event.tree] = event
                self.known_usd += event.usd or 0
                self.tokens += event.tokens
                self.unpriced_calls += event.usd is None
            case Judged():
                self.judgements[event.key, event.base, event.tree] = entry
            case Landed():
                self._land(event)
            case GaveUp() | Implemented():
                self.open_steps.pop(event.step, None)
            case Ended():
                self.ended = event
            case Resumed():
                self.ended = None

    def _amend(self, event: Amended) -> None:
        self.config = Config.parse(event.config, "the frozen config")
        self.written = event.written
        if event.after:
            self.metrics = self.metrics | event.after
            self.started = self.started.replace(
                metrics=self.started.metrics | event.before,
                passed=self.started.passed | event.passed,
                seconds=self.started.seconds | event.seconds,
            )
            self.judgements.clear()  # work that has not landed has yet to pass the new checks

    def _land(self, event: Landed) -> None:
        self.head, self.metrics = event.commit, event.metrics
        self.best = event.commit if event.progress else self.best
        self.landings.append(event)
        self.ended = None
        for step in event.steps:
            self.open_steps.pop(step, None)

    @property
    def branch_head(self) -> str:
        """The commit the branch should be at. A campaign that ended unfinished omits groundwork."""
        return self.ended.head if self.ended else self.head

    @property
    def amendments(self) -> list[Amendment]:
        return [amendment for event in self.all(Amended) for amendment in event.amendments]

    @property
    def usd(self) -> float | None:
        return None if self.unpriced_calls else round(self.known_usd, 6)

    @property
    def elapsed(self) -> float:
        return self.entries[-1].event.elapsed

    @property
    def stalled(self) -> list[GaveUp]:
        """The steps that were given up since the last landing or resume."""
        recent = self.since(Landed, Resumed)
        return [event for event in recent if isinstance(event, GaveUp) and not event.blocked]

    @property
    def reopened(self) -> tuple[Objection, ...]:
        """What the final checks found, unless a landing or an answer has come since."""
        events = [event for event in self.since(Landed, Answered) if isinstance(event, Reopened)]
        return events[-1].objections if events else ()

    def all(self, kind: type[E]) -> list[E]:
        return [cast(E, self.entries[index].event) for index in self._positions.get(kind, ())]

    def among(self, *kinds: type[Event]) -> list[Event]:
        """List the events of these kinds, oldest first."""
        positions = sorted(index for kind in kinds for index in self._positions.get(kind, ()))
        return [self.entries[index].event for index in positions]

    def last(self, kind: type[E]) -> E | None:
        entry = self.last_entry(kind)
        return cast(E, entry.event) if entry else None

    def last_entry(self, kind: type[Event]) -> Entry | None:
        positions = self._positions.get(kind)
        return self.entries[positions[-1]] if positions else None

    def after(self, mark: Event) -> list[Event]:
        """List the events after this one."""
        positions = self._positions[type(mark)]
        start = next(index for index in positions if self.entries[index].event is mark)
        return [entry.event for entry in self.entries[start + 1 :]]

    def since(self, *marks: type[Event]) -> list[Event]:
        """List the events after the last one of these kinds."""
        start = max((self._positions.get(mark) or [0])[-1] for mark in marks)
        return [entry.event for entry in self.entries[start + 1 :]]
