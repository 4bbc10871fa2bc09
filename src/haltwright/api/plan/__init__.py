"""`plan`: reads a plan, and finds which of its tasks can run at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from haltwright import plans
from haltwright.api.run_request import config_file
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


def is_roadmap(config: str | None, settings: Mapping[str, Any]) -> bool:
    """Tells whether the config asks for phases. Needs no repository."""
    keys = {**(config_file(Path(), config) or {}), **settings}
    return bool(keys.get("protocol", "phases" if "mode" in keys else "") == "phases")
