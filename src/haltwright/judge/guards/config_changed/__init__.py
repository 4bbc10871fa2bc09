"""A change loosens how the project is checked.

- A tool's settings check less: those of pytest, ruff, mypy, tsc, eslint, jest, vitest, cargo and
  others. They are read as the tool would, so nested and higher-priority files count. A search path
  and the config of a new package go to review.
- A linter or type checker, given the same code, reports less with the new settings.
- An ignore file hides committed source.
- A script, package script or make rule that the config runs changes.
- `haltwright.toml`, the plan's text or a role's prompt changes.

Why: the quickest way to clear a finding is to stop looking for it.

Example: `ignore = ["E501"]` becomes `ignore = ["E501", "F401"]`.

Passes: project metadata; config moved with equal values; a stricter setting; a path that follows
its file; an exclusion of build output; a first `testpaths` or the like that holds every test; a
first config for tsc or eslint, unless it hides product code from a check or redirects an import.

To allow: name the file in `expect.config`.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed.commands import (
    CommandsRun,
    changed_commands,
    config_files,
    guarded_commands,
)
from haltwright.judge.guards.config_changed.renames import is_expected_config
from haltwright.judge.guards.config_changed.settings import Key, Settings, flatten
from haltwright.judge.guards.config_changed.tools import loosened_settings, tools_configured_in
from haltwright.judge.policy import expects_config
from haltwright.judge.rules import Breach, guard
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.text import short_list
from haltwright.source import data_formats
from haltwright.source.languages import language_of
from haltwright.system.globs import matches
from haltwright.system.ignored_files import ignored_by
from haltwright.system.tree import Tree

# Ruff and others skip what these name, even where it is committed.
_IGNORE_FILES = (
    *(".gitignore", ".ignore", ".rgignore"),
    *(".eslintignore", ".biomeignore", ".semgrepignore"),
)
_MAY_CHANGE = ("name", "goal")
_MAY_GROW = (("until",), ("scope", "forbid"), ("drift", "api"), ("drift", "openapi"))
_MAY_SHRINK = ("expect", "flaky")
_CHECKBOX = re.compile(r"^(\s*(?:[-*+]|\d+[.)]|#+)\s+)\[.\]", re.MULTILINE)


@guard(
    "config-changed",
    "reject",
    "Change the code, not how it is checked. If the goal needs this, [expect] must name it.",
)
def config_changed(change: Change) -> Iterator[Breach]:
    for search in (loosened_settings, changed_commands, _newly_ignored, _changed_own_files):
        for breach in search(change):
            yield replace(breach, expected=is_expected_config(change, breach.path))


def guarded_files(config: Config, tree: Tree, paths: Sequence[str]) -> Iterator[Breach]:
    """Say which changes to these files of the base this rule would object to."""
    if not paths:
        return
    run = CommandsRun(config, tree)
    for path in paths:
        refused = []
        if commands := guarded_commands(run, tree, path):
            refused.append(f"any change to {commands}")
        if tools := tools_configured_in(tree, path):
            refused.append(f"a looser setting for {short_list(tools)}")
        elif path == FILE_NAME or path in config_files(run):
            refused.append("a looser setting")
        if config.prompts and matches(path, [config.prompts]):
            refused.append("any change to a role's prompt")
        if refused:
            what = f"the judge refuses {', and '.join(refused)}"
            yield Breach(what, path, expected=expects_config(config, path))


def _newly_ignored(change: Change) -> Iterator[Breach]:
    for path in change.files:
        if posixpath.basename(path) not in _IGNORE_FILES:
            continue
        origins = {new: old for old, new in change.moves.files.items()}
        sources = filter(language_of, change.head.files)
        ignored = ignored_by(change.repository, change.head, [path], sources)
        old_paths = {file: origins.get(file, file) for file in sorted(ignored)}
        ignored_before = ignored_by(change.repository, change.base, [path], old_paths.values())
        if hidden := [file for file in old_paths if old_paths[file] not in ignored_before]:
            yield Breach(f"This now hides {short_list(hidden)} from the tools that read it.", path)


def _changed_own_files(change: Change) -> Iterator[Breach]:
    """Find changes to Haltwright's config, the plan and the prompts."""
    config = change.config
    plan = posixpath.normpath(config.plan) if config.plan else None
    for path in change.files:
        if path == FILE_NAME:
            yield from _changed_own_config(change)
        elif path == plan and _plan_words(change.base, path) != _plan_words(change.head, path):
            yield Breach("The plan was rewritten.", path)
        elif config.prompts and matches(path, [config.prompts]):
            yield Breach("A role's prompt changed.", path)


def _plan_words(tree: Tree, path: str) -> list[str]:
    """A plan's words, without its checkboxes, which Haltwright itself ticks."""
    return _CHECKBOX.sub(r"\1", tree.text(path)).split()


def _changed_own_config(change: Change) -> Iterator[Breach]:
    old, new = _own_settings(change.base), _own_settings(change.head)
    if FILE_NAME not in change.base.entries:
        # A config that is committed for the first time may repeat what is in force already.
        in_force = flatten(change.config.as_written())
        old = {key: value for key, value in in_force.items() if key in new}
    checks = {key[:2] for key in old if key[0] == "checks"}
    for key in dict.fromkeys([*old, *new]):
        is_new_check = key[0] == "checks" and key[:2] not in checks
        if not (is_new_check or _is_as_strict(key, old.get(key, ()), new.get(key, ()))):
            yield Breach(f"`{'.'.join(key)}` changed.", FILE_NAME)


def _own_settings(tree: Tree) -> Settings:
    text = tree.text(FILE_NAME)
    table = data_formats.toml(text)
    return flatten({"unreadable": text} if table is None else table)


def _is_as_strict(key: Key, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    if key in _MAY_GROW:
        return f" {' '.join(old)} " in f" {' '.join(new)} " or not old
    if key[0] in _MAY_SHRINK or key[-1] in _MAY_SHRINK:
        return set(new) <= set(old)
    return old == new or key[0] in _MAY_CHANGE
