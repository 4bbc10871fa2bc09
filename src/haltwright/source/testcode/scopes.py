"""What a name in a test file stands for: a helper to look into, the project's code, or neither."""

import functools
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from haltwright.source.imports import import_graph
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import source
from haltwright.source.testcode.lowering import lowered
from haltwright.source.testcode.respelling import respelt
from haltwright.source.testcode.terms import NOTHING, Term
from haltwright.system.tree import Tree

Rename = Callable[[str], str]


@dataclass(eq=False)
class Scope:
    """A file, class or `describe` block. A later definition hides an earlier one of its name."""

    path: str
    name: str
    body: Term
    parent: "Scope | None" = None
    marks: tuple[Term, ...] = ()
    bases: list["Scope"] = field(default_factory=list)

    @functools.cached_property
    def names(self) -> dict[str, Term]:
        found = {}
        for statement in statements(self.body):
            if statement.kind in ("function", "class"):
                found[statement.text] = statement
            elif statement.kind == "assign":
                found |= dict(_bound(*statement.parts[:2]))
            elif statement.kind == "delete_statement":
                found = {k: v for k, v in found.items() if k not in statement.texts("name")}
        return found

    @property
    def lineage(self) -> list["Scope"]:
        """Itself, then the classes that it inherits from."""
        return list(dict.fromkeys([self, *(each for b in self.bases for each in b.lineage)]))

    @property
    def outward(self) -> list["Scope"]:
        return [*self.lineage, *(self.parent.outward if self.parent else [])]


def statements(block: Term) -> Iterator[Term]:
    """Those of a block, and those in its branches."""
    for statement in block.parts:
        yield statement
        if statement.kind in ("if", "try"):
            inner = (p.parts[1] if p.kind == "catch" else p for p in reversed(statement.parts))
            yield from (each for p in inner if p.kind == "block" for each in statements(p))


def _bound(target: Term, value: Term) -> Iterator[tuple[str, Term]]:
    if target.kind == "name":
        yield target.text, value
    for index, part in enumerate(target.parts if target.kind == "list" else ()):
        position = Term("index", "", [value, Term("value", str(index))])
        named = part.kind == "pair"
        inner = Term("member", part.text, [value]) if named else position
        yield from _bound(part.parts[0] if named else part, inner)


class Library:
    """The test code of one tree, with every name spelt as `rename` says."""

    def __init__(self, tree: Tree, rename: Rename, *, respell: bool = False) -> None:
        self.tree, self.rename, self._respell = tree, rename, respell
        self.file = functools.cache(self._file)
        self.inside = functools.cache(self._inside)
        self.neighbours = functools.cache(self._neighbours)
        self._targets = functools.cache(self._read_targets)

    def target(self, path: str, module: str) -> str | None:
        """The project's file that a file means by a module's name; empty for a whole package."""
        targets = self._targets(path)
        if module in targets:
            return targets[module] or None
        below = [found for name, found in targets.items() if name.startswith(f"{module}.")]
        return "" if any(below) else None

    def find(self, scope: Scope, name: str) -> tuple[Term, Scope] | None:
        for each in [*scope.outward, *self.neighbours(scope.path)]:
            if name in each.names:
                return each.names[name], each
        return None

    def definition(self, scope: Scope, name: str, depth: int = 0) -> tuple[Term, Scope] | None:
        """Like `find`, but following an import from another test file."""
        found = self.find(scope, name)
        if not found or depth > 4:
            return found
        term, home = found
        if term.kind == "member" and (module := imported(term.parts[0])):
            target = self.target(home.path, joined(home.path, module, term.text))
            if target and is_test_path(target):
                return self.definition(self.file(target), term.text, depth + 1) or found
        return found

    def _file(self, path: str) -> Scope:
        parsed = source(self.tree, path)
        parsed = respelt(parsed) if parsed and self._respell else parsed
        return Scope(path, "", lowered(parsed).renamed(self.rename) if parsed else NOTHING)

    def _inside(self, outer: Scope, definition: Term) -> Scope:
        bases, body, marks = definition.parts
        scope = Scope(outer.path, definition.text, body, outer, marks.parts)
        for base in bases.parts:
            found = self.definition(outer, base.last) if base.last != definition.text else None
            if found and found[0].kind == "class":
                scope.bases.append(self.inside(found[1], found[0]))
        return scope

    def _neighbours(self, path: str) -> list[Scope]:
        """The test files whose names a file sees without naming them."""
        if path.endswith(".py"):
            starred = (t for name, t in self._targets(path).items() if name.endswith("*"))
            above = [posixpath.join(folder, "conftest.py") for folder in folders_above(path)]
            plugins = (target for each in above for target in self._targets(each).values())
            others = [*starred, *above, *plugins]
        elif path.endswith((".go", ".java")):
            folder, suffix = posixpath.dirname(path), posixpath.splitext(path)[1]
            beside = (each for each in self.tree.files if each.endswith(suffix))
            others = [each for each in beside if posixpath.dirname(each) == folder]
        else:
            others = []
        kept = (each for each in others if each in self.tree.files and is_test_path(each))
        return [self.file(each) for each in dict.fromkeys(kept) if each != path]

    def _read_targets(self, path: str) -> dict[str, str]:
        edges = import_graph(self.tree).imports.get(path, ())
        return {self.rename(edge.name): edge.target for edge in edges}


def imported(term: Term) -> str | None:
    """The module that a term is, in an import statement or as `require("module")`."""
    if term.kind == "call" and term.chain in (["require"], ["import"]) and term.arguments:
        return term.arguments[0].string
    return term.text if term.kind == "import" else None


def joined(path: str, module: str, name: str) -> str:
    """How the import graph spells the import of one name."""
    if not path.endswith(".py"):
        return module
    return module + name if module.endswith(".") else f"{module}.{name}"
