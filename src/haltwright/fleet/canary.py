"""The first wave, which shows whether the campaign is fit for the rest."""

from haltwright.model.fleet import Result
from haltwright.model.text import some

_FAILURES = ("failed", "diverged", "exhausted")


class Canary:
    """A repository that is broken or already done shows nothing, so the next takes its place."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._seen = 0
        self._failed: list[str] = []

    def take_in(self, result: Result) -> None:
        if result.tried and self._seen < self._size:
            self._seen += 1
            self._failed += [result.repository] if result.outcome in _FAILURES else []

    def room(self, jobs: int) -> int:
        """How many repositories may be running."""
        if self.alarm:
            return 0
        return min(jobs, self._size - self._seen) if self._seen < self._size else jobs

    @property
    def alarm(self) -> str:
        if 2 * len(self._failed) <= self._size:
            return ""
        return (
            f"the fleet halted, since {len(self._failed)} of a canary wave of {self._size} failed: "
            f"{some(self._failed)}. Change the agent or the limits, or set `canary = 0`."
        )
