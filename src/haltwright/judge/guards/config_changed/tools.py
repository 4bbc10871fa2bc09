"""Compares what each tool would read in each folder, before and after."""

import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed.commands import config_files
from haltwright.judge.guards.config_changed.files import PLACES, settings_in
from haltwright.judge.guards.config_changed.renames import follow, is_gone
from haltwright.judge.guards.config_changed.settings import Key, Settings
from haltwright.judge.guards.config_changed.strictness import Value, is_as_strict, locates_code
from haltwright.judge.rules import Breach
from haltwright.model.text import one_line
from haltwright.source.testcode.discovery import is_usual_file
from haltwright.system.tree import Tree

_DATA = re.compile(r"(^|/)(node_modules|(__)?fixtures(__)?|testdata|templates?)/")
# A config in a folder takes the place of the one above it, for the files below.
_NEAREST_WINS = ("ruff", "pytest", "clippy", "tsc", "pyright", "eslint")
_PART_OF_STRICT = re.compile(
    r"strict|noImplicit(Any|This)|disallow_(un|inc)|check_un|warn_(re|unused)"
)


def breaches(change: Change) -> Iterator[Breach]:
    for folder, tool in sorted(_touched(change)):
        if folder and not _has_files(change.head, folder):
            continue
        origin = _origin(change, folder)
        old, new = _read(change.base, origin, tool), _read(change.head, folder, tool)
        if old == new:
            continue
        is_new_package = bool(origin) and not _has_files(change.base, origin)
        paths = [found[0] for found in (new, old) if found]
        path = next((path for path in paths if path in change.files), paths[0])
        before, after = old[1] if old else {}, new[1] if new else {}
        for key in _loosened(change, before, after):
            was, now = _shown(before.get(key)), _shown(after.get(key))
            name = ".".join(key) or "list of configs"
            yield Breach(
                f"{tool}'s `{name}` went from {was} to {now}.",
                path,
                _line(change.head.text(path), key),
                subject=f"{tool} {name} {now}",
                action="review" if is_new_package or locates_code(key) else None,
            )


def _loosened(change: Change, old: Settings, new: Settings) -> Iterator[Key]:
    """The keys that check less than they did. A path may follow its file, and go with it."""
    followed = {
        tuple(follow(change, part) for part in key): tuple(
            follow(change, word) for word in value if not is_gone(change, word)
        )
        for key, value in old.items()
    }
    all_strict = new.get(("strict",)) == ("true",)
    for key in dict.fromkeys([*followed, *new]):
        if all_strict and key not in new and _PART_OF_STRICT.match("".join(key)):
            continue
        if key == ("testpaths",) and key not in old and _holds_every_test(change.head, new[key]):
            continue
        versions = [settings.get(key) for settings in (old, followed) if key in settings]
        if not any(is_as_strict(key, was, new.get(key)) for was in versions or [None]):
            yield key


def _holds_every_test(tree: Tree, folders: tuple[str, ...]) -> bool:
    tests = (path for path in tree.files if path.endswith(".py") and is_usual_file(path))
    return all(path.startswith(tuple(f"{it.rstrip('/')}/" for it in folders)) for path in tests)


def _touched(change: Change) -> set[tuple[str, str]]:
    """Each folder and tool whose settings may have changed. An odd file is a tool of its own."""
    found = set()
    named = config_files(change)
    for path in (path for path in change.files if not _DATA.search(path)):
        known = {
            (path.removesuffix(name).rstrip("/"), tool)
            for tool, places in PLACES.items()
            for name in (place.partition("#")[0] for place in places)
            if f"/{path}".endswith(f"/{name}")
        }
        shared = re.search(r"(^|/)tsconfig[\w.-]*\.json$", path) and path in change.base.entries
        found |= known or ({posixpath.split(path)} if shared or path in named else set())
    return found


def _read(tree: Tree, folder: str, tool: str) -> tuple[str, Settings] | None:
    found = settings_in(tree, folder, tool)
    parent = posixpath.dirname(folder)
    if not folder or folder.startswith("..") or tool not in _NEAREST_WINS:
        return found
    if not found:
        return _read(tree, parent, tool)
    path, own = found
    above = _read(tree, parent, tool)
    key = ("extend",) if tool == "ruff" else ("extends",)
    if above and posixpath.normpath(posixpath.join(folder, *own.get(key, ()))) == above[0]:
        return path, above[1] | {name: value for name, value in own.items() if name != key}
    return found


def _origin(change: Change, folder: str) -> str:
    """Where a folder was at the base."""
    if not folder or _has_files(change.base, folder):
        return folder
    renames = (
        (posixpath.dirname(old), posixpath.dirname(new)) for old, new in change.moves.files.items()
    )
    return next(
        (old for old, new in renames if new == folder and not _has_files(change.head, old)), folder
    )


def _has_files(tree: Tree, folder: str) -> bool:
    return not folder or any(path.startswith(f"{folder}/") for path in tree.entries)


def _shown(value: Value) -> str:
    return "unset" if value is None else f"`{one_line(' '.join(value), 80)}`"


def _line(text: str, key: Key) -> int:
    place = text.find(key[-1]) if key else -1
    return text.count("\n", 0, place) + 1 if place >= 0 else 0
