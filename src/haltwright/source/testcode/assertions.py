"""Brings every assertion library's way of saying a thing to one form."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from haltwright.source.testcode.terms import FALSE, NULL, TRUE, ZERO, Term, as_items, call, op

FAIL = FALSE  # what `fail()` asserts


class Claim(NamedTuple):
    """A condition that a test asserts."""

    term: Term
    conditions: int = 0  # how many branches and loops lie around it, and so may skip it

    @property
    def relation(self) -> str:
        """Its operator, such as "==" or "not in"; "true" if it has none."""
        negated = (self.term.kind, self.term.text) == ("op", "not")
        inner = self.term.parts[0] if negated else self.term
        name = inner.text if inner.kind == "op" else "true"
        return f"not {name}" if negated else name

    @property
    def operands(self) -> tuple[Term, ...]:
        inner = self.term.parts[0] if self.relation.startswith("not ") else self.term
        return inner.parts if inner.kind == "op" else (inner,)


def _apply(function: str, *arguments: Term) -> Term:
    return call(Term("name", function), *arguments)


def _binary(sign: str) -> tuple[int, Callable[..., Term]]:
    return 2, lambda left, right: op(sign, left, right)


# By an assertion's name, less `assert`, `to`, `be`, `is` and `not`: how many operands it takes,
# and the condition that it makes of them.
_MEANINGS: dict[str, tuple[int, Callable[..., Term]]] = {
    "|true|ok|truthy": (1, lambda value: value),
    "false|falsy": (1, lambda value: op("not", value)),
    "none|null|nil|noerror": (1, lambda value: op("==", value, NULL)),
    "undefined": (1, lambda value: op("==", value, Term("value", "undefined"))),
    "empty": (1, lambda value: op("==", _apply("len", value), ZERO)),
    "(deep)?(strict)?(eq|eql|equals?(to)?)|(list|dict|set|tuple|sequence|multiline|array)equals?"
    "|tobe": _binary("=="),
    "ne": (2, lambda left, right: op("not", op("==", left, right))),
    "is|same": _binary("is"),
    "in": _binary("in"),
    "contains?|includes?": (2, lambda whole, part: op("in", part, whole)),
    "greater(than)?|above": _binary(">"),
    "greater(than)?(or)?equal": _binary(">="),
    "less(than)?|below": _binary("<"),
    "less(than)?(or)?equal": _binary("<="),
    "(have|has)?(length|size|len)": (2, lambda value, size: op("==", _apply("len", value), size)),
    "instance(of)?": (2, lambda value, kind: _apply("isinstance", value, kind)),
    "regex(pmatches)?|match": _binary("matches"),
    "(count|items)equal": (2, lambda *sides: op("==", *(_apply("sorted", side) for side in sides))),
}
_RAISES = re.compile(r"raises(regexp?)?|throws?(error|exactly)?|rejects|warns(regex)?|panics")
_NEAR = re.compile(r"almostequals?|closeto|indelta")
_ABOUT_A_MOCK = ("called", "any", "has", "await")  # as in `mock.assert_called_once()`
_FLIPPED = {">": "<", ">=": "<="}
_OPPOSITE = {"<": "<=", "<=": "<"}


class Assertions:
    """Reads `assertEqual(a, b)`, `assert.equal(a, b)` and `expect(a).toEqual(b)` by their names.

    A language overrides the steps at which its libraries differ.
    """

    libraries: tuple[str, ...] = ("assert",)  # objects whose methods are all assertions
    fluent_calls: tuple[str, ...] = ("expect", "assertThat")  # these take the subject of a chain
    failure_calls: tuple[str, ...] = ("fail",)
    failure_owners: tuple[str, ...] = ("self",)  # beside the libraries

    def read(self, term: Term) -> Term | None:
        """The condition that an evaluated call asserts, or None if it is no assertion."""
        if not term.chain:
            return None
        if self.is_failure(term):
            return FAIL
        operands = self.operands(term)
        return None if operands is None else self.condition(term, operands)

    def is_failure(self, term: Term) -> bool:
        """Whether a call fails the test outright."""
        *owners, name = term.chain
        return name in self.failure_calls and set(owners) <= {*self.libraries, *self.failure_owners}

    def operands(self, term: Term) -> list[Term] | None:
        """What an assertion is about, or None if the call is no assertion."""
        *owners, name = term.chain
        if owners and (subject := self.fluent_subject(term)):
            return [subject, *term.arguments]
        is_named = name.removeprefix("debug_").startswith("assert")
        in_library = bool(owners) and owners[-1] in self.libraries
        return (
            term.arguments if (is_named or in_library) and name not in self.fluent_calls else None
        )

    def fluent_subject(self, term: Term) -> Term | None:
        """The `x` of `expect(x).not.toBe(y)`."""
        while term.kind in ("member", "call"):
            term = term.parts[0]
            if term.last_name in self.fluent_calls and term.arguments:
                return term.arguments[0]
        return None

    def condition(self, term: Term, operands: list[Term]) -> Term:
        """What an assertion or a matcher says of its operands, going by its name."""
        name, negated = _parse_name(term.chain)
        if _RAISES.fullmatch(name) or "rejects" in term.chain:
            action, *details = self.error_operands(term, operands) or [NULL]
            is_callback = action.kind == "closure" and action.parts
            meaning = raises(action.parts[0] if is_callback else action, details)
        else:
            meaning = self.compare(term, name, operands)
        return _negate_if(negated, meaning)

    def error_operands(self, term: Term, operands: list[Term]) -> list[Term]:
        """For an assertion that something raises: what is run, then what is said of the error."""
        return operands

    def compare(self, term: Term, name: str, operands: list[Term]) -> Term:
        if _NEAR.fullmatch(name) and len(operands) > 1:
            margins = [operand for operand in operands[2:] if operand.string is None]
            margins = margins if name == "indelta" else list(map(_margin_of_places, margins))
            return near(term, *operands[:2], *margins)
        for names, (count, build) in _MEANINGS.items():
            if re.fullmatch(names, name) and len(operands) >= count:
                if len(operands) > count and (other := self.compare_extra(term, name, operands)):
                    return other
                return build(*operands[:count])
        owner = term.parts[0].parts[:1] if name.startswith(_ABOUT_A_MOCK) else ()
        return op(name, *owner, *operands, *(pair for pair in term.pairs if "msg" not in pair.text))

    def compare_extra(self, term: Term, name: str, operands: list[Term]) -> Term | None:
        """A comparison with operands to spare, or None if the last ones are only a message."""
        return None

    def rewrite(self, condition: Term) -> Term:
        """Turns a library's own way to compare, such as `DeepEqual(a, b)`, into an operator."""
        return condition

    def normalize(self, condition: Term, negated: bool = False) -> list[Term]:
        """Splits a condition at `and`, and gives each part its one spelling."""
        term = self.rewrite(condition)
        sign, parts = (term.text, term.parts) if term.kind == "op" else ("", ())
        if sign == "not":
            return self.normalize(parts[0], not negated)
        if sign == ("or" if negated else "and"):
            return [piece for part in parts for piece in self.normalize(part, negated)]
        if len(parts) == 2 and (simpler := _simplify(sign, *parts, negated)):
            return [piece for part in simpler for piece in self.normalize(part)]
        return [_negate_if(negated, op(sign, *_order(parts)) if sign in ("==", "is") else term)]


