"""A clock that does not count time in which the machine sleeps or the process is stopped."""

import threading
import time

_TICK_SECONDS = 0.5
_GAP_SECONDS = 5  # far more than a busy machine keeps a thread waiting


class _Clock:
    """Ticks in the background, so a long gap between two ticks can only be a suspension."""

    def __init__(self) -> None:
        self.suspensions = 0
        self._awake = 0.0
        self._last = time.monotonic(), time.time()
        self._mutex = threading.Lock()
        threading.Thread(target=self._tick, daemon=True).start()

    def read(self) -> float:
        with self._mutex:
            now = time.monotonic(), time.time()
            # In a laptop's sleep only the wall clock runs; in a stopped process, both do.
            steady, wall = now[0] - self._last[0], now[1] - self._last[1]
            self._last = now
            if max(steady, wall) > _GAP_SECONDS:
                self.suspensions += 1
            else:
                self._awake += steady
            return self._awake

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self.read()


_clock = _Clock()


def awake() -> float:
    """Return seconds like `time.monotonic`, without the time spent suspended."""
    return _clock.read()


def suspensions() -> int:
    """Count how often this process has been suspended."""
    _clock.read()
    return _clock.suspensions
