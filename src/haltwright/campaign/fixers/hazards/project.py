"""Queries about the code around a fix, which the hazard tests share."""

import functools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.grammar import parts
from haltwright.source.imports import import_graph
from haltwright.source.syntax import Source, field_text, nodes
from haltwright.system.text import to_text
from haltwright.system.tree import Tree

IMPORTS = ("import_statement", "import_from_statement")
_SEARCHED = (".py", ".toml", ".cfg", ".ini", ".yaml", ".yml")
_BACKPORTS = ("six", "typing_extensions", "mock")


@dataclass(frozen=True)
class Import:
    """One name of an import statement."""

    reference: str  # as the import graph names it: `a.b` for `from a import b`
    module: str  # the module that the statement spells out
    bound: str
    node: SgNode

    @property
    def is_bare(self) -> bool:
        """Whether it is a plain `import a.b`, with no `from` and no `as`."""
        return self.node.text() == self.reference


def imports_in(node: SgNode) -> Iterator[Import]:
    for statement in nodes(node, IMPORTS):
        module = field_text(statement, "module_name")
        prefix = module if module.endswith(".") or not module else f"{module}."
        for item in [*statement.field_children("name"), *nodes(statement, ["wildcard_import"])]:
            name = field_text(item, "name") or item.text()
            bound = field_text(item, "alias") or name.partition(".")[0]
            yield Import(prefix + name, module or name, bound, item)


@functools.lru_cache(maxsize=128)
def used_names(code: Source) -> set[str]:
    """The names that a file mentions outside its imports, in code or as a whole string."""
    used = {text.text() for text in code.nodes("string_content")}
    for name in code.nodes("identifier"):
        parent = name.parent()
        assert parent
        is_attribute = parent.kind() == "attribute" and parts(parent)[0].range() != name.range()
        if not is_attribute and parent.kind() not in ("dotted_name", "aliased_import"):
            used.add(name.text())
    return used


def root_name(node: SgNode | None) -> str:
    """The name that an expression such as `a.b[0]()` starts with; nothing if it has none."""
    while node and node.kind() in ("attribute", "subscript", "call", "decorator"):
        node = parts(node)[0]
    return node.text() if node and node.kind() == "identifier" else ""


def callees(node: SgNode | None) -> list[str]:
    return [field_text(call, "function") for call in nodes(node, ["call"])] if node else []


def is_standard(module: str) -> bool:
    """Whether a module is the standard library's, or a well-known stand-in for part of it."""
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or package in _BACKPORTS


class Project:
    """The tree that a fix is made in."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.search = functools.cache(self._search)

    @functools.cached_property
    def _texts(self) -> dict[str, str]:
        """The Python files, and the config files that may name something in them."""
        paths = [path for path in self.tree.files if path.endswith(_SEARCHED)]
        return {path: to_text(content) for path, content in self.tree.read_all(paths)}

    def _search(self, pattern: str) -> str | None:
        """The first file with a match."""
        return next((path for path, text in self._texts.items() if re.search(pattern, text)), None)

    def target(self, path: str, imported: Import) -> str:
        """The project's file that an import leads to; nothing if it leads outside."""
        edges = import_graph(self.tree).imports.get(path, ())
        return next((edge.target for edge in edges if edge.name == imported.reference), "")
