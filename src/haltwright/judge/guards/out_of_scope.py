"""Where a change may reach, and how large it may be."""

import functools
import os
import posixpath
import unicodedata
from collections.abc import Iterable, Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.imports import import_graph, scope
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_SYMLINK = "120000"
_MOST_LINKS = 40


@guard("forbidden-path", "reject", "Leave it as it was; say that you are blocked if you need it.")
def forbidden_path(change: Change) -> Iterator[Breach]:
    if not (forbid := change.config.scope.forbid):
        return
    # Some file systems take names that differ in case or in Unicode form for one name.
    folded = [_folded(pattern) for pattern in forbid]
    links = {path: _real_path(change, change.base, path) for path in _links(change.base)}
    for path in change.files:
        aliases = [
            link + path.removeprefix(target)
            for link, target in links.items()
            if f"{path}/".startswith(f"{target}/")
        ]
        real = _real_path(change, change.head, path)
        names = [path, *aliases, *([real, f"{real}/_"] if real != path else [])]
        if any(matches(name, forbid) or matches(_folded(name), folded) for name in names):
            yield Breach("`scope.forbid` names this path.", path)


@guard("out-of-scope", "reject", "Undo that part; say that you are blocked if you need the file.")
def out_of_scope(change: Change) -> Iterator[Breach]:
    limits, own = change.config.scope, change.permit.files
    reach = _Reach(change)
    for path in change.files:
        real = _real_path(change, change.head, path)
        if real != path and change.repository.from_top(real).startswith(("..", "/")):
            yield Breach("This link leads out of the repository.", path)
        elif own is not None and not all(matches(it, own) for it in (path, real)):
            yield Breach("The step did not declare this path.", path)
        elif (limits.roots or limits.allow) and not all(map(reach.holds, (path, real))):
            if real == path and reach.admits(path):
                what = "Outside `[scope]`, and admitted since an import links it to a file inside."
                yield Breach(what, path, expected=True)
            else:
                yield Breach("This path is outside `[scope]`.", path)


class _Reach:
    def __init__(self, change: Change) -> None:
        self._change, self._limits = change, change.config.scope

    def holds(self, path: str) -> bool:
        if matches(path, (*self._limits.allow, *self._limits.roots)):
            return True
        return bool(self._limits.roots) and path in self._grown

    def admits(self, path: str) -> bool:
        """An old file cannot let itself in by gaining an import: one inside must reach for it."""
        change = self._change
        if not self._limits.roots or matches(path, self._limits.forbid):
            return False
        needed = import_graph(change.head).imported(self._grown)
        return path in needed or import_graph(change.base).linked(path, self._grown)

    @functools.cached_property
    def _grown(self) -> set[str]:
        change, roots = self._change, self._limits.roots
        old = scope(change.base, roots)
        if all(path in change.base.entries for path in change.files):
            return old
        graph, inside = import_graph(change.head), old | scope(change.head, roots)
        new = {path for path in change.files if path not in change.base.entries}
        joining = {path for path in new if path in inside or graph.linked(path, old)}
        joining |= new & graph.imported(joining)
        packages = {f"{posixpath.dirname(path)}/__init__.py" for path in joining}
        return old | joining | (new & packages)


@guard("too-large", "review", "Make the change in smaller steps.")
def too_large(change: Change) -> Iterator[Breach]:
    limits, permit = change.config.scope, change.permit
    most = permit.max_files or limits.max_files
    if most and (files := len(change.files) - len(change.moves.files)) > most:
        yield Breach(f"The change touches {files} files; `max_files` is {most}.", subject="files")
    most = permit.max_lines or limits.max_lines
    if most and (lines := _changed_lines(change)) > most:
        yield Breach(f"The change alters {lines} lines; `max_lines` is {most}.", subject="lines")


def _changed_lines(change: Change) -> int:
    """Counted from the patch, since `--numstat` skips what `.gitattributes` calls binary."""
    patch = change.repository.diff(change.base.commit, change.head.commit, "--text", "-U0")
    count, in_hunk = 0, False
    for line in patch.split("\n"):
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff "))
        count += in_hunk and line.startswith(("+", "-"))
    return count


def is_named(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern picks a file by its name or its kind, and not just by its folder."""
    name = posixpath.basename(path)
    lasts = ((it, posixpath.basename(it)) for it in patterns)
    return any(
        last.strip("*.") and matches(name, [last]) and matches(path, [it]) for it, last in lasts
    )


def _links(tree: Tree) -> list[str]:
    return [path for path, entry in tree.entries.items() if entry.mode == _SYMLINK]


def _real_path(change: Change, tree: Tree, path: str) -> str:
    """Where a path leads once the links in it are followed."""
    done: list[str] = []
    ahead, followed = path.split("/"), 0
    while ahead and followed < _MOST_LINKS:
        step = posixpath.normpath("/".join([*done, ahead.pop(0) or "."]))
        entry = tree.entries.get(step)
        if entry and entry.mode == _SYMLINK:
            target = os.fsdecode(change.repository.blob(entry.blob))
            if target.startswith("/"):
                return target
            ahead, followed = [*target.split("/"), *ahead], followed + 1
        else:
            done = step.split("/")
    return "/".join(done)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
