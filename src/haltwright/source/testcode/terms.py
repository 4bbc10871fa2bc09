"""Code as small trees that are equal when they differ only in spelling."""

import functools
from collections.abc import Callable, Iterable, Iterator

from ast_grep_py import SgNode

from haltwright.model.text import one_line

_MOST_VALUES = 400
_DEEPEST = 80
_CHAINED = ("call", "member", "index", "op", "template", "either", "grown")
_SHOWN_DEPTH = 5


class Term:
    """An expression or a statement. Its parts, by kind:

    name, value: none          member: the object      pair: the value (`text` is the key)
    call: callee, arguments    list, op: the items     index: the object, the key
    assign: target, value      if: test, then, else    for: target, items, body
    try: body, `catch`es, else catch: types, body      with: a list of items, body
    function: parameters, body, marks                  class: bases, body, marks
    import: none (`text` is the module); `assign` binds it, or a `member` of it, to a name

    Once names are looked up, one from outside the project is `foreign`, a class of the tests' own
    is `local`, and an item of a sequence that cannot be read is `each`.
    """

    def __init__(
        self, kind: str, text: str = "", parts: Iterable["Term"] = (), node: SgNode | None = None
    ) -> None:
        self.kind, self.text, self.parts = kind, text, tuple(parts)
        self.node = node  # where a statement or a call is written
        # Substitution shares subtrees, so walking two terms to compare them could take for ever.
        self._key = hash((kind, text, self.parts))
        self._depth: int = 1 + max((part._depth for part in self.parts), default=0)
        if self._depth > _DEEPEST and kind in _CHAINED:  # as a sum over a long table gets
            self.kind, self.text, self.parts, self._depth = "local", str(self._key), (), 1

    def __hash__(self) -> int:
        return self._key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._key == other._key

    def __repr__(self) -> str:
        return one_line(_shown(self, _SHOWN_DEPTH), 120)

    def having(self, parts: Iterable["Term"]) -> "Term":
        return Term(self.kind, self.text, parts, self.node)

    @functools.cached_property
    def values(self) -> tuple[str, ...]:
        """Its literals, in order."""
        own = [self.text] if self.kind == "value" else []
        return (*own, *(value for part in self.parts for value in part.values))[:_MOST_VALUES]

    @functools.cached_property
    def words(self) -> frozenset[tuple[str, str]]:
        """The kind and text of everything in it."""
        return frozenset([(self.kind, self.text)]).union(*(part.words for part in self.parts))

    def texts(self, *kinds: str) -> set[str]:
        return {text for kind, text in self.words if kind in kinds}

    @property
    def chain(self) -> list[str]:
        """The names along `a.b(1).c`, from the left."""
        inner = self.parts[0].chain if self.kind in ("member", "call") else []
        return [*inner, self.text] if self.kind in ("name", "foreign", "member") else inner

    @property
    def last(self) -> str:
        return self.chain[-1] if self.chain else ""

    @property
    def arguments(self) -> list["Term"]:
        """A call's positional arguments."""
        return [part for part in self.parts[1:] if part.kind != "pair" and self.kind == "call"]

    def get(self, key: str) -> "Term | None":
        """A keyword argument, or a field of a record."""
        return next((p.parts[0] for p in self.parts if (p.kind, p.text) == ("pair", key)), None)

    @property
    def string(self) -> str | None:
        return self.text[1:] if self.kind == "value" and self.text.startswith('"') else None

    def walk(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def renamed(self, rename: Callable[[str], str]) -> "Term":
        parts = (part.renamed(rename) for part in self.parts)
        return Term(self.kind, self.text and rename(self.text), parts, self.node)


TRUE, FALSE, NULL = (Term("value", text) for text in ("true", "false", "null"))
NOTHING = Term("block")
PATCH = Term("foreign", "patch")  # every way to replace something with a stand-in
CAUGHT = Term("foreign", "error")  # what a handler or a `raises` block caught


def string(text: str) -> Term:
    return Term("value", f'"{text}')


def listed(items: Iterable[Term]) -> Term:
    return Term("list", "", items)


def call(callee: Term, *arguments: Term) -> Term:
    keywords = sorted((each for each in arguments if each.kind == "pair"), key=lambda k: k.text)
    return Term("call", "", [callee, *(a for a in arguments if a.kind != "pair"), *keywords])


def op(sign: str, *operands: Term) -> Term:
    return Term("op", sign, operands)


def truth(term: Term) -> bool | None:
    """What a condition comes to, if that can be read off it."""
    if term.kind == "value":
        return term.text not in ("false", "null", "0", '"')
    if term.kind == "list":
        return bool(term.parts)
    if term.kind != "op":
        return None
    known = [truth(part) for part in term.parts]
    if term.text == "not":
        return None if known[0] is None else not known[0]
    if term.text in ("and", "or"):
        decisive = term.text == "or"
        return decisive if decisive in known else None if None in known else not decisive
    if term.text in ("==", "is") and all(part.kind == "value" for part in term.parts):
        return len(set(term.parts)) == 1
    return None


def difference(one: Term, other: Term) -> tuple[Term, Term]:
    """The first place where two terms part ways."""
    if (one.kind, one.text) != (other.kind, other.text):
        return one, other
    if len(one.parts) != len(other.parts):
        return _only_in(one, other), _only_in(other, one)
    unequal = ((a, b) for a, b in zip(one.parts, other.parts, strict=True) if a != b)
    return difference(*pair) if (pair := next(unequal, None)) else (one, other)


def _only_in(one: Term, other: Term) -> Term:
    return Term("block", "nothing", (part for part in one.parts if part not in other.parts))


def _shown(term: Term, depth: int) -> str:
    parts = [_shown(part, depth - 1) if depth else "…" for part in term.parts[:8]]
    match term.kind:
        case "value":
            return term.text if term.string is None else repr(term.string)
        case "member":
            return f"{parts[0]}.{term.text}".removeprefix(".")
        case "call":
            return f"{parts[0]}({', '.join(parts[1:])})"
        case "index":
            return f"{parts[0]}[{', '.join(parts[1:])}]"
        case "assign":
            return " = ".join(parts)
        case "pair":
            return f"{term.text}={parts[0]}"
        case "op" if parts[2:] and term.text.isalpha() and term.text not in ("and", "or"):
            return f"{parts[0]} {term.text} {', '.join(parts[1:])}"
        case "op":
            return f" {term.text} ".join(parts) if parts[1:] else f"{term.text} {''.join(parts)}"
        case "list":
            return f"[{', '.join(parts)}]"
    return ", ".join(parts) if parts else term.text if term.kind != "local" else "…"
