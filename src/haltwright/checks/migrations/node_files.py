"""Says which files of a Node project a migration has to cover."""

import posixpath
from collections.abc import Iterable
from pathlib import PurePosixPath

from haltwright.source.imports import import_graph
from haltwright.source.languages.import_reader import is_installed
from haltwright.source.languages.javascript.imports import JavaScriptImports, entry_points
from haltwright.source.paths import Role, is_test_path, role_by_name, role_of
from haltwright.system.tree import Tree


def node_sources(tree: Tree) -> list[str]:
    """The project's JavaScript and TypeScript files."""
    return [path for path in JavaScriptImports.select(tree.files) if not path.startswith("../")]


def manifests(tree: Tree) -> list[str]:
    """Each `package.json` of the project, but for those that are test data."""
    paths = (path for path in tree.files if posixpath.basename(path) == "package.json")
    return [
        path
        for path in paths
        if not (is_installed(path) or is_test_path(path) or path.startswith("../"))
    ]


def product_files(tree: Tree) -> set[str]:
    """The product's code, with each file that it publishes or loads, whatever its name."""
    sources = set(node_sources(tree))
    found = {path for path in sources if _is_named_like_product(tree, path)}
    for manifest in manifests(tree):
        found.update(entry_points(tree, manifest))
    # Code that tests import from elsewhere than their own folders is what they test.
    graph = import_graph(tree)
    tested = graph.imported(path for path in sources if role_by_name(path) is Role.TEST)
    found.update(path for path in tested if not is_test_path(path))
    frontier: Iterable[str] = found
    while frontier := graph.imported(frontier) - found:
        found |= set(frontier)
    return found & sources


def _is_named_like_product(tree: Tree, path: str) -> bool:
    is_hidden = any(part.startswith(".") for part in PurePosixPath(path).parts)
    is_vendored = path.startswith("vendor/")
    return not (is_hidden or is_vendored) and role_of(tree, path) is Role.PRODUCT
