"""The files, classes and `describe` blocks of test code, and the names that they define."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field

from haltwright.source.testcode.terms import Term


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
                found.update(_bindings(*statement.parts[:2]))
            elif statement.kind == "delete":
                for name in statement.texts("name"):
                    found.pop(name, None)
        return found

    @property
    def with_bases(self) -> list["Scope"]:
        """Itself, then the classes that it inherits from."""
        inherited = (scope for base in self.bases for scope in base.with_bases)
        return list(dict.fromkeys([self, *inherited]))

    @property
    def lookup_order(self) -> list["Scope"]:
        return [*self.with_bases, *(self.parent.lookup_order if self.parent else [])]

    def find(self, name: str) -> "tuple[Term, Scope] | None":
        """The definition that a name has here, and the scope that holds it."""
        holder = next((scope for scope in self.lookup_order if name in scope.names), None)
        return (holder.names[name], holder) if holder else None


def statements(block: Term) -> Iterator[Term]:
    """The statements of a block, and those in its branches."""
    for statement in block.parts:
        yield statement
        if statement.kind in ("if", "try"):
            for part in reversed(statement.parts):
                branch = part.parts[1] if part.kind == "catch" else part
                if branch.kind == "block":
                    yield from statements(branch)


def _bindings(target: Term, value: Term) -> Iterator[tuple[str, Term]]:
    if target.kind == "name":
        yield target.text, value
    elif target.kind == "list":
        for position, part in enumerate(target.parts):
            if part.kind == "pair":
                yield from _bindings(part.parts[0], Term("member", part.text, [value]))
            else:
                yield from _bindings(part, Term("index", "", [value, Term("value", str(position))]))
