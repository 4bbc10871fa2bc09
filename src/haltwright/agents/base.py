"""What an agent is: something that takes a brief in a worktree, and answers."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from haltwright.model.reply import Reply


@dataclass(frozen=True)
class Request:
    role: str
    task: str
    brief: str
    edits: bool  # whether the role may change the tree
    folder: Path
    env: Mapping[str, str]
    timeout: float
    idle: float | None
    cancel: threading.Event


@dataclass(frozen=True)
class Response:
    reply: Reply
    transcript: str
    failure: str = ""  # why the call did not end well; the tree that it left is still judged
    usd: float | None = None


class Agent(Protocol):
    def call(self, request: Request) -> Response:
        """Run in a fresh context. When this returns, every process that it started has ended."""
