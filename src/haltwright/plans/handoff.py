"""Parses a `PHASE HANDOFF` block, with which a planning phase passes its plan on."""

import re
from dataclasses import dataclass

from haltwright.plans.fields import boundaries
from haltwright.plans.openspec import tasks_of

_BLOCK = re.compile(
    r"=== PHASE HANDOFF ===(.*?)(?:=== END HANDOFF ===|\Z)", re.DOTALL | re.IGNORECASE
)
_LABELS = (
    "phase|status|scope|boundaries|branch|openspec(?:_id)?|artifacts|decisions|for[ _]next|open"
    "|resume_from|worktree|tasks_path"
)
_FIELD = re.compile(
    rf"^[ \t]*[*_]*({_LABELS})[*_]*:[*_]*(?:[ \t]+|(?=\s))", re.IGNORECASE | re.MULTILINE
)
_GOAL_LABELS = ("scope", "boundaries", "decisions", "for next")
_RESUME = re.compile(r"RESUME_FROM:\s*`?([^\s`]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Handoff:
    plan: str  # empty if it names none
    name: str
    goal: str
    boundaries: tuple[str, ...]
    start: str


def read(text: str) -> Handoff | None:
    text = "\n".join(map(str.rstrip, text.splitlines()))
    if not (block := _BLOCK.search(text)):
        return None
    _, *parts = _FIELD.split(block[1])
    values = {
        label.lower().replace("_", " ").removesuffix(" id"): value.strip()
        for label, value in zip(parts[::2], parts[1::2], strict=True)
    }
    change = re.search(r"[\w.-]+", values.get("openspec", ""))
    listed = re.search(r"openspec/changes/[^/\s]+/tasks\.md", block[1])
    branch = re.search(r"refactor/([\w.-]+)", values.get("branch", ""))
    start = _RESUME.search(text)
    goal = [f"{label.capitalize()}: {values[label]}" for label in _GOAL_LABELS if values.get(label)]
    plan = tasks_of(change[0]) if change else values.get("tasks path", "")
    return Handoff(
        plan=listed[0] if listed else plan,
        name=branch[1] if branch else "",
        goal="\n".join(goal),
        boundaries=tuple(boundaries(values.get("boundaries", ""))),
        start=start[1] if start else "",
    )
