"""One spelling for a string, path or collection that is put together, however it is written."""

import itertools
import re
from collections.abc import Iterable, Sequence

from haltwright.source.testcode.terms import Term, op, string

_PERCENT = re.compile(r"%([\d.]*[srdifegx])")
_HERE = Term("name", "__file__")
_JOINS = ("join", "joinpath", "with_name", "resolve")
_COLLECTIONS = (["set"], ["list"], ["tuple"])
_BRACES = re.compile(r"\{(\w*)(?:![rs])?(?::([^{}]*))?\}")


def folded(term: Term) -> Term:
    """`"%s!" % a`, `"{}!".format(a)`, `f"{a}!"` and `a + "!"` all become the same term."""
    first = term.parts[0] if term.parts else term
    if term.kind == "template":
        return _joined(term.parts)
    if name := _file_name(term):
        return op("/", _HERE, string(name))
    if term.chain in _COLLECTIONS and [each.kind for each in term.parts] == ["name", "list"]:
        return term.parts[1]
    if term.kind == "op" and term.text == "+" and any(map(_is_text, term.parts)):
        return _joined(term.parts)
    if term.kind == "op" and term.text == "%" and first.string is not None:
        given = term.parts[-1].parts if term.parts[-1].kind == "list" else term.parts[-1:]
        pieces = _PERCENT.split(first.string)
        return _filled(pieces[::2], given, pieces[1::2]) or term
    if term.kind == "call" and first.text == "format" and first.parts and first.parts[0].string:
        return _formatted(first.parts[0].string, term) or term
    return term


def formatted(term: Term, spec: str | None) -> Term:
    """A value in a template. A width or a precision is part of what is compared."""
    spec = (spec or "").rstrip("srdi")
    return op("format", term, string(spec)) if spec else term


def _file_name(term: Term) -> str:
    """The last name in a path that starts from the test's file. Either may move."""
    is_path = (term.kind, term.text) == ("op", "/") or (term.kind == "call" and term.last in _JOINS)
    if not is_path or not any(("name", it) in term.words for it in ("__file__", "__dirname")):
        return ""
    return (term.parts[-1].string or "").rpartition("/")[2]


def _is_text(term: Term) -> bool:
    return term.kind == "template" or term.string is not None


def _formatted(text: str, call: Term) -> Term | None:
    pieces, numbers = _BRACES.split(text), itertools.count()
    by_number = {str(index): each for index, each in enumerate(call.arguments)}
    given = [call.get(key) or by_number.get(key or str(next(numbers))) for key in pieces[1::3]]
    return _filled(pieces[::3], list(filter(None, given)), pieces[2::3])


def _filled(texts: list[str], given: Sequence[Term], specs: list[str]) -> Term | None:
    if not given or len(specs) != len(given):
        return None
    pairs = zip(map(string, texts), [*map(formatted, given, specs), string("")], strict=True)
    return _joined(itertools.chain(*pairs))


def _joined(parts: Iterable[Term]) -> Term:
    flat = (each for part in parts for each in (part.parts if part.kind == "template" else [part]))
    joined: list[Term] = []
    for is_value, run in itertools.groupby(flat, lambda each: each.kind in ("value", "block")):
        if not is_value:
            joined += run
        elif text := "".join(each.text.removeprefix('"') for each in run):
            joined.append(string(text))
    is_plain = all(each.kind == "value" for each in joined)
    return next(iter(joined), string("")) if is_plain else Term("template", "", joined)