def _parse_name(chain: Sequence[str]) -> tuple[str, bool]:
    """An assertion's name as `_MEANINGS` spells it, and whether it is negated."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+", chain[-1])]
    negated = ("not" in words) != ("not" in chain)
    name = "".join(word for word in words if word not in ("debug", "assert", "not", "does"))
    if name == "tobedefined":
        return "undefined", not negated
    return name if name in ("tobe", "is") else re.sub(r"^(tobe|to|is)", "", name), negated


def _negate_if(negated: bool, term: Term) -> Term:
    return op("not", term) if negated else term


def near(term: Term, left: Term, right: Term, *margins: Term) -> Term:
    """The condition that two numbers are close, by these margins and those among the keywords."""
    places = term.get("places")
    named = [places and _margin_of_places(places), *map(term.get, ("rel", "abs", "delta"))]
    return op("near", *_order([left, right]), *margins, *(margin for margin in named if margin))


def _margin_of_places(places: Term) -> Term:
    if places.kind != "value" or not places.text.isdecimal():
        return places
    return Term("value", str(float(f"1e-{places.text}")).removesuffix(".0"))


def expected_error(term: Term) -> list[Term] | None:
    """What a `with` item such as `raises(KeyError)` says of the error; None for any other item."""
    if term.kind != "call" or not term.chain or not _RAISES.fullmatch(_parse_name(term.chain)[0]):
        return None
    pattern = term.get("match")
    return [*term.arguments, pattern] if pattern else term.arguments


def raises(action: Term, details: Sequence[Term]) -> Term:
    """The condition that an action raises. The error's type becomes a literal, as in `A|B`."""
    return op("raises", action, *map(_types_as_literal, details))


def _types_as_literal(detail: Term) -> Term:
    names = sorted(kind.last_name for kind in as_items(detail))
    return Term("value", "|".join(names)) if all(names) and not detail.values else detail


def _simplify(sign: str, left: Term, right: Term, negated: bool) -> list[Term]:
    """Simpler conditions that say the same as a comparison; none if it is already the simplest."""
    if sign in _FLIPPED:
        return [_negate_if(negated, op(_FLIPPED[sign], right, left))]
    if sign in _OPPOSITE and negated:
        return [op(_OPPOSITE[sign], right, left)]
    if sign in _OPPOSITE and left.last_name.lower() == "abs" and left.arguments:
        gap = left.arguments[0]
        is_difference = gap.text == "-" and len(gap.parts) > 1
        return [op("near", *_order(gap.parts), right)] if is_difference else []
    if sign == "is" and NULL in (left, right):
        return [_negate_if(negated, op("==", left, right))]
    if sign == "<" and left == ZERO and right.last_name == "len":
        return right.arguments[:1]
    if sign != "==":
        return []
    if simpler := _simplify_equality(left, right) or _simplify_equality(right, left):
        return [_negate_if(negated, simpler)]
    are_alike = left.kind == right.kind == "list" and len(left.parts) == len(right.parts)
    if are_alike and not negated and not left.pairs:
        return [op("==", *items) for items in zip(left.parts, right.parts, strict=True)]
    return []


def _simplify_equality(one: Term, other: Term) -> Term | None:
    if other in (TRUE, FALSE) and one.kind != "value":
        return _negate_if(other == FALSE, one)
    if one.kind == "member" and one.text == "length":
        return op("==", _apply("len", one.parts[0]), other)
    if other == ZERO and one.last_name == "len" and one.arguments:
        return op("not", one.arguments[0])
    return None


def _order(operands: Sequence[Term]) -> list[Term]:
    """Puts what is computed before what is written out."""
    return sorted(
        operands, key=lambda term: (not term.texts("name", "foreign"), term.values, repr(term))
    )
