"""One step changes more files than `scope.max_files`, or more lines than `scope.max_lines`.

Lines are those added plus those removed. A rename is one file and no lines. A lock file that
changes along with its manifest does not count.

Why: a small step is easy to review, and to undo.

Example: with `max_files = 10`, a step edits 40 files.

To allow: raise the cap in `[scope]`.
"""

from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard


@guard("too-large", "review", "Make the change in smaller steps.")
def too_large(change: Change) -> Iterator[Breach]:
    scope, permit = change.config.scope, change.permit
    most = permit.max_files or scope.max_files
    if most and (files := _count_changed_files(change)) > most:
        yield Breach(f"The change touches {files} files; `max_files` is {most}.", subject="files")
    most = permit.max_lines or scope.max_lines
    if most and (lines := count_changed_lines(change)) > most:
        yield Breach(f"The change alters {lines} lines; `max_lines` is {most}.", subject="lines")


def _count_changed_files(change: Change) -> int:
    counted = change.files.keys() - change.following_locks.keys()
    return len(counted) - len(counted & change.moves.files.keys())


def count_changed_lines(change: Change) -> int:
    repository = change.repository
    locks = [
        f":(top,literal,exclude){repository.from_top(path)}" for path in change.following_locks
    ]
    # `--numstat` would skip the files that `.gitattributes` calls binary.
    patch = repository.diff(change.base.commit, change.head.commit, "--text", "-U0", paths=locks)
    count, in_hunk = 0, False
    for line in patch.split("\n"):
        if line.startswith(("@@", "diff ")):
            in_hunk = line.startswith("@@")
        elif in_hunk and line.startswith(("+", "-")):
            count += 1
    return count
