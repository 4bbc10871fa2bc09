"""Layers, edits and compares configs as nested tables, before they are validated."""

import copy
from collections.abc import Mapping
from typing import Any

from haltwright.model.errors import HaltwrightError
from haltwright.source.data_formats import Table

Key = tuple[str, ...]  # not dotted text, since a key may be a path
_DEFINING_KEYS = {"run", "pattern", "measure", "use"}


def overlay(lower: Table, upper: Table) -> Table:
    """Merges `upper` over `lower`. A check or agent that `upper` defines is replaced whole."""
    merged = dict(lower)
    for key, value in upper.items():
        below = merged.get(key)
        mergeable = (
            isinstance(value, dict)
            and isinstance(below, dict)
            and not _DEFINING_KEYS & value.keys()
        )
        merged[key] = overlay(merged[key], value) if mergeable else value
    return merged


def with_settings(table: Table, settings: Mapping[str, Any]) -> Table:
    """Returns a copy with each dotted key set."""
    return with_edits(
        table, {tuple(dotted.split(".")): value for dotted, value in settings.items()}
    )


def with_edits(table: Table, edits: Mapping[Key, Any]) -> Table:
    """Returns a copy with each key set, or removed where its value is None."""
    table = copy.deepcopy(table)
    for key, value in edits.items():
        _edit(table, key, value)
    return table


def _edit(table: Table, key: Key, value: Any) -> None:
    first, *rest = key
    if rest:
        if not isinstance(table.setdefault(first, {}), dict):
            raise HaltwrightError(f"cannot set `{'.'.join(key)}`: `{first}` is not a table")
        _edit(table[first], tuple(rest), value)
    elif value is not None:
        table[first] = value
    if value is None and not (rest and table[first]):
        table.pop(first, None)


def with_implied_protocol(table: Table) -> Table:
    """Returns the table with the protocol that its `mode` or `plan` implies, unless it has one."""
    if "protocol" in table or not table.keys() & {"mode", "plan"}:
        return table
    return table | {"protocol": "phases" if "mode" in table else "tasks"}


def flatten(table: Table, prefix: Key = ()) -> dict[Key, Any]:
    flat: dict[Key, Any] = {}
    for name, value in table.items():
        key = (*prefix, name)
        flat |= flatten(value, key) if isinstance(value, dict) else {key: value}
    return flat


def differences(old: Table, new: Table) -> dict[Key, Any]:
    """Returns the keys that differ, with their new values. Removed keys come first, as None."""
    was, now = flatten(old), flatten(new)
    gone = dict.fromkeys(sorted(was.keys() - now.keys()))
    return gone | {key: value for key, value in now.items() if was.get(key) != value}


def as_list(value: Any) -> list[Any]:
    """Returns the items of a key that takes one value or several."""
    return list(value) if isinstance(value, list | tuple) else [value]
