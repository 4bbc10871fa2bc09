"""A path in `scope.forbid` changes.

That includes a change through a symbolic link, by a rename, or under a name in another case.

Why: `scope.forbid` lists what must never change, whatever else allows it.

Example: with `forbid = ["migrations"]`, `migrations/0001_initial.py` is reformatted.

To allow: narrow the pattern in `scope.forbid`, or set `[rules.forbidden-path]` for the one path.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from haltwright.judge.change import Change
from haltwright.judge.guards.out_of_scope import resolve_links
from haltwright.judge.rules import Breach, guard
from haltwright.system.globs import matches
from haltwright.system.tree import SYMLINK_MODE, Tree


@guard("forbidden-path", "reject", "Leave it as it was; say that you are blocked if you need it.")
def forbidden_path(change: Change) -> Iterator[Breach]:
    return forbidden_among(change.files, change.config.scope.forbid, change.base, change.head)


def forbidden_among(
    paths: Iterable[str], forbid: Sequence[str], base: Tree, head: Tree
) -> Iterator[Breach]:
    if not forbid:
        return
    folded = [_fold(pattern) for pattern in forbid]
    links = [path for path, entry in base.entries.items() if entry.mode == SYMLINK_MODE]
    targets = {link: resolve_links(base, link) for link in links}
    for path in paths:
        names = [path]
        for link, target in targets.items():
            if f"{path}/".startswith(f"{target}/"):
                names.append(link + path.removeprefix(target))
        real_path = resolve_links(head, path)
        if real_path != path:
            names += [real_path, f"{real_path}/_"]  # a link to a folder reaches any file in it
        if any(matches(name, forbid) or matches(_fold(name), folded) for name in names):
            yield Breach("`scope.forbid` names this path.", path)


def _fold(name: str) -> str:
    """One spelling for the names that some file systems treat as the same."""
    return unicodedata.normalize("NFC", name).casefold()
