"""Applies a change's renames to the paths and modules that a config names."""

import posixpath
import re
from collections.abc import Iterable

from haltwright.judge.change import Change


def apply_renames(change: Change, text: str) -> str:
    """Give each renamed file, folder and module in the text its new name."""
    moves = change.moves
    renames = moves.files | moves.modules
    for old, new in moves.files.items():
        while posixpath.basename(old) == posixpath.basename(new) and "/" in old and "/" in new:
            old, new = posixpath.dirname(old), posixpath.dirname(new)
            if not _exists(change.head.entries, old):
                renames[old] = new
    if not renames:
        return text
    names = "|".join(map(re.escape, sorted(renames, key=len, reverse=True)))
    return re.sub(
        rf"(?<![\w-])(?<!\w[/.])({names})(?![\w-])", lambda found: renames[found[0]], text
    )


def is_deleted(change: Change, word: str) -> bool:
    """Whether a word names a file or folder that was deleted."""
    path = word.removeprefix("./").rstrip("/")
    deleted = _exists(change.files, path) and not _exists(change.head.entries, path)
    return deleted and apply_renames(change, word) == word


def _exists(paths: Iterable[str], name: str) -> bool:
    return any(f"{path}/".startswith(f"{name}/") for path in paths)
