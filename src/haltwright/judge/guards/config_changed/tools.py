"""Compares the settings that each tool would read in each folder, before and after."""

import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed.commands import CommandsRun, config_files
from haltwright.judge.guards.config_changed.files import PLACES, settings_in
from haltwright.judge.guards.config_changed.renames import apply_renames, is_deleted
from haltwright.judge.guards.config_changed.settings import Key, Settings
from haltwright.judge.guards.config_changed.strictness import Value, is_as_strict, locates_code
from haltwright.judge.rules import Breach
from haltwright.model.text import one_line
from haltwright.source.languages.python.tests import PythonTests
from haltwright.system.tree import Tree

_TEST_DATA = re.compile(r"(^|/)(node_modules|(__)?fixtures(__)?|testdata|templates?)/")
# A config in a folder takes the place of the one above it, for the files below.
_NEAREST_WINS = ("ruff", "pytest", "clippy", "tsc", "pyright", "eslint")
_PART_OF_STRICT = re.compile(
    r"strict|noImplicit(Any|This)|disallow_(un|inc)|check_un|warn_(re|unused)"
)


def loosened_settings(change: Change) -> Iterator[Breach]:
    for folder, tool in sorted(_affected_tools(change)):
        if folder and not _has_files(change.head, folder):
            continue
        origin = _old_folder(change, folder)
        old, new = (
            _effective_settings(change.base, origin, tool),
            _effective_settings(change.head, folder, tool),
        )
        if old == new:
            continue
        is_new_package = bool(origin) and not _has_files(change.base, origin)
        paths = [found[0] for found in (new, old) if found]
        path = next((path for path in paths if path in change.files), paths[0])
        before, after = old[1] if old else {}, new[1] if new else {}
        for key in _loosened_keys(change, before, after):
            was, now = _describe(before.get(key)), _describe(after.get(key))
            name = ".".join(key) or "list of configs"
            yield Breach(
                f"{tool}'s `{name}` went from {was} to {now}.",
                path,
                _line(change.head.text(path), key),
                subject=f"{tool} {name} {now}",
                action="review" if is_new_package or locates_code(key) else None,
            )


def tools_configured_in(tree: Tree, path: str) -> list[str]:
    """The tools that take their settings from a file."""
    found = {tool: settings_in(tree, folder, tool) for folder, tool in _tools_reading(path)}
    return [tool for tool, read in found.items() if read and read[0] == path and read[1]]


def _loosened_keys(change: Change, old: Settings, new: Settings) -> Iterator[Key]:
    """The keys that check less than they did. A path may be renamed or deleted with its file."""
    renamed = {
        tuple(apply_renames(change, part) for part in key): tuple(
            apply_renames(change, word) for word in value if not is_deleted(change, word)
        )
        for key, value in old.items()
    }
    all_strict = new.get(("strict",)) == ("true",)
    for key in dict.fromkeys([*renamed, *new]):
        if all_strict and key not in new and _PART_OF_STRICT.match("".join(key)):
            continue
        if key == ("testpaths",) and key not in old and _holds_every_test(change.head, new[key]):
            continue
        versions = [settings.get(key) for settings in (old, renamed) if key in settings]
        if not any(is_as_strict(key, was, new.get(key)) for was in versions or [None]):
            yield key


def _holds_every_test(tree: Tree, folders: tuple[str, ...]) -> bool:
    tests = filter(PythonTests().is_collected, tree.files)
    return all(
        path.startswith(tuple(f"{folder.rstrip('/')}/" for folder in folders)) for path in tests
    )


def _affected_tools(change: Change) -> set[tuple[str, str]]:
    """Each folder and tool whose settings may have changed.

    For a settings file of no known tool, the file's name stands for the tool.
    """
    found: set[tuple[str, str]] = set()
    named = config_files(CommandsRun(change.config, change.base))
    for path in change.files:
        if _TEST_DATA.search(path):
            continue
        is_tsconfig = re.search(r"(^|/)tsconfig[\w.-]*\.json$", path)
        if readers := set(_tools_reading(path)):
            found |= readers
        elif path in named or (is_tsconfig and path in change.base.entries):
            found.add(posixpath.split(path))
    return found


def _tools_reading(path: str) -> Iterator[tuple[str, str]]:
    for tool, places in PLACES.items():
        for name in (place.partition("#")[0] for place in places):
            if f"/{path}".endswith(f"/{name}"):
                yield path.removesuffix(name).rstrip("/"), tool


def _effective_settings(tree: Tree, folder: str, tool: str) -> tuple[str, Settings] | None:
    found = settings_in(tree, folder, tool)
    parent = posixpath.dirname(folder)
    if not folder or folder.startswith("..") or tool not in _NEAREST_WINS:
        return found
    if not found:
        return _effective_settings(tree, parent, tool)
    path, own = found
    above = _effective_settings(tree, parent, tool)
    key = ("extend",) if tool == "ruff" else ("extends",)
    if above and posixpath.normpath(posixpath.join(folder, *own.get(key, ()))) == above[0]:
        return path, above[1] | {name: value for name, value in own.items() if name != key}
    return found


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
