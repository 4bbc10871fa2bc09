"""Reads a plan file as tasks, and marks tasks in it without changing anything else."""

from collections.abc import Collection, Mapping

from haltwright.model.errors import HaltwrightError
from haltwright.model.plan import Plan
from haltwright.model.text import one_line
from haltwright.plans import markdown, stories
from haltwright.plans.dependencies import assign_ids, build_plan
from haltwright.plans.entry import MOST_TASKS, ParsedPlan, PlanError, Span
from haltwright.plans.schedule import units
from haltwright.system.text import decode_document, encode_like, require_size, to_text

_NOTES = {"reverted": "✗ REVERTED", "blocked": "⚠ BLOCKED"}
_LARGEST_PLAN = 4 * 2**20


def read(data: bytes, name: str, *, phases: bool = False) -> Plan:
    """Read a plan. With `phases`, a `Phase N` section or a plain list's item is one task."""
    try:
        parsed = _parse(_decode(data, name), name, phases)
        if not parsed.entries:
            raise HaltwrightError(f"{name} has no tasks. {_how_to_write(name)}")
        if len(parsed.entries) > MOST_TASKS:
            raise HaltwrightError(f"{name} has more than {MOST_TASKS} tasks. Split it up.")
        plan = build_plan(parsed)
        units(plan.tasks)  # groups can make a cycle of their own
    except PlanError as error:
        raise HaltwrightError(f"{name}, {error}") from None
    return plan


def mark_tasks(
    data: bytes,
    name: str,
    *,
    done: Collection[str] = (),
    failed: Mapping[str, tuple[str, str]] | None = None,
    undone: Mapping[str, str] | None = None,
    phases: bool = False,
) -> bytes:
    """Tick `done`, untick `undone`, and write the reason beside each task that is not done."""
    text = _decode(data, name)
    edits: dict[Span, str] = {}
    for entry in _parse(text, name, phases).entries:
        if entry.id in done:
            edits |= {mark.span: mark.ticked for mark in entry.marks if not mark.done}
            edits |= {mark.note: "" for mark in entry.marks if mark.note}
        elif undone and entry.id in undone:
            edits |= {mark.span: mark.unticked for mark in entry.marks if mark.done}
            notes = [mark.note for mark in entry.marks if mark.note]
            edits |= dict.fromkeys(notes[-1:], _note("reverted", undone[entry.id]))
        elif failed and entry.id in failed:
            notes = [mark.note for mark in entry.marks if mark.note and not mark.done]
            edits |= dict.fromkeys(notes[-1:], _note(*failed[entry.id]))
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return encode_like(data, text)


def _note(status: str, reason: str) -> str:
    """Format an agent's words as one line that is neither markup nor more of the plan."""
    line = one_line(reason, 300).replace("<", "&lt;").replace("](", "] (")
    return f" \u2014 {_NOTES[status]}: {line or 'no reason given'}"


def _decode(data: bytes, name: str) -> str:
    """Validate and decode a plan. Line ends are kept, so that it can be written back."""
    require_size(data, name, _LARGEST_PLAN)
    decode_document(data, name)
    return to_text(data)


def _parse(text: str, name: str, phases: bool) -> ParsedPlan:
    parsed = stories.read(text, name) if _is_json(name) else markdown.read(text, phases=phases)
    assign_ids(parsed.entries)
    return parsed


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json")


def _how_to_write(name: str) -> str:
    if _is_json(name):
        return "List them under `userStories`, each with a `title`."
    return "Write each as a checkbox: `- [ ] 1.1 Extract the parser`."
