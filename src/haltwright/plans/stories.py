"""A `prd.json`: user stories, each of which `passes` or does not."""

import json
import re
from collections.abc import Iterator
from typing import Any

from haltwright.plans.entry import Entry, Flaw, Mark, Reading

_LIST = re.compile(r'(?<!\\)"(?:userStories|stories|tasks)"\s*:\s*\[|\A\ufeff?\s*\[')
_PASSES = re.compile(r'(?<!\\)"passes"\s*:\s*(true|false|null)')
_GAP = re.compile(r"[\s,]*")


def read(text: str) -> Reading:
    try:
        json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise Flaw(error.lineno, f"this is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise Flaw(1, "this JSON is nested too deeply") from None
    ranked = []
    for story, start, end in _stories(text):
        line = text.count("\n", 0, start) + 1
        if not isinstance(story, dict) or not (story.get("title") or story.get("description")):
            raise Flaw(line, "a story must be an object with a `title`")
        passes = _PASSES.search(text, start, end)
        marks = [Mark(passes.span(1), story.get("passes") is True, "true")] if passes else []
        priority = story.get("priority")
        rank = priority if isinstance(priority, int | float) else float("inf")
        ranked.append((rank, _entry(story, line, marks)))
    return Reading([entry for _, entry in sorted(ranked, key=lambda pair: pair[0])])


def _stories(text: str) -> Iterator[tuple[Any, int, int]]:
    """Each element of the list, with its place, so that a tick can leave the rest as it is."""
    opening = _LIST.search(text)
    end = opening.end() if opening else 0
    while opening and (gap := _GAP.match(text, end)) and text[gap.end()] != "]":
        story, end = json.JSONDecoder().raw_decode(text, gap.end())
        yield story, gap.end(), end


def _entry(story: dict[str, Any], line: int, marks: list[Mark]) -> Entry:
    keys = {"dependsOn": "depends", "files": "files", "acceptanceCriteria": "criterion"}
    said = [_lines(story.get(key)) for key in ("title", "description", "notes")]
    return Entry(
        id=_lines(story.get("id")),
        title=said[0] or said[1],
        line=line,
        text="\n\n".join(filter(None, said)),
        marks=marks,
        fields={name: _lines(story[key]) for key, name in keys.items() if key in story},
    )


def _lines(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return "" if value is None else str(value)
