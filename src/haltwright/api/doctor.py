"""`doctor`: whether a campaign could run here. No model is called, and nothing is sent."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

from haltwright import agents
from haltwright.agents.selection import weak_reviewer_warnings
from haltwright.api.find_project import find_project
from haltwright.api.run_request import RunRequest
from haltwright.campaign import notifications
from haltwright.checks.meter import Meter
from haltwright.checks.validation import validate_checks
from haltwright.checks.workspace import Workspace
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.record import Record
from haltwright.system import sandbox
from haltwright.system.git import Git
from haltwright.system.repository import Repository


class Diagnosis(Record):
    subject: str
    status: Literal["ok", "warning", "problem"]
    message: str  # for a problem, with its cure

    def __str__(self) -> str:
        return f"{self.status:<8} {self.subject}: {self.message}"


_OLDEST_GIT = (2, 39)


def diagnose(path: Path, file: str | None, settings: Mapping[str, Any]) -> Iterator[Diagnosis]:
    """One diagnosis per subject. An error's message already holds its cure."""
    yield (git := _examined("git", lambda: _git(path)))
    if git.status == "problem":
        return
    try:
        repository = find_project(path)
        request = RunRequest.read(repository, file, None, settings)
        config = request.config()
        validate_checks(config, repository.tree(repository.require("HEAD")))
    except HaltwrightError as error:
        yield Diagnosis(subject="config", status="problem", message=str(error))
        return
    origin = (
        request.origin if request.file is not None else "none yet; `haltwright init` writes one"
    )
    yield Diagnosis(subject="config", status="ok", message=origin)
    yield (walls := _sandbox(config))
    if walls.status != "problem":
        yield from _checks(repository, config)
    yield from _agents(repository, config)
    for problem in filter(None, map(notifications.obstacle, config.notify)):
        yield Diagnosis(subject="notify", status="problem", message=problem)


def _examined(subject: str, examine: Callable[[], object]) -> Diagnosis:
    try:
        return Diagnosis(subject=subject, status="ok", message=str(examine()))
    except HaltwrightError as error:
        message = str(error).removeprefix(f"{subject}: ")
        return Diagnosis(subject=subject, status="problem", message=message)


def _git(path: Path) -> str:
    said = Git(path)("version")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST_GIT:
        raise HaltwrightError(
            f"{said} is too old. Install {_OLDEST_GIT[0]}.{_OLDEST_GIT[1]} or later."
        )
    find_project(path).require("HEAD")
    return said


def _sandbox(config: Config) -> Diagnosis:
    obstacle = sandbox.why_unavailable()
    if config.sandbox and obstacle:
        return Diagnosis(subject="sandbox", status="problem", message=f"on, but {obstacle}")
    off = f"off; {obstacle}" if obstacle else "off; `sandbox = true` would work here"
    return Diagnosis(subject="sandbox", status="ok", message="on" if config.sandbox else off)


def _checks(repository: Repository, config: Config) -> Iterator[Diagnosis]:
    if not config.checks:
        message = "none is configured or detected. Add a [checks.NAME] table."
        yield Diagnosis(subject="checks", status="warning", message=message)
    head = repository.require("HEAD")
    with Workspace(repository, config) as workspace:
        meter = Meter(workspace)
        for name in meter.names:
            yield _examined(f"checks.{name}", partial(meter.require, head, name))


def _agents(repository: Repository, config: Config) -> Iterator[Diagnosis]:
    def examine(seat: str) -> str:
        agent = agents.validate_agent(config, seat, repository)
        env, home = agents.own_environment(config, agent, repository), repository.project
        health = agents.build(agent, home).health(env, home)
        if health.cure:
            raise HaltwrightError(f"{health.found}. {health.cure}")
        return health.found

    if not config.agents:
        message = 'none, so only fixers would run. Add [agents.builder] with `use = "claude"`, say.'
        yield Diagnosis(subject="agents", status="warning", message=message)
    for seat in config.agents:
        yield _examined(f"agents.{seat}", partial(examine, seat))
    for doubt in weak_reviewer_warnings(config):
        yield Diagnosis(subject="agents", status="warning", message=doubt)
