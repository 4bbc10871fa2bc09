"""Ignore files. Ruff and others skip what git ignores, even where it is committed."""

import posixpath
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach
from haltwright.model.text import some
from haltwright.source.languages import language_of
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_NAMES = (".gitignore", ".ignore", ".eslintignore", ".biomeignore", ".semgrepignore", ".rgignore")


def breaches(change: Change) -> Iterator[Breach]:
    for path in (path for path in change.files if posixpath.basename(path) in _NAMES):
        old, new = patterns_in(change.base, path), patterns_in(change.head, path)
        origins = {now: was for was, now in change.moves.files.items()}
        hidden = [
            file
            for file in change.head.files
            if language_of(file)
            and is_ignored(file, new)
            and not is_ignored(origins.get(file, file), old)
        ]
        if hidden:
            yield Breach(f"This now hides {some(hidden)} from the tools that read it.", path)


def patterns_in(tree: Tree, path: str) -> list[tuple[bool, list[str]]]:
    """Each line as whether it ignores, and globs from the project's folder."""
    folder = "" if path.startswith("../") else posixpath.dirname(path)
    found = []
    for line in map(str.strip, tree.text(path).splitlines()):
        pattern = line.removeprefix("!").rstrip("/")
        if pattern and not line.startswith("#"):
            glob = posixpath.join(
                folder, pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"
            )
            found.append((not line.startswith("!"), [glob, f"{glob}/**"]))
    return found


def is_ignored(path: str, patterns: list[tuple[bool, list[str]]]) -> bool:
    return next((ignores for ignores, globs in reversed(patterns) if matches(path, globs)), False)
