"""`plan`: reads a plan, and finds which tasks can run at once and which will be refused."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from haltwright import plans
from haltwright.api.find_project import find_project
from haltwright.api.run_request import RunRequest, config_file
from haltwright.campaign.plan_warnings import plan_warnings
from haltwright.model.errors import HaltwrightError
from haltwright.model.plan import Plan
from haltwright.plans.schedule import waves
from haltwright.system.text import read_bytes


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


def judge_warnings(
    plan: Plan, path: str, config: str | None, settings: Mapping[str, Any]
) -> list[str]:
    """Why the judge would refuse the plan's tasks, under the config that `run PLAN` would use."""
    try:
        repository = find_project(".")
        base = repository.tree(repository.require("HEAD"))
    except HaltwrightError:
        return []  # a plan can be read anywhere, but only a repository has a judge
    try:
        wanted = RunRequest.read(repository, config, None, {"plan": path, **settings}).config()
    except HaltwrightError as error:
        return [f"the tasks were not compared with the config, which `run` would refuse: {error}"]
    return list(map(str, plan_warnings(plan, wanted, base)))


def is_roadmap(config: str | None, settings: Mapping[str, Any]) -> bool:
    """Tells whether the config asks for phases. Needs no repository."""
    keys = {**(config_file(Path(), config) or {}), **settings}
    return bool(keys.get("protocol", "phases" if "mode" in keys else "") == "phases")
