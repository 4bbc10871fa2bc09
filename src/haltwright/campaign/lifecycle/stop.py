"""Stops a run: `haltwright stop` writes a request to a file, which the run watches."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.ledger.locations import Locations
from haltwright.system import files

GRACE_SECONDS = 10
_POLL_SECONDS = 0.1


def request_stop(locations: Locations, *, wait: bool) -> None:
    """Return once the run has ended. Work under way gets a few seconds, or no limit if `wait`."""
    files.write_atomic(locations.stop_request, "inf" if wait else str(time.time() + GRACE_SECONDS))
    while files.is_locked(locations.lock):
        time.sleep(_POLL_SECONDS)
    locations.stop_request.unlink(missing_ok=True)


@contextmanager
def watch_for_stop(
    locations: Locations, stopping: threading.Event, cancel: threading.Event
) -> Iterator[None]:
    """Set `stopping` when a stop is requested, and `cancel` when its deadline has passed."""
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(_POLL_SECONDS):
            try:
                deadline = float(locations.stop_request.read_text())
            except (OSError, ValueError):
                continue
            stopping.set()
            if time.time() > deadline:
                cancel.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
