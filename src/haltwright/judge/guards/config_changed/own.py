"""Haltwright's own rules: its config, the plan and the prompts."""

import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed.settings import Key, flat
from haltwright.judge.rules import Breach
from haltwright.model.config import FILE_NAME
from haltwright.source import documents
from haltwright.system.globs import matches

_FREE = ("name", "goal")
_MAY_GROW = (("until",), ("scope", "forbid"), ("drift", "api"), ("drift", "openapi"))
_MAY_SHRINK = ("expect", "flaky")
_BOX = re.compile(r"^(\s*(?:[-*+]|\d+[.)]|#+)\s+)\[.\]", re.MULTILINE)


def breaches(change: Change) -> Iterator[Breach]:
    config = change.config
    plan = posixpath.normpath(config.plan) if config.plan else None
    for path in change.files:
        if path == FILE_NAME:
            yield from _config(change)
        elif path == plan and _tasks(change.base.text(path)) != _tasks(change.head.text(path)):
            yield Breach("The plan was rewritten.", path)
        elif config.prompts and matches(path, [config.prompts]):
            yield Breach("A role's prompt changed.", path)


def _tasks(text: str) -> list[str]:
    """A plan's words. Its ticks are left out, since Haltwright makes them and trusts none."""
    return _BOX.sub(r"\1", text).split()


def _config(change: Change) -> Iterator[Breach]:
    old, new = (
        flat(table if (table := documents.toml(text)) is not None else {"unreadable": text})
        for text in (change.base.text(FILE_NAME), change.head.text(FILE_NAME))
    )
    if FILE_NAME not in change.base.entries:
        # What is committed for the first time may say what is in force already.
        old = {key: value for key, value in flat(change.config.as_written()).items() if key in new}
    checks = {key[:2] for key in old if key[0] == "checks"}
    for key in dict.fromkeys([*old, *new]):
        is_new_check = key[0] == "checks" and key[:2] not in checks
        if not (is_new_check or _is_as_strict(key, old.get(key, ()), new.get(key, ()))):
            yield Breach(f"`{'.'.join(key)}` changed.", FILE_NAME)


def _is_as_strict(key: Key, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    if key in _MAY_GROW:
        return f" {' '.join(old)} " in f" {' '.join(new)} " or not old
    if key[0] in _MAY_SHRINK or key[-1] in _MAY_SHRINK:
        return set(new) <= set(old)
    return old == new or key[0] in _FREE
