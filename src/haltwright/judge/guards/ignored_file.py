"""Objects to a new file that `.gitignore` hides. `git add` leaves it out, and linters skip it."""

from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.system.ignored_files import ignored_by


@guard(
    "ignored-file",
    "review",
    "Move it, or add a `!` line to .gitignore for it and for an ignored folder above it. If it is "
    "generated, build it in `setup` or in a check. If it is not needed, delete it.",
)
def ignored_file(change: Change) -> Iterator[Breach]:
    if not (added := [path for path, file in change.files.items() if not file.old]):
        return
    ignore_files = [path for path in change.head.entries if f"/{path}".endswith("/.gitignore")]
    hidden = ignored_by(change.repository, change.head, ignore_files, change.files)
    moved_from = {new: old for old, new in change.moves.files.items()} if hidden else {}
    for path in added:
        if path in hidden and moved_from.get(path) not in hidden:
            yield Breach("This file is new, and .gitignore hides it.", path)
