"""The events that a campaign's ledger stores, a module per topic.

Stored events must open in every later release: add fields only with defaults, and never rename a
field or a kind.
"""

import functools
import importlib
import pkgutil
from typing import ClassVar

from haltwright.model.record import Record


class Event(Record):
    kind: ClassVar[str]

    at: float = 0  # seconds since the epoch
    elapsed: float = 0  # the campaign's running time

    def headline(self) -> str:
        """Return a line for the progress display, or an empty string for bookkeeping."""
        return ""


@functools.cache
def kinds() -> dict[str, type[Event]]:
    """Map each stored event name to its class."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {event.kind: event for event in Event.__subclasses__()}
