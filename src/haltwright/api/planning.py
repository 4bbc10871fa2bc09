"""`plan`, and the plan that `run` is given."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from haltwright import plans
from haltwright.api.request import Request, config_file
from haltwright.api.settings import flattened
from haltwright.model.errors import HaltwrightError
from haltwright.model.plan import Plan
from haltwright.plans import handoff
from haltwright.plans.schedule import waves
from haltwright.system.reading import read_bytes, read_document, read_stream


@dataclass(frozen=True)
class Overview:
    plan: Plan
    waves: list[list[str]]  # of the open tasks or, if there are none, of them all

    @property
    def width(self) -> int:
        return max(map(len, self.waves))


def overview(path: str, *, phases: bool = False) -> Overview:
    plan = plans.read(read_bytes(Path(path)), path, phases=phases)
    tasks = [task for task in plan.tasks if not task.done] or plan.tasks
    return Overview(plan, [[unit.id for unit in wave] for wave in waves(tasks)])


def is_roadmap(config: str | None, settings: Mapping[str, Any]) -> bool:
    """Whether the config asks for phases. A plan can be shown outside any repository."""
    keys = {**(config_file(Path(), config) or {}), **settings}
    return bool(keys.get("protocol", "phases" if "mode" in keys else "") == "phases")


def following(request: Request, argument: str) -> Request:
    """The request, for this plan. A Phase Handoff may be a file, `-` or the argument itself."""
    given = handoff.read(
        read_stream(sys.stdin.buffer, "standard input") if argument == "-" else argument
    )
    if not given and os.path.isfile(argument):
        text = read_document(Path(argument))
        given = None if "[ ]" in text else handoff.read(text)  # a plan may quote one
    settings = _handed_over(request, given) if given else {"plan": _in_project(request, argument)}
    return replace(request, settings=settings | dict(request.settings))


def _in_project(request: Request, path: str) -> str:
    repository, found = request.repository, Path(path).resolve()
    inside = found.is_relative_to(repository.top)
    return os.path.relpath(found, repository.project) if inside else str(found)


def _handed_over(request: Request, given: handoff.Handoff) -> dict[str, Any]:
    if not given.plan:
        raise HaltwrightError("the Phase Handoff names no plan. Add a line `OpenSpec: CHANGE`.")
    written = flattened(request.file or {})
    own = written.get(("scope", "forbid"), [])
    forbidden = [*(own if isinstance(own, list) else [own]), *given.boundaries]
    settings = {
        "plan": given.plan,
        "name": given.name,
        "goal": "\n".join(filter(None, [str(written.get(("goal",), "")), given.goal])),
        "scope.forbid": forbidden,
        "from": given.start,
    }
    return {key: value for key, value in settings.items() if value}
