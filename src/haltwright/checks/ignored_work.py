"""Finds the ignored files that belong to a change, and so would be lost from it.

Most ignored files are caches, build products or secrets. One belongs to the change if the change
starts to import it or to name it, or moves code into it, and no check makes it again.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from haltwright.checks.compiled_sources import LIBRARY_SUFFIXES
from haltwright.checks.meter import Meter
from haltwright.source.imports import import_graph
from haltwright.source.languages import language_of
from haltwright.source.manifests import affects_install
from haltwright.system.ignored_files import is_private
from haltwright.system.repository import Repository
from haltwright.system.text import to_text
from haltwright.system.tree import Entry, Tree
from haltwright.system.worktree import Worktree

_BYPRODUCTS = (
    *LIBRARY_SUFFIXES,
    *(".o", ".a", ".class", ".jar", ".pyc", ".whl", ".map", ".mo", ".d.ts"),
    *(".log", ".tmp", ".bak", ".orig", ".pid", ".lock", ".db", ".sqlite", ".sqlite3"),
)
# Deeper in a package these may be ordinary names, so they count only beside a manifest.
_OUTPUT_FOLDERS = ("build", "_build", "dist", "out", "target", "site", "coverage", "htmlcov", "tmp")
_FILE_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)+")
_LARGEST_COMPARED = 2**22


def with_ignored_work(meter: Meter, worktree: Worktree, commit: str) -> str:
    """A snapshot of a worktree, plus the ignored files in which work was left there."""
    repository = meter.repository
    tracked = repository.tree(commit).entries
    paths = [path for path in worktree.ignored() if path not in tracked]
    found = _used_by_change(repository, worktree.commit, commit, worktree.project, paths)
    for path in _without_byproducts(repository.tree(commit), paths):
        language = language_of(path)
        # A file that the user's checkout has too was written by a build.
        if language and not (language.is_often_generated or (repository.project / path).exists()):
            found.setdefault(path, "it is a new source file")
    entries = {}
    for path in _not_made_by_checks(meter, commit, found):
        file = worktree.project / path
        mode = "100755" if os.access(file, os.X_OK) else "100644"
        entries[path] = Entry(mode, repository.write_blob(file.read_bytes()))
    return repository.edit(commit, entries)


def needed_from_checkout(meter: Meter, base: str, head: str) -> dict[str, str]:
    """The ignored files of the user's checkout that a change needs, each with the reason."""
    repository = meter.repository
    tracked = repository.tree(base).entries
    paths = [path for path in meter.workspace.left_behind(head) if path not in tracked]
    found = _used_by_change(repository, base, head, repository.project, paths)
    return _not_made_by_checks(meter, head, found)


def _used_by_change(
    repository: Repository, base: str, head: str, folder: Path, paths: Sequence[str]
) -> dict[str, str]:
    """Those of these files in `folder` that the change uses, each with the reason."""
    changed = [change.path for change in repository.changes(base, head)] if paths else []
    if not changed:
        return {}
    old, new = (_lines_in(repository.tree(commit), changed) for commit in (base, head))
    added, removed = "\n".join(new - old), old - new
    new_names = set(_FILE_NAME.findall(added)) - set(_FILE_NAME.findall("\n".join(old)))
    suffixes = {posixpath.splitext(path)[1] for path in changed}
    reasons = {}
    for path in _without_byproducts(repository.tree(head), paths):
        file = folder / path
        if file.suffix in suffixes and _consists_of(file, removed):
            reasons[path] = "it holds what the change removes"
        elif file.name in new_names and not repository.git.maybe("grep", "-lwFe", file.name, base):
            reasons[path] = "the change names it"
    sources = list(filter(language_of, paths))
    words = set(re.findall(r"[\w-]+", added))
    # Most changes mention none of the files, and so need no import graph.
    if any(_import_words(path) & words for path in sources):
        before, after = (_importers(repository, commit, sources) for commit in (base, head))
        reasons |= {path: f"{after[path]} now imports it" for path in after if path not in before}
    return reasons


def _without_byproducts(tree: Tree, paths: Iterable[str]) -> list[str]:
    """Leave out secrets, tools' output, and files that .gitignore lists by their own name."""
    if not (paths := [path for path in paths if not path.endswith(_BYPRODUCTS)]):
        return []
    packages = {"", *map(posixpath.dirname, filter(affects_install, tree.files))}
    output = tuple(posixpath.join(top, name, "") for top in packages for name in _OUTPUT_FOLDERS)
    rules = "\n".join(tree.text(path) for path in tree.files if path.endswith(".gitignore"))
    ignored_by_name = set(map(posixpath.basename, rules.split()))
    return [
        path
        for path in paths
        if not (is_private(path) or path.startswith(output) or ".egg-info/" in path)
        and posixpath.basename(path) not in ignored_by_name
    ]


def _importers(repository: Repository, commit: str, paths: Sequence[str]) -> dict[str, str]:
    """For each of these absent files that a commit imports, one file that does."""
    # Empty files resolve an import as well, and keep the content out of git's objects.
    placeholders = dict.fromkeys(paths, b"")
    graph = import_graph(repository.tree(repository.write(commit, placeholders)))
    return {edge.target: edge.path for edge in graph.edges if edge.target in placeholders}


def _import_words(path: str) -> set[str]:
    """An import of a file holds one of these: the file's own name, or its folder's."""
    folder, name = posixpath.split(path)
    return {name.partition(".")[0], posixpath.basename(folder)}


def _not_made_by_checks(meter: Meter, commit: str, found: dict[str, str]) -> dict[str, str]:
    """Leave out what `setup` or a check builds, by running them in a clean worktree."""
    missing = dict(found)

    @contextmanager
    def forget_what_is_built(worktree: Worktree) -> Iterator[None]:
        yield
        for path in [path for path in missing if (worktree.project / path).exists()]:
            del missing[path]

    for name in meter.names:
        if missing and meter.config.checks[name].run:
            meter.run(commit, name, around=forget_what_is_built)
    return missing


def _consists_of(file: Path, lines: set[str]) -> bool:
    """Whether these lines make up most of a file."""
    if not lines or file.stat().st_size > _LARGEST_COMPARED:
        return False
    own = _lines(file.read_bytes())
    return 2 * sum(map(len, own & lines)) > sum(map(len, own))


def _lines_in(tree: Tree, paths: Iterable[str]) -> set[str]:
    code = [path for path in paths if not path.endswith((".md", ".rst", ".gitignore"))]
    contents = tree.read_all(filter(tree.files.get, code))
    return _lines(b"\n".join(content for _, content in contents))


def _lines(content: bytes) -> set[str]:
    return set(map(str.strip, to_text(content).splitlines()))
