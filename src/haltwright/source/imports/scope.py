"""Finds the files that a change to some other files may have to touch."""

import posixpath
import re
from collections.abc import Iterable

from haltwright.source.imports import Graph, import_graph
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.paths import conventions_of, is_test_path
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_TEST_AFFIX = re.compile(r"^test_|_(tests?|spec)$|Tests?$")


def scope(tree: Tree, roots: Iterable[str]) -> set[str]:
    """The files that the patterns name, all that imports them, transitively, and their tests."""
    graph, patterns = import_graph(tree), list(roots)
    found = frontier = {path for path in tree.files if matches(path, patterns)}
    while frontier:
        frontier = graph.importers(frontier) - found
        found = found | frontier
    return found | _indirect_tests(graph, found)


def _indirect_tests(graph: Graph, files: set[str]) -> set[str]:
    """Tests that import no product code, and reach these files through a fixture or a command."""
    code = [path for path in files if path in graph.imports and not is_test_path(path)]
    subjects = set(map(_subject, code))
    folders = {posixpath.dirname(path) for path in code} - {""}
    found = set()
    for test in filter(is_test_path, graph.imports.keys() - files):
        if _is_package_file(test) or not all(map(is_test_path, graph.imported([test]))):
            continue
        above = list(folders_above(test))
        tested_folder = next((folder for folder in above if not is_test_path(f"{folder}/")), "")
        names = conventions_of(test).fixture_files
        fixtures = {posixpath.join(folder, name) for folder in above for name in names}
        if fixtures & files or tested_folder in folders or _subject(test) in subjects:
            found.add(test)
    return found


def _is_package_file(path: str) -> bool:
    return posixpath.basename(path).partition(".")[0] == conventions_of(path).package_stem


def _subject(path: str) -> str:
    """`tests/test_auth.py`, `auth.spec.ts` and `auth/__init__.py` are all about `auth`."""
    name = posixpath.basename(posixpath.dirname(path) if _is_package_file(path) else path)
    return _TEST_AFFIX.sub("", name.partition(".")[0])
