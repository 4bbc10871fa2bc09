"""The paths at which OpenSpec keeps a change's tasks."""

from dataclasses import dataclass
from pathlib import PurePosixPath

PURE_REFACTOR = b"schema: spec-driven\nskip_specs: true\n"  # as `.openspec.yaml`


@dataclass(frozen=True)
class Change:
    root: str  # the folder that holds `openspec/`
    name: str


def change_of(plan: str) -> Change | None:
    path = PurePosixPath(plan)
    if not path.match("openspec/changes/*/tasks.md"):
        return None
    return Change(str(path.parents[3]), path.parent.name)


def tasks_of(name: str) -> str:
    return f"openspec/changes/{name}/tasks.md"
