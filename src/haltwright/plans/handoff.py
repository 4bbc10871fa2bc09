"""The Phase Handoff with which a planning phase passes its plan on."""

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
    said = {
        label.lower().replace("_", " ").removesuffix(" id"): value.strip()
        for label, value in zip(parts[::2], parts[1::2], strict=True)
    }
    change = re.search(r"[\w.-]+", said.get("openspec", ""))
    listed = re.search(r"openspec/changes/[^/\s]+/tasks\.md", block[1])
    branch = re.search(r"refactor/([\w.-]+)", said.get("branch", ""))
    start = _RESUME.search(text)
    told = [label for label in ("scope", "boundaries", "decisions", "for next") if said.get(label)]
    return Handoff(
        plan=listed[0] if listed else tasks_of(change[0]) if change else said.get("tasks path", ""),
        name=branch[1] if branch else "",
        goal="\n".join(f"{label.capitalize()}: {said[label]}" for label in told),
        boundaries=tuple(boundaries(said.get("boundaries", ""))),
        start=start[1] if start else "",
    )
