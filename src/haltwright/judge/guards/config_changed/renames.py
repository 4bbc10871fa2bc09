"""Applies a change's renames to the paths and modules that a config names."""

import posixpath
import re
from collections.abc import Iterable

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_config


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


def is_expected_config(change: Change, path: str) -> bool:
    """Whether `expect.config` names a file, or the one that it replaces under another suffix."""
    names = [path]
    if change.config.expect.config and path not in change.base.entries:
        stem = posixpath.splitext(path)[0]
        removed = (old for old, file in change.files.items() if not file.new)
        names += [old for old in removed if posixpath.splitext(old)[0] == stem]
    return any(expects_config(change.config, name) for name in names)


def is_deleted(change: Change, word: str) -> bool:
    """Whether a word names a file or folder that was deleted."""
    path = word.removeprefix("./").rstrip("/")
    deleted = _exists(change.files, path) and not _exists(change.head.entries, path)
    return deleted and apply_renames(change, word) == word


def _exists(paths: Iterable[str], name: str) -> bool:
    return any(f"{path}/".startswith(f"{name}/") for path in paths)
