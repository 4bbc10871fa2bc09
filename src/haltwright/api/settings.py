"""Config as nested tables: reading, layering and comparing them before they are validated."""

import tomllib
from collections.abc import Mapping
from typing import Any

from haltwright.model.errors import HaltwrightError

Table = dict[str, Any]
_KINDS = {"run", "pattern", "measure", "use"}


def parse_toml(text: str, origin: str) -> Table:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HaltwrightError(f"{origin} is not valid TOML: {error}") from None


def overlaid(lower: Table, upper: Table) -> Table:
    """`upper` on `lower`. A check or agent that says what it is replaces the one below whole."""
    merged = dict(lower)
    for key, value in upper.items():
        below = merged.get(key)
        mergeable = (
            isinstance(value, dict) and isinstance(below, dict) and not _KINDS & value.keys()
        )
        merged[key] = overlaid(merged[key], value) if mergeable else value
    return merged


def with_settings(table: Table, settings: Mapping[str, Any]) -> Table:
    """A copy with each dotted key set, or removed where its value is None."""
    table = dict(table)
    for dotted, value in settings.items():
        *parents, key = dotted.split(".")
        inner = table
        for parent in parents:
            if not isinstance(inner.get(parent, {}), dict):
                raise HaltwrightError(f"cannot set `{dotted}`: `{parent}` is not a table")
            inner[parent] = dict(inner.get(parent, {}))
            inner = inner[parent]
        if value is None:
            inner.pop(key, None)
        else:
            inner[key] = value
    return table


def flattened(table: Table, prefix: str = "") -> Table:
    flat: Table = {}
    for key, value in table.items():
        nested = isinstance(value, dict)
        flat |= flattened(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def differences(old: Table, new: Table) -> Table:
    """The dotted keys that differ, with their new values; None for one that is gone."""
    was, now = flattened(old), flattened(new)
    return {key: now.get(key) for key in sorted(was | now) if was.get(key) != now.get(key)}
