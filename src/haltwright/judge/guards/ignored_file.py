"""`.gitignore` hides a new file, or the change needs a file that git ignores.

[Checks](checks.md#what-a-worktree-lacks) says when a change is taken to need one.

Why: `git add` leaves such a file out and linters skip it, so the code works only in this checkout.

Example: code moves to `shop/lib/money.py`, and `.gitignore` lists `lib/`.

Passes: an ignored file that moves; what `setup` or a check builds.

To allow: add a `!` line for it to `.gitignore`, or set `[rules.ignored-file]` by path.
"""

import posixpath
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
    added = [path for path, file in change.files.items() if not file.old]
    if not added:
        return
    gitignores = [path for path in change.head.entries if posixpath.basename(path) == ".gitignore"]
    hidden = ignored_by(change.repository, change.head, gitignores, change.files)
    moved_from = {new: old for old, new in change.moves.files.items()} if hidden else {}
    for path in added:
        if path in hidden and moved_from.get(path) not in hidden:
            yield Breach("This file is new, and .gitignore hides it.", path)
