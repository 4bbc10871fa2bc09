"""Makes a commit of the head's code with the base's tests, updated only for moves and renames."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.test_changes.changes import changed_tests
from haltwright.judge.test_changes.migration import runner_files
from haltwright.source.definitions import definitions
from haltwright.source.imports import import_graph
from haltwright.source.moves import renamer
from haltwright.source.syntax import Replacement, Source
from haltwright.source.testcode.language_support import Imports


def with_old_tests(change: Change) -> str:
    """The commit. Test files that the change added are left out, since they could affect a run.

    Tests that were written for another runner get that runner back.
    """
    paths = list(filter(change.belongs_to_tests, change.files))
    runner = runner_files(change) if changed_tests(change).new_runners else []
    originals = {path: change.files[path].old for path in (*paths, *runner)}
    commit = change.repository.edit(change.head.commit, originals, "The old tests")
    contents = {path: _follow_moves(change, path) for path in paths if path in change.old}
    contents |= dict(_restore_inline_tests(change))
    return change.repository.write(commit, contents, "The old tests, following renames")


class _MovedCode:
    """The `MovedCode` of one of the base's test files."""

    def __init__(self, change: Change, path: str) -> None:
        self._change, self.path, self.head = change, path, change.head
        edges = import_graph(change.base).imports.get(path, ())
        self.imports: Imports = {edge.name: edge.target for edge in edges}

    def new_name(self, name: str) -> str:
        return changed_tests(self._change).rename(name)

    def new_path(self, path: str) -> str | None:
        return None if self._change.belongs_to_tests(path) else self._change.moves.files.get(path)

    def new_home(self, path: str, name: str) -> str | None:
        home, _ = self._change.moves.places.get((path, name), (path, name))
        return (
            None if home == path or any(map(self._change.belongs_to_tests, (home, path))) else home
        )

    def definitions(self) -> list[tuple[SgNode, SgNode]]:
        pairs = self._change.moves.pairs.items()
        return [(old.node, new.node) for old, new in pairs if old.path == self.path]


def _follow_moves(change: Change, path: str) -> bytes:
    old = change.old[path]
    edits = old.language.tests.follow_moves(old.root, _MovedCode(change, path))
    content = old.rewrite(Replacement.of(node, text) for node, text in edits)
    text = content.decode(errors="surrogateescape")
    renamed = _follow_renames(change, text, change.new.get(change.new_path(path)))
    return renamed.encode(errors="surrogateescape")


def _follow_renames(change: Change, text: str, new_version: Source | None) -> str:
    """A name that the new version still uses means something else there, and stays."""
    used = set(re.findall(r"[\w$]+", new_version.text)) if new_version else set()
    renames = changed_tests(change).renames
    return renamer({old: new for old, new in renames.items() if old not in used})(text)


def _restore_inline_tests(change: Change) -> Iterator[tuple[str, bytes]]:
    """Each product file that holds tests, with those put back as they were."""
    for path, new in change.after.sources.items():
        if new.language.tests.has_inline_tests and path in change.old:
            originals = _inline_tests(path, change.old[path])
            edits = [
                Replacement.of(node, _follow_renames(change, originals[name].text(), new))
                for name, node in _inline_tests(path, new).items()
                if name in originals
            ]
            yield path, new.rewrite(edits)


def _inline_tests(path: str, source: Source) -> dict[str, SgNode]:
    outermost = (found for found in definitions(path, source) if not found.owner)
    return {found.name: found.node for found in outermost if found.is_test}
