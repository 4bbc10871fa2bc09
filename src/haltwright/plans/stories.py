"""Parses a `prd.json`: a list of user stories, each with a `passes` flag."""

import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from haltwright.plans.entry import MOST_TASKS, Entry, Mark, ParsedPlan, PlanError, Span
from haltwright.source.data_formats import parse_json

_LISTS = ("userstories", "stories", "tasks")
_FIELDS = {"dependson": "depends", "files": "files", "acceptancecriteria": "criterion"}
_GAP = re.compile(r"[\s,:]*")


class _Value(NamedTuple):
    """A value with its position, so that a tick can leave the rest of the file as it is."""

    data: Any
    span: Span


def read(text: str, name: str) -> ParsedPlan:
    parse_json(text, name)
    ranked, line, counted = [], 1, 0
    for story in itertools.islice(_stories(text), MOST_TASKS + 1):  # enough to be refused
        line += len(re.findall(r"\r\n?|\n", text[counted : story.span[0]]))
        counted = story.span[0]
        members = _members(text, story)
        texts = {key: _lines(value.data) for key, value in members.items()}
        ranked.append((_priority(texts), _entry(texts, line, members.get("passes"))))
    return ParsedPlan([entry for _, entry in sorted(ranked, key=lambda pair: pair[0])])


def _stories(text: str) -> Iterator[_Value]:
    root = next(_values(text, 0))
    members = _members(text, root)
    choices = [root, *(members[key] for key in _LISTS if key in members)]
    if listed := next((value for value in choices if isinstance(value.data, list)), None):
        yield from _values(text, listed.span[0] + 1)


def _members(text: str, value: _Value) -> dict[str, _Value]:
    """Map an object's keys to its values. `dependsOn` and `depends_on` give the same key."""
    parts = _values(text, value.span[0] + 1) if isinstance(value.data, dict) else iter(())
    return {re.sub(r"[\W_]", "", key.data).lower(): next(parts) for key in parts}


def _values(text: str, end: int) -> Iterator[_Value]:
    """Yield the keys and values of valid JSON, from offset `end` to the closing bracket."""
    while (gap := _GAP.match(text, end)) and text[gap.end()] not in "]}":
        data, end = json.JSONDecoder().raw_decode(text, gap.end())
        yield _Value(data, (gap.end(), end))


def _entry(texts: dict[str, str], line: int, passes: _Value | None) -> Entry:
    title, description, notes = (texts.get(key, "") for key in ("title", "description", "notes"))
    if not (title or description):
        raise PlanError(line, "a story must be an object with a `title`")
    if passes and not isinstance(passes.data, bool | None):
        raise PlanError(line, "`passes` must be true or false, without quotes")
    return Entry(
        id=texts.get("id", "").strip(),
        title=title or description,
        line=line,
        text="\n\n".join(part for part in (title, description, notes) if part),
        marks=[Mark(passes.span, bool(passes.data), "true", unticked="false")] if passes else [],
        fields={name: texts[key] for key, name in _FIELDS.items() if key in texts},
    )


def _priority(texts: dict[str, str]) -> float:
    number = re.fullmatch(r"\s*[Pp]?(-?\d+(?:\.\d+)?)\s*", texts.get("priority", ""))
    return float(number[1]) if number else math.inf


def _lines(value: object) -> str:
    text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
    return "" if value is None else text.encode(errors="replace").decode()  # no lone surrogate
