"""What a fleet's jobs share (money, rate limits, learnings, codemods), and their links to it."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from haltwright.campaign.agent_calls.budget import has_room
from haltwright.model.codemod import Codemod
from haltwright.model.fleet import Delivery, Heartbeat, Job, Result
from haltwright.system.process import Cancelled

OUT_OF_MONEY = "The fleet's budget is spent"
CODEMODS_SHARED = 3  # each may cost a repository two calls
_LEARNINGS_SHARED = 30
_LEARNINGS_KEPT = 300
_POLL_SECONDS = 0.1


class Link(Protocol):
    """A job's connection to its fleet, in one process or across machines."""

    cancel: threading.Event  # set to end the job and all of its processes

    def send_heartbeat(self, heartbeat: Heartbeat) -> None: ...

    def admit(self, agent: str, ticket: str) -> str:
        """Waits until this agent may be called. Returns why it may not, or "".

        Money is reserved for the call as long as the job's heartbeats list its ticket.
        """


Executor = Callable[[Job, Link], Delivery]


class SharedState:
    def __init__(self, usd: float | None) -> None:
        self.cancel = threading.Event()
        self._usd = usd
        self._spent: dict[str, float] = {}
        self._unpriced: set[str] = set()
        self._calls: dict[str, dict[str, str]] = {}  # by running job, as in its last heartbeat
        self._admitted: set[str] = set()  # tickets
        self._reserves: dict[str, float] = {}
        self._pauses: dict[str, float] = {}
        self._learnings: Counter[str] = Counter()
        self._codemods: dict[str, tuple[Codemod, ...]] = {}  # by repository
        self._mutex = threading.RLock()

    def record_heartbeat(self, url: str, heartbeat: Heartbeat) -> None:
        with self._mutex:
            self._spent[url] = max(heartbeat.spent, self._spent.get(url, 0))
            if heartbeat.unpriced:
                self._unpriced.add(url)
            self._admitted -= self._calls.pop(url, {}).keys() - heartbeat.calls.keys()
            if heartbeat.calls:
                self._calls[url] = heartbeat.calls
            for kind, usd in heartbeat.reserves.items():
                self._reserves[kind] = max(usd, self._reserves.get(kind, 0))
            for agent, until in heartbeat.pauses.items():
                self._pauses[agent] = max(until, self._pauses.get(agent, 0))

    def record_result(self, url: str, result: Result) -> None:
        self.record_heartbeat(url, Heartbeat(spent=result.spent, unpriced=result.usd is None))
        with self._mutex:
            self._codemods[url] = result.codemods
            self._learnings.update(result.learnings)
            if len(self._learnings) > 2 * _LEARNINGS_KEPT:
                self._learnings = Counter(dict(self._learnings.most_common(_LEARNINGS_KEPT)))

    def spent_in(self, url: str) -> float:
        return self._spent.get(url, 0)

    def is_unpriced(self, url: str) -> bool:
        return url in self._unpriced

    def learnings(self) -> tuple[str, ...]:
        """Returns the learnings that the most repositories agree on."""
        with self._mutex:
            return tuple(text for text, _ in self._learnings.most_common(_LEARNINGS_SHARED))

    def codemods(self, url: str) -> tuple[Codemod, ...]:
        """Returns the codemods that worked in the most other repositories."""
        uses: Counter[Codemod] = Counter()
        with self._mutex:
            for other in self._codemods.keys() - {url}:
                uses.update(self._codemods[other])
        ranked = sorted(uses, key=lambda codemod: (-uses[codemod], codemod.id))
        return tuple(ranked[:CODEMODS_SHARED])

    def refusal(self) -> str:
        if self._usd is None:
            return ""
        with self._mutex:
            spent = round(sum(self._spent.values()), 6)
        if spent < self._usd:
            return ""
        return f"{OUT_OF_MONEY}: ${spent:.2f} of `usd = {self._usd:g}`. Raise it to go on."

    def admit(self, url: str, agent: str, ticket: str) -> str:
        """Waits until the agent is not paused and the budget has room. Returns any refusal."""
        while True:
            with self._mutex:
                if refusal := self.refusal():
                    return refusal
                if self._pauses.get(agent, 0) <= time.time() and self._reserve(url, ticket):
                    return ""
            if self.cancel.wait(_POLL_SECONDS):
                raise Cancelled

    def _reserve(self, url: str, ticket_asking: str) -> bool:
        if ticket_asking not in self._calls.get(url, {}):
            return True  # its worker is gone, or is of a version that does not list its calls
        others = self._admitted - {ticket_asking}
        under_way = []
        for calls in self._calls.values():
            under_way += [calls[ticket] for ticket in calls.keys() & others]
        if not has_room(self._usd, sum(self._spent.values()), under_way, self._reserves):
            return False
        self._admitted.add(ticket_asking)
        return True
