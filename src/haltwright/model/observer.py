"""How a running campaign deals with whoever runs it: a display, a person or a fleet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from haltwright.model.criterion import Metrics
from haltwright.model.events import Event
from haltwright.model.events.campaign import Answered


class Observer:
    """Hears nothing by default. Its methods may be called from several threads."""

    def on_message(self, text: str) -> None:
        """Something happened that is worth a line."""

    def on_activity(self, text: str) -> None:
        """Something slow has begun."""

    def on_metrics(self, metrics: Metrics) -> None:
        """These are the metrics of the branch now."""

    def decide(self, question: str) -> Answered | None:
        """A person's approval or revision, or None if nobody is there to ask."""
        return None

    def on_event(self, event: Event) -> None:
        """An event is in the ledger, and no other can follow until this returns."""

    def shared_learnings(self) -> Sequence[str]:
        """What agents have learnt in other repositories."""
        return ()

    @contextmanager
    def admit_call(self, agent: str, kind: str) -> Iterator[None]:
        """Surrounds a call of this agent. A fleet waits here, or halts the campaign."""
        yield
