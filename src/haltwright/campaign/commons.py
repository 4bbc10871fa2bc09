"""What all the campaigns in this process share: money, room for calls, and rate limits."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from haltwright.model.events.calls import Paused

_POLL_SECONDS = 0.1


class Commons:
    """Nothing is limited until whoever runs several campaigns sets `usd` or `calls`."""

    def __init__(self) -> None:
        self.usd: float | None = None
        self.calls: int | None = None  # at one time
        self.spent = 0.0
        self.pauses: dict[str, Paused] = {}  # by the agent's label
        self._running = 0
        self._changed = threading.Condition()

    def charge(self, usd: float) -> None:
        with self._changed:
            self.spent += usd

    @contextmanager
    def room(self, checkpoint: Callable[[], None]) -> Iterator[None]:
        """Wait for room for one call. `checkpoint` ends the wait by raising."""
        with self._changed:
            while self.calls is not None and self._running >= self.calls:
                checkpoint()
                self._changed.wait(_POLL_SECONDS)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify()


COMMONS = Commons()
