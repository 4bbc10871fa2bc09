"""Working out an expression as far as the test's own text allows."""

import re
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass

from haltwright.source.testcode.scopes import Scope
from haltwright.source.testcode.terms import NULL, Term, call, listed, string

_SAME_ITEMS = ("list", "tuple", "iter", "into_iter", "copied", "cloned", "Stream", "asList", "of")


@dataclass(frozen=True)
class Frame:
    scope: Scope
    variables: ChainMap[str, Term]

    def set(self, name: str, value: Term) -> None:
        """A callback assigns to the variable of the function around it."""
        holder = next((each for each in self.variables.maps if name in each), self.variables)
        holder[name] = value


class Closure(Term):
    """A function of the tests' own, which is read when it is called or passed on."""

    def __init__(self, function: Term, frame: Frame) -> None:
        super().__init__("closure")
        self.function, self.frame = function, frame


class Module(Term):
    """One of the project's modules. All are alike, so that code may move between them."""

    def __init__(self, importer: str, name: str) -> None:
        super().__init__("module")
        self.importer, self.name = importer, name


def is_record(term: Term) -> bool:
    return term.kind == "list" and any(part.kind == "pair" for part in term.parts)


def record_type(term: Term) -> Term | None:
    """The fields and defaults of a named tuple, or of a dataclass with no methods."""
    if term.kind == "call":
        spelt = (word for each in term.arguments[1:2] for word in each.values)
        names = re.findall(r"\w+", " ".join(spelt))
        return Term("record_type", "", (Term("pair", name, [NULL]) for name in names))
    bases, body, marks = term.parts
    is_declared = any(it.last in ("NamedTuple", "dataclass") for it in (*bases.parts, *marks.parts))
    if not is_declared or any(it.kind != "assign" for it in body.parts):
        return None
    fields = (Term("pair", it.parts[0].text, it.parts[1:]) for it in body.parts)
    return Term("record_type", "", fields)


def record(shape: Term, arguments: Sequence[Term]) -> Term:
    given = call(shape, *arguments)
    by_name = dict(zip((it.text for it in shape.parts), given.arguments, strict=False))
    return listed(
        it.having([by_name.get(it.text) or given.get(it.text) or it.parts[0]]) for it in shape.parts
    )


def member(owner: Term, name: str) -> Term:
    if name.isdigit():
        return item(owner, Term("value", name))
    return (owner.get(name) if is_record(owner) else None) or Term("member", name, [owner])


def item(owner: Term, key: Term) -> Term:
    if is_record(owner) and (found := owner.get(key.string or key.text)):
        return found
    is_plain = owner.kind == "list" and not is_record(owner)
    if is_plain and key.text.isdigit() and int(key.text) < len(owner.parts):
        return owner.parts[int(key.text)]
    return Term("index", "", [owner, key])


def items(term: Term) -> list[Term] | None:
    """What a loop over this would see, if all of it is written out."""
    if term.kind == "list":
        return [string(part.text) if part.kind == "pair" else part for part in term.parts]
    if term.kind != "call" or not term.chain:
        return None
    given = term.arguments or list(term.parts[0].parts)
    if term.last in ("items", "entries", "enumerate") and given and given[0].kind == "list":
        return [_entry(index, part) for index, part in enumerate(given[0].parts)]
    if term.last == "range" and given == [Term("value", "0")]:
        return []
    columns = [items(each) for each in given]
    if term.last == "zip" and None not in columns:
        return [listed(row) for row in zip(*(each or [] for each in columns), strict=False)]
    if term.last in _SAME_ITEMS and given:
        return given if given[1:] else columns[0]
    return None


def _entry(index: int, part: Term) -> Term:
    is_pair = part.kind == "pair"
    return listed(
        [string(part.text), *part.parts] if is_pair else [Term("value", str(index)), part]
    )


def zero_if_absent(term: Term) -> Term:
    """In Go, a field that a row of a table leaves out has its zero value."""
    return NULL if term.kind == "member" and is_record(term.parts[0]) else term
