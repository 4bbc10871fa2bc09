"""How a running campaign tells a display what it is doing."""

from haltwright.model.criterion import Metrics
from haltwright.model.events.campaign import Answered


class Observer:
    """Hears nothing by default. Its methods may be called from several threads."""

    def line(self, text: str) -> None:
        """Something happened that is worth a line."""

    def doing(self, text: str) -> None:
        """Something slow has begun."""

    def measured(self, metrics: Metrics) -> None:
        """These are the metrics of the branch now."""

    def decide(self, question: str) -> Answered | None:
        """A person's approval or revision, or None if nobody is there to ask."""
        return None
