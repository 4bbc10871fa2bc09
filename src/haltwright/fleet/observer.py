"""Ties a running campaign to its fleet."""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from haltwright.campaign.agent_calls.budget import update_reserves
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.fleet.clone import Clone
from haltwright.fleet.remote import RemoteError
from haltwright.fleet.shared_state import Link
from haltwright.ledger.state import State
from haltwright.model.criterion import Metrics
from haltwright.model.events import Event
from haltwright.model.events.calls import CallFinished, CallStarted, Paused
from haltwright.model.events.campaign import Ended
from haltwright.model.events.steps import Landed
from haltwright.model.fleet import Heartbeat, Job
from haltwright.model.observer import Observer
from haltwright.model.text import one_line
from haltwright.system import files
from haltwright.system.process import Cancelled

# The lease is proved before money is spent, and what was paid for or kept leaves at once.
_PUSHED = (CallStarted, CallFinished, Landed, Ended)
_POLL_SECONDS = 0.1


class Reporter(Observer):
    def __init__(self, job: Job, clone: Clone, link: Link, state: State | None) -> None:
        self.lost: RemoteError | None = None  # a push failed, which ends the run
        self._job = job
        self._clone = clone
        self._link = link
        self._pulse = Heartbeat()
        if state:
            self._pulse = Heartbeat(spent=state.known_usd, unpriced=state.usd is None)
        self._mutex = threading.RLock()
        self._tell()

    def on_message(self, text: str) -> None:
        self._tell(line=one_line(text))

    on_activity = on_message

    def on_metrics(self, metrics: Metrics) -> None:
        if metrics != self._pulse.metrics:
            self._tell(metrics=metrics)

    def shared_learnings(self) -> Sequence[str]:
        return self._job.learnings

    @contextmanager
    def admit_call(self, agent: str, kind: str) -> Iterator[None]:
        ticket = uuid.uuid4().hex
        with self._mutex:
            self._tell(calls=self._pulse.calls | {ticket: kind})
        try:
            if refusal := self._link.admit(agent, ticket):
                raise Halt("exhausted", refusal)
            yield
        finally:
            with self._mutex:
                others = dict(self._pulse.calls)
                del others[ticket]
                self._tell(calls=others)

    def on_event(self, event: Event) -> None:
        if isinstance(event, CallFinished):
            pulse, usd = self._pulse, event.usd or 0
            self._tell(
                spent=pulse.spent + usd,
                unpriced=pulse.unpriced or event.usd is None,
                reserves=update_reserves(pulse.reserves, event, usd),
            )
        if isinstance(event, Paused):
            self._tell(pauses=self._pulse.pauses | {event.agent: event.until})
        if isinstance(event, _PUSHED):
            self.push()

    def push(self) -> None:
        if self.lost:
            raise Cancelled
        try:
            if self._job.push:
                self._clone.remote.push(self._clone.locations)
        except RemoteError as error:
            # A protocol may take an error for one task's failure, and go on with the others.
            self.lost = error
            raise Cancelled from error

    @contextmanager
    def stopping_on_demand(self) -> Iterator[None]:
        """Pass a cancellation on as `haltwright stop` would, but with no grace."""
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(_POLL_SECONDS):
                if self._link.cancel.is_set() or self.lost:  # again, as a starting run clears it
                    files.write_atomic(self._clone.locations.stop_request, "0")

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()

    def _tell(self, **changes: Any) -> None:
        with self._mutex:
            self._pulse = self._pulse.replace(**changes)
            self._link.tell(self._pulse)
