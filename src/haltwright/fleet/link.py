"""How a job and its fleet hear from each other, in one process or across machines."""

import threading
from collections.abc import Callable
from typing import Protocol

from haltwright.model.fleet import Delivery, Job, Pulse

OUT_OF_MONEY = "The fleet's budget is spent"


class Link(Protocol):
    cancel: threading.Event  # set to end the job and all of its processes

    def tell(self, pulse: Pulse) -> None: ...

    def admit(self, agent: str, ticket: str) -> str:
        """Wait until this agent may be called. Returns why it may not, if so.

        Money is reserved for the call as long as the job's pulses list its ticket.
        """


Executor = Callable[[Job, Link], Delivery]
