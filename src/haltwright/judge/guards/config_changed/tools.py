"""Compares the settings that each tool would read in each folder, before and after."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed.commands import CommandsRun, config_files
from haltwright.judge.guards.config_changed.comparison import Comparison
from haltwright.judge.guards.config_changed.files import PLACES, settings_in
from haltwright.judge.guards.config_changed.settings import Key, Settings
from haltwright.judge.guards.config_changed.strictness import Value, locates_code
from haltwright.judge.rules import Breach
from haltwright.model.text import one_line
from haltwright.system.tree import Tree

_TEST_DATA = re.compile(r"(^|/)(node_modules|(__)?fixtures(__)?|testdata|templates?)/")
# A config in a folder takes the place of the one above it, for the files below.
_NEAREST_WINS = ("ruff", "pytest", "clippy", "tsc", "pyright", "eslint")
_TSCONFIG = re.compile(r"(^|/)tsconfig[\w.-]*\.json$")


class _Changed(NamedTuple):
    """The file and settings that a tool reads in one folder, before and after."""

    folder: str
    tool: str
    old: tuple[str, Settings] | None
    new: tuple[str, Settings] | None

    @property
    def paths(self) -> list[str]:
        return [found[0] for found in (self.new, self.old) if found]


def loosened_settings(change: Change) -> Iterator[Breach]:
    run = CommandsRun(change.config, change.base)
    for changed in _changed_settings(change, run):
        folder, tool, old, new = changed
        origin = _old_folder(change, folder)
        is_new_package = bool(origin) and not _has_files(change.base, origin)
        path = next((path for path in changed.paths if path in change.files), changed.paths[0])
        before, after = old[1] if old else {}, new[1] if new else {}
        comparison = Comparison(change, _program(tool), folder, run.commands, before, after)
        for key in comparison.loosened_keys(is_first=old is None):
            was, now = _describe(before.get(key)), _describe(after.get(key))
            name = ".".join(key) or "list of configs"
            yield Breach(
                f"{tool}'s `{name}` went from {was} to {now}.",
                path,
                _line(change.head.text(path), key),
                subject=f"{tool} {name} {now}",
                action="review" if is_new_package or locates_code(key) else None,
            )


def changed_settings_files(change: Change) -> dict[str, set[str]]:
    """Each changed file in which settings differ, and the tools whose settings those are."""
    tools = defaultdict(set)
    for changed in _changed_settings(change, CommandsRun(change.config, change.base)):
        for path in change.files.keys() & changed.paths:
            tools[path].add(_program(changed.tool))
    return tools


def _changed_settings(change: Change, run: CommandsRun) -> Iterator[_Changed]:
    for folder, tool in sorted(_affected_tools(change, run)):
        if folder and not _has_files(change.head, folder):
            continue
        old = _effective_settings(change.base, _old_folder(change, folder), tool)
        new = _effective_settings(change.head, folder, tool)
        if old != new:
            yield _Changed(folder, tool, old, new)


def _program(tool: str) -> str:
    return "tsc" if _TSCONFIG.search(tool) else tool


def tools_configured_in(tree: Tree, path: str) -> list[str]:
    """The tools that take their settings from a file."""
    found = {tool: settings_in(tree, folder, tool) for folder, tool in _tools_reading(path)}
    return [tool for tool, read in found.items() if read and read[0] == path and read[1]]


def _affected_tools(change: Change, run: CommandsRun) -> set[tuple[str, str]]:
    """Each folder and tool whose settings may have changed.

    For a settings file of no known tool, the file's name stands for the tool.
    """
    found: set[tuple[str, str]] = set()
    named = config_files(run)
    for path in change.files:
        if _TEST_DATA.search(path):
            continue
        if readers := set(_tools_reading(path)):
            found |= readers
        elif path in named or (_TSCONFIG.search(path) and path in change.base.entries):
            found.add(posixpath.split(path))
    return found


def _tools_reading(path: str) -> Iterator[tuple[str, str]]:
    for tool, places in PLACES.items():
        for name in (place.partition("#")[0] for place in places):
            if f"/{path}".endswith(f"/{name}"):
                yield path.removesuffix(name).rstrip("/"), tool


def _effective_settings(tree: Tree, folder: str, tool: str) -> tuple[str, Settings] | None:
    found = settings_in(tree, folder, tool)
    if found and _program(tool) == "tsc":
        found = found[0], _with_extended_tsconfigs(tree, *found)
    # The repository may go on above the project's folder.
    parent = _parent(folder)
    if tool not in _NEAREST_WINS or not _has_files(tree, parent):
        return found
    if not found:
        return _effective_settings(tree, parent, tool)
    path, own = found
    above = _effective_settings(tree, parent, tool)
    key = ("extend",) if tool == "ruff" else ("extends",)
    if above and posixpath.normpath(posixpath.join(folder, *own.get(key, ()))) == above[0]:
        return path, above[1] | {name: value for name, value in own.items() if name != key}
    return found


def _with_extended_tsconfigs(tree: Tree, path: str, own: Settings, seen: Key = ()) -> Settings:
    """Put the settings of the project's own files in the place of their names in `extends`."""
    inherited: Settings = {}
    packages = []
    for name in own.get(("extends",), ()):
        target = posixpath.join(posixpath.dirname(path), f"{name.removesuffix('.json')}.json")
        found = settings_in(tree, *posixpath.split(posixpath.normpath(target)))
        if found and name.startswith(".") and found[0] not in seen:
            inherited |= _with_extended_tsconfigs(tree, *found, (*seen, path))
        else:
            packages.append(name)
    presets = (*inherited.get(("extends",), ()), *packages)
    settings = inherited | own | {("extends",): presets}
    return {key: value for key, value in settings.items() if value or key != ("extends",)}


def _parent(folder: str) -> str:
    parent = posixpath.normpath(posixpath.join(folder, ".."))
    return "" if parent == "." else parent


def _old_folder(change: Change, folder: str) -> str:
    """Where a folder was at the base."""
    if not folder or _has_files(change.base, folder):
        return folder
    for old, new in change.moves.files.items():
        if posixpath.dirname(new) == folder and not _has_files(change.head, posixpath.dirname(old)):
            return posixpath.dirname(old)
    return folder


def _has_files(tree: Tree, folder: str) -> bool:
    return not folder or any(path.startswith(f"{folder}/") for path in tree.entries)


def _describe(value: Value) -> str:
    return "unset" if value is None else f"`{one_line(' '.join(value), 80)}`"


def _line(text: str, key: Key) -> int:
    place = text.find(key[-1]) if key else -1
    return text.count("\n", 0, place) + 1 if place >= 0 else 0
