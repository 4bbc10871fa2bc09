"""What an agent is: something that takes a brief in a worktree, and answers."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from haltwright.model.reply import Reply
from haltwright.system.worktree import Worktree


@dataclass(frozen=True)
class Request:
    role: str
    task: str
    brief: str
    edits: bool  # whether the role may change the tree
    worktree: Worktree
    env: Mapping[str, str]
    timeout: float
    idle: float | None
    sandbox: bool
    cancel: threading.Event


FaultKind = Literal["limit", "outage", "overflow", "suspended", "login", "refused"]


@dataclass(frozen=True)
class Fault:
    """A failure that says nothing about the work. `refused` is one that no retry can cure."""

    kind: FaultKind
    message: str
    reset: float | None = None  # when a limit lifts, in seconds since the epoch

    @classmethod
    def of_status(cls, status: int, message: str) -> "Fault | None":
        """What an HTTP status means, if that alone tells."""
        kinds: dict[int, FaultKind] = {401: "login", 403: "login", 402: "refused", 404: "refused"}
        kinds |= {408: "outage", 413: "overflow", 429: "limit"}
        kind = "outage" if status >= 500 else kinds.get(status)
        return cls(kind, message) if kind else None


@dataclass(frozen=True)
class Cost:
    usd: float | None = 0.0  # None when the price is unknown
    tokens: int = 0
    notional: bool = False

    def __add__(self, other: "Cost") -> "Cost":
        usd = None if self.usd is None or other.usd is None else self.usd + other.usd
        return Cost(usd, self.tokens + other.tokens, self.notional or other.notional)


@dataclass(frozen=True)
class Response:
    reply: Reply | None  # None if it gave no usable JSON object
    transcript: str
    failure: str = ""  # why the call did not end well; the tree that it left is still judged
    fault: Fault | None = None
    cost: Cost = field(default_factory=Cost)
    last_words: str = ""


@dataclass(frozen=True)
class Health:
    """What `doctor` says of an agent."""

    found: str
    cure: str = ""  # nothing, if all is well


class Agent(Protocol):
    @property
    def settings(self) -> tuple[str, ...]:
        """Paths in a project from which it would load code, and which no agent may change."""

    def call(self, request: Request) -> Response:
        """Run in a fresh context. When this returns, every process that it started has ended."""

    def missing(self, path: str) -> str:
        """What plainly keeps it from starting with this PATH, and the cure. Costs nothing."""

    def health(self, env: Mapping[str, str], folder: Path) -> Health:
        """Its version and login, found without calling a model."""
