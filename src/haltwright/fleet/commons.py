"""What a fleet's jobs share: money, rate limits and learnings."""

import threading
import time
from collections import Counter

from haltwright.fleet.link import OUT_OF_MONEY
from haltwright.model.fleet import Pulse, Result
from haltwright.system.process import Cancelled

_PASSED_ON = 30
_REMEMBERED = 300


class Commons:
    def __init__(self, usd: float | None) -> None:
        self.cancel = threading.Event()
        self._usd = usd
        self._spent: dict[str, float] = {}
        self._pauses: dict[str, float] = {}
        self._learnings: Counter[str] = Counter()
        self._mutex = threading.Lock()

    def hear(self, url: str, pulse: Pulse) -> None:
        with self._mutex:
            self._spent[url] = max(pulse.spent, self._spent.get(url, 0))
            for agent, until in pulse.pauses.items():
                self._pauses[agent] = max(until, self._pauses.get(agent, 0))

    def take_in(self, url: str, result: Result) -> None:
        self.hear(url, Pulse(spent=result.spent))
        with self._mutex:
            self._learnings.update(result.learnings)
            if len(self._learnings) > 2 * _REMEMBERED:
                self._learnings = Counter(dict(self._learnings.most_common(_REMEMBERED)))

    def spent_in(self, url: str) -> float:
        return self._spent.get(url, 0)

    def learnings(self) -> tuple[str, ...]:
        """Those that most repositories agree on."""
        with self._mutex:
            return tuple(text for text, _ in self._learnings.most_common(_PASSED_ON))

    def refusal(self) -> str:
        if self._usd is None:
            return ""
        with self._mutex:
            spent = round(sum(self._spent.values()), 6)
        if spent < self._usd:
            return ""
        return f"{OUT_OF_MONEY}: ${spent:.2f} of `usd = {self._usd:g}`. Raise it to go on."

    def admit(self, agent: str) -> str:
        while not self.refusal() and (wait := self._pauses.get(agent, 0) - time.time()) > 0:
            if self.cancel.wait(min(wait, 60)):  # the clock may jump while a laptop sleeps
                raise Cancelled
        return self.refusal()
