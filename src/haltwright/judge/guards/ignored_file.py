"""Objects to a new file that `.gitignore` hides. `git add` leaves it out, and linters skip it."""

import functools
import posixpath
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.frozen.ignores import is_ignored, patterns_in
from haltwright.judge.rules import Breach, guard
from haltwright.source.imports.base import folders_above


@guard(
    "ignored-file",
    "review",
    "Move it, or add a `!` line to .gitignore for it and for an ignored folder above it. If it is "
    "generated, build it in `setup` or in a check. If it is not needed, delete it.",
)
def ignored_file(change: Change) -> Iterator[Breach]:
    @functools.cache
    def patterns(folder: str) -> list[tuple[bool, list[str]]]:
        above = sorted(folders_above(posixpath.join(folder, ".gitignore")), key=len)
        files = [posixpath.join(parent, ".gitignore") for parent in above]
        return [pattern for file in files for pattern in patterns_in(change.head, file)]

    def is_hidden(path: str) -> bool:
        return is_ignored(path, patterns(posixpath.dirname(path)))

    for path, file in change.files.items():
        if not file.old and is_hidden(path):
            was_hidden = (origin := change.old_path(path)) != path and is_hidden(origin)
            if not was_hidden:
                yield Breach("This file is new, and .gitignore hides it.", path)
