"""A changed path is outside `[scope]` or the step's own list, or a link leaves the repository.

Why: a reviewer expects the change to stay where the goal said that it would.

Example: with `roots = ["shop/billing"]`, a step also edits `docs/conf.py`.

Passes: a file that `expect.config` names; a lock file whose manifest may change, and does. These
are put on record: one of the task's own `Files`, and a file that an import links to `scope.roots`.

To allow: add the path to `scope.allow`.
"""

import functools
import posixpath
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed.renames import is_expected_config
from haltwright.judge.rules import Breach, guard
from haltwright.source.imports import import_graph
from haltwright.source.imports.scope import scope
from haltwright.source.languages import all_languages
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_OUTSIDE = "This path is outside `[scope]`."
_MOST_LINKS = 40  # in one path, since links may form a loop


@guard("out-of-scope", "reject", "Undo that part; say that you are blocked if you need the file.")
def out_of_scope(change: Change) -> Iterator[Breach]:
    allowed, locks = _Scope(change), change.following_locks
    breaches = {path: _breach(change, allowed, path) for path in change.files}
    refused = {path for path, breach in breaches.items() if breach and not breach.expected}
    for path, breach in breaches.items():
        follows_manifest = not refused.issuperset(locks.get(path, ()))
        if breach and not (follows_manifest and change.head.link_target(path) is None):
            yield breach


def _breach(change: Change, allowed: "_Scope", path: str) -> Breach | None:
    declared, planned = change.permit.files, change.permit.planned
    real = resolve_links(change.head, path)
    if real != path and change.repository.from_top(real).startswith(("..", "/")):
        return Breach("This link leads out of the repository.", path)
    if declared is not None and not (matches(path, declared) and matches(real, declared)):
        return Breach("The step did not declare this path.", path)
    outside = [name for name in (path, real) if not allowed.contains(name)]
    if not outside:
        return None
    if real == path and allowed.is_linked_by_import(path):
        what = "Outside `[scope]`, and admitted since an import links it to a file inside."
        return Breach(what, path, expected=True)
    if all(matches(name, planned) for name in outside):
        # It keeps the refusal's id, so that the record also covers what a person adds to the plan.
        what = "Outside `[scope]`, and admitted since the plan lists it for this task."
        return Breach(what, path, subject=_OUTSIDE, expected=True)
    return Breach(_OUTSIDE, path)


class _Scope:
    """The paths that `[scope]` lets a change touch."""

    def __init__(self, change: Change) -> None:
        self._change, self._config = change, change.config.scope

    def contains(self, path: str) -> bool:
        patterns = (*self._config.allow, *self._config.roots)
        if not patterns or matches(path, patterns) or is_expected_config(self._change, path):
            return True
        return bool(self._config.roots) and path in self._files

    def is_linked_by_import(self, path: str) -> bool:
        """Whether a file in scope imports it, or an import linked the two before the change."""
        if not self._config.roots or matches(path, self._config.forbid):
            return False
        # A new import of its own does not count, or any file could bring itself into scope.
        if path in import_graph(self._change.head).imported(self._files):
            return True
        return import_graph(self._change.base).linked(path, self._files)

    @functools.cached_property
    def _files(self) -> set[str]:
        """The base's files that `scope.roots` covers, and the new files that belong with them."""
        change, roots = self._change, self._config.roots
        old = scope(change.base, roots)
        added = {path for path in change.files if path not in change.base.entries}
        if not added:
            return old
        graph, inside = import_graph(change.head), old | scope(change.head, roots)
        joining = {path for path in added if path in inside or graph.linked(path, old)}
        joining |= added & graph.imported(joining)
        markers = {language.files.package_marker for language in all_languages().values()} - {None}
        packages = {f"{posixpath.dirname(path)}/{marker}" for path in joining for marker in markers}
        return old | joining | (added & packages)


def resolve_links(tree: Tree, path: str) -> str:
    """Follow the symbolic links in a path, as `realpath` would in a checkout of the tree."""
    resolved: list[str] = []
    remaining, followed = path.split("/"), 0
    while remaining and followed < _MOST_LINKS:
        prefix = posixpath.normpath("/".join([*resolved, remaining.pop(0) or "."]))
        if target := tree.link_target(prefix):
            if target.startswith("/"):
                return target
            remaining = [*target.split("/"), *remaining]
            followed += 1
        else:
            resolved = prefix.split("/")
    return "/".join(resolved)
