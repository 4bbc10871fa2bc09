"""The files that a change to some roots may have to touch."""

import posixpath
import re
from collections.abc import Iterable

from haltwright.source.imports.graph import Graph, import_graph
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_TEST_AFFIX = re.compile(r"^test_|_tests?$|Tests?$")


def scope(tree: Tree, roots: Iterable[str]) -> set[str]:
    """The files that the patterns name, all that imports them, transitively, and their tests."""
    graph, patterns = import_graph(tree), list(roots)
    found = fresh = {path for path in tree.files if matches(path, patterns)}
    while fresh:
        fresh = graph.importers(fresh) - found
        found = found | fresh
    return found | _tests_without_imports(graph, found)


def _tests_without_imports(graph: Graph, files: set[str]) -> set[str]:
    """Tests that reach the code through a fixture, a web client or a command."""
    code = [path for path in files if path in graph.imports and not is_test_path(path)]
    subjects = set(map(_subject, code))
    folders = {posixpath.dirname(path) for path in code} - {""}
    fixtures = {posixpath.dirname(p) for p in files if posixpath.basename(p) == "conftest.py"}
    found = set()
    for test in filter(is_test_path, graph.imports.keys() - files):
        if test.endswith("__init__.py") or not all(map(is_test_path, graph.imported([test]))):
            continue
        home = next((f for f in folders_above(test) if not is_test_path(f"{f}/")), "")
        served = test.endswith(".py") and not fixtures.isdisjoint(folders_above(test))
        if served or home in folders or _subject(test) in subjects:
            found.add(test)
    return found


def _subject(path: str) -> str:
    """`tests/test_auth.py`, `auth.spec.ts` and `auth/__init__.py` are all about `auth`."""
    name = posixpath.basename(re.sub(r"/(__init__|index|mod)\.\w+$", "", path))
    return _TEST_AFFIX.sub("", name.partition(".")[0])
