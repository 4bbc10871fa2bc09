"""One run of an agent tool that prints a JSON event per line, and what those events add up to."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from haltwright.agents.base import Cost, Fault, Request
from haltwright.model.config.agents import AgentConfig
from haltwright.system.process import Finished

Event = dict[str, Any]
Probe = Callable[[Sequence[str]], Finished]  # runs the tool with these arguments

_IDLE_SECONDS = 900  # a model may think for minutes and print nothing
_START_SECONDS = 180
_LINGER_SECONDS = 10
_LAST_WORDS_SECONDS = 3  # in which it may still say what the call cost
_LONGEST_EVENT = 64 * 2**20


class Session(ABC):
    """A subclass says how to start its tool, and sets the attributes below from its events.

    Only the tool's own events and exit status count. What the model writes is never searched for
    signs of failure.
    """

    program: ClassVar[tuple[str, ...]]
    install: ClassVar[str]
    log_in: ClassVar[str]
    settings: ClassVar[tuple[str, ...]] = ()

    def __init__(self, config: AgentConfig, request: Request) -> None:
        self.config = config
        self.request = request
        self.text = ""  # the model's last message
        self.cost = Cost()
        self.running: set[str] = set()  # tool calls under way
        self.refusals: list[str] = []  # tool calls that were not allowed
        self.fault: Fault | None = None  # the latest one that it has not recovered from
        self.failure = ""
        self.finished = False  # it has said its last
        self.started = False
        self._partial = bytearray()

    @abstractmethod
    def arguments(self) -> list[str]: ...

    @abstractmethod
    def take(self, event: Event) -> None: ...

    @classmethod
    @abstractmethod
    def login(cls, config: AgentConfig, env: Mapping[str, str], probe: Probe) -> str | None:
        """How it is logged in, or None if it is not."""

    @classmethod
    def is_complete(cls) -> bool:
        """Whether all that it needs besides its program is installed."""
        return True

    def variables(self) -> dict[str, str]:
        """Added to its environment."""
        return {}

    def homes(self) -> list[Path]:
        """Where it keeps its own state, which a sandbox has to leave writable."""
        return []

    def close(self, finished: Finished) -> None:  # noqa: B027
        """The process has ended."""

    def hear(self, chunk: bytes) -> None:
        self._partial += chunk
        if b"\n" not in chunk and len(self._partial) < _LONGEST_EVENT:
            return
        *lines, self._partial = self._partial.split(b"\n")
        del self._partial[_LONGEST_EVENT // 2 :]
        for line in lines:
            try:
                self.take(json.loads(line))
                self.started = True
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                continue  # not an event, or one of a shape that a newer version brought

    def patience(self) -> float | None:
        if self.fault and (self.fault.kind == "login" or self.fault.reset):
            return _LAST_WORDS_SECONDS  # the tool's own retries cannot help
        if self.finished:
            return _LINGER_SECONDS
        idle = self.request.idle or _IDLE_SECONDS
        if not self.started:
            return max(idle, _START_SECONDS)
        return None if self.running else idle

    def scratch_file(self, name: str, text: str) -> str:
        path = self.request.worktree.scratch / name
        path.write_text(text)
        return str(path)

    def model_option(self) -> list[str]:
        return ["--model", self.config.model] if self.config.model else []


def home(env: Mapping[str, str], variable: str, usual: str) -> Path:
    """A tool's folder: where its variable says, else in the user's home."""
    return Path(env.get(variable) or Path(env.get("HOME") or Path.home(), usual))


def first_set(env: Mapping[str, str], *names: str) -> str | None:
    return next((name for name in names if env.get(name)), None)
