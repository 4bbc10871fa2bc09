"""Turns a brief into a reply."""

import os
import re
import shlex
import shutil
from pathlib import Path

from haltwright.agents.base import Agent
from haltwright.agents.command import CommandAgent
from haltwright.checks.environment import search_path, user_venv
from haltwright.model.config import Config
from haltwright.model.config.agents import AgentConfig
from haltwright.model.errors import HaltwrightError
from haltwright.system.repository import Repository

_SHELL_WORDS = {
    "cd",
    "exec",
    "exit",
    "export",
    "for",
    "if",
    "case",
    "while",
    "set",
    ".",
    ":",
    "python",
}


def build(config: AgentConfig, home: Path) -> Agent:
    return CommandAgent(config.run or "", config.model, home)


def validate_agents(config: Config, repository: Repository) -> None:
    """Refuse an agent that is plainly not there, before anything is measured or recorded."""
    home = repository.project
    path = os.pathsep.join(search_path(user_venv(home, repository.top)))
    for seat, agent in config.agents.items():
        try:
            program = next(iter(shlex.split(agent.run or "")), "")
        except ValueError as error:
            raise HaltwrightError(f"agents.{seat}: `{agent.run}`: {error}") from None
        if not re.fullmatch(r"[\w./-]+", program) or program in _SHELL_WORDS or config.setup:
            continue
        if not shutil.which(home / program if "/" in program else program, path=path):
            raise HaltwrightError(
                f"agents.{seat}: `{program}` was not found, or is not executable. "
                "Install it, or correct `run`."
            )
