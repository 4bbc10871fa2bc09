"""Every assertion library's way of saying a thing, brought to one form."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from haltwright.source.testcode.terms import CAUGHT, FALSE, NULL, TRUE, Term, call, op

FAIL = FALSE  # what `fail()` asserts
_ZERO = Term("value", "0")
_SORTED = Term("name", "sorted")


class Claim(NamedTuple):
    """What an assertion holds to be so."""

    term: Term
    conditions: int = 0  # the branches and loops that it lies in, which may pass it by

    @property
    def relation(self) -> str:
        denied = (self.term.kind, self.term.text) == ("op", "not")
        inner = self.term.parts[0] if denied else self.term
        return "not " * denied + (inner.text if inner.kind == "op" else "true")

    @property
    def operands(self) -> tuple[Term, ...]:
        inner = self.term.parts[0] if self.relation.startswith("not ") else self.term
        return inner.parts if inner.kind == "op" else (inner,)


def _length(term: Term) -> Term:
    return call(Term("name", "len"), term)


def _relation(sign: str) -> tuple[int, Callable[..., Term]]:
    return 2, lambda first, second: op(sign, first, second)


# Each meaning: its names, less `assert`, `to`, `be`, `is` and `not`; and how many operands it has.
_MEANINGS: dict[str, tuple[int, Callable[..., Term]]] = {
    "|true|ok|truthy": (1, lambda it: it),
    "false|falsy": (1, lambda it: op("not", it)),
    "none|null|nil|noerror": (1, lambda it: op("==", it, NULL)),
    "undefined": (1, lambda it: op("==", it, Term("value", "undefined"))),
    "empty": (1, lambda it: op("==", _length(it), _ZERO)),
    "(deep)?(strict)?(eq|eql|equals?(to)?)|(list|dict|set|tuple|sequence|multiline|array)equals?"
    "|tobe": _relation("=="),
    "ne": (2, lambda first, second: op("not", op("==", first, second))),
    "is|same": _relation("is"),
    "in": _relation("in"),
    "contains?|includes?": (2, lambda whole, part: op("in", part, whole)),
    "greater(than)?|above": _relation(">"),
    "greater(than)?(or)?equal": _relation(">="),
    "less(than)?|below": _relation("<"),
    "less(than)?(or)?equal": _relation("<="),
    "(have|has)?(length|size|len)": (2, lambda it, size: op("==", _length(it), size)),
    "instance(of)?": (2, lambda *both: call(Term("name", "isinstance"), *both)),
    "regex(pmatches)?|match": _relation("matches"),
    "(count|items)equal": (2, lambda *both: op("==", *(call(_SORTED, each) for each in both))),
}
_FAILS = re.compile(r"fail|Fail(Now)?|Fatalf?|Errorf?|panic|unreachable")
_ASSERTS = re.compile(r"(debug_)?assert\w*")
_LIBRARIES = ("assert", "require", "strict", "Assert", "Assertions")
# Tape, tap and AVA make their assertions through the test's argument.
_ON_THE_TEST = re.compile(
    r"(?i)(not)?(deep)?(strict|loose)?(equals?|same|ok|is|match)|assert|true|false|truthy|falsy|throws"
)
_EXPECTS = ("expect", "assertThat")
_RAISES = re.compile(r"raises(regexp?)?|throws?(error|exactly)?|rejects|warns(regex)?|panics")
_NEAR = re.compile(r"almostequals?|closeto|indelta")
_TOLERANCES = ("rel", "abs", "delta")
_FLIPPED = {">": "<", ">=": "<="}
_OPPOSITE = {"<": "<=", "<=": "<"}


def asserted(term: Term, language: str, last_call: Callable[[Term], Term]) -> Term | None:
    """What a call asserts, if it is an assertion. `last_call` says what a function does."""
    chain, arguments = term.chain, term.arguments
    if not chain:
        return None
    if _is_failure(term, language):
        return FAIL
    if term.parts[0] == Term("member", "match", [CAUGHT]) and arguments:
        return op("matches", CAUGHT, arguments[0])
    if chain[-1] == "assertThat" and arguments[1:] and arguments[-1].kind == "call":
        return _matched(*arguments[-2:])
    if len(chain) > 1 and (subject := _expected_of(term.parts[0])):
        arguments = [subject, *arguments]
    elif not _is_assertion(chain, language):
        return None
    elif language == "go":
        arguments = arguments[1:]  # `t`
    name, denied = _meaning_of(chain)
    if _RAISES.fullmatch(name) or "rejects" in chain:
        meant = _raising(term, arguments, language, last_call)
    else:
        meant = _comparison(term, name, arguments, language)
    return op("not", meant) if denied else meant


def _is_assertion(chain: Sequence[str], language: str) -> bool:
    *owners, name = chain
    if owners in (["t"], ["$0"]) and language not in ("python", "rust", "go", "java"):
        return bool(_ON_THE_TEST.fullmatch(name))
    is_named = _ASSERTS.fullmatch(name) or (owners and owners[-1] in _LIBRARIES)
    return bool(is_named) and name not in _EXPECTS


def _matched(subject: Term, matcher: Term) -> Term:
    """Hamcrest's `assertThat(x, is(not(2)))`."""
    if matcher.kind != "call":
        return op("==", subject, matcher)
    if matcher.last in ("is", "equalTo", "not") and len(matcher.arguments) == 1:
        inner = _matched(subject, matcher.arguments[0])
        return op("not", inner) if matcher.last == "not" else inner
    name, denied = _meaning_of([matcher.last.removesuffix("Value")])
    meant = _comparison(matcher, name, [subject, *matcher.arguments], "java")
    return op("not", meant) if denied else meant


def _is_failure(term: Term, language: str) -> bool:
    *owners, name = term.chain
    if language == "go":
        on_test = bool(owners) and owners[0] in ("t", "tb", "b", "tt")
        return on_test and bool(_FAILS.fullmatch(name))
    return name in ("fail", "panic", "unreachable") and set(owners) <= {
        *("self", "pytest", "expect", *_LIBRARIES)
    }


def _expected_of(term: Term) -> Term | None:
    """The `x` of `expect(x).not.toBe`."""
    while term.kind in ("member", "call"):
        if term.kind == "call" and term.last in (*_EXPECTS, "soft") and term.arguments:
            return term.arguments[0]
        term = term.parts[0]
    return None


def _meaning_of(chain: Sequence[str]) -> tuple[str, bool]:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+", chain[-1])]
    denied = ("not" in words) != ("not" in chain)
    words = [word for word in words if word not in ("debug", "assert", "not", "does")]
    name = "".join(words)
    if name == "tobedefined":
        return "undefined", not denied
    return name if name in ("tobe", "is") else re.sub(r"^(tobe|to|is)", "", name), denied


def _comparison(term: Term, name: str, arguments: list[Term], language: str) -> Term:
    if _NEAR.fullmatch(name) and arguments[1:]:
        numbers = [each for each in arguments[2:] if each.string is None]
        numbers = numbers if name == "indelta" else list(map(_from_places, numbers))
        return op("near", *_ordered(arguments[:2]), *numbers, *_margins(term))
    for names, (size, build) in _MEANINGS.items():
        if re.fullmatch(names, name) and len(arguments) >= size:
            if language == "java" and len(arguments) > size:
                return _junit(term, name, arguments)
            meant = build(*arguments[:size])
            # Only there does a truthy value differ from `true`.
            is_strict = language not in ("python", "rust", "go", "java") and meant.text == "=="
            return op("is", *meant.parts) if is_strict and {TRUE, FALSE} & {*meant.parts} else meant
    owner = term.parts[0].parts[:1] if name.startswith(("called", "any", "has", "await")) else ()
    keywords = [part for part in term.parts[1:] if part.kind == "pair" and "msg" not in part.text]
    return op(name, *owner, *arguments, *keywords)


def _margins(term: Term) -> list[Term]:
    places = map(_from_places, filter(None, [term.get("places")]))
    return [*places, *filter(None, map(term.get, _TOLERANCES))]


def _from_places(places: Term) -> Term:
    if places.kind != "value" or not places.text.isdecimal():
        return places
    return Term("value", str(float(f"1e-{places.text}")).removesuffix(".0"))


def _junit(term: Term, name: str, arguments: list[Term]) -> Term:
    """JUnit 4 takes a message first and JUnit 5 last. A number after the operands is a margin."""
    if arguments[-1].string is not None or arguments[-1].kind in ("closure", "op"):
        return _comparison(term, name, arguments[:-1], "java")
    if arguments[0].string is not None:
        return _comparison(term, name, arguments[1:], "java")
    return op("near", *_ordered(arguments[:2]), *arguments[2:])


def _raising(
    term: Term, arguments: list[Term], language: str, last_call: Callable[[Term], Term]
) -> Term:
    if language == "java":
        arguments = arguments[1::-1]
    elif language == "python":
        size = 2 if "Regex" in term.last else 1
        keywords = [part for part in term.parts[1:] if part.kind == "pair"]
        callee, *rest = arguments[size:] or [NULL]
        done = callee if callee.kind == "closure" else call(callee, *rest, *keywords)
        arguments = [done, *arguments[:size]]
    return raises(last_call(arguments[0]) if arguments else NULL, arguments[1:])


def expects_error(term: Term) -> list[Term] | None:
    """What a `with` item expects to be raised, if that is what it is for."""
    if term.kind != "call" or not term.chain or not _RAISES.fullmatch(_meaning_of(term.chain)[0]):
        return None
    return [*term.arguments, *filter(None, [term.get("match")])]


def raises(action: Term, details: Sequence[Term]) -> Term:
    """An error's type is an expected value like any other."""
    return op("raises", action, *map(_error_types, details))


def _error_types(detail: Term) -> Term:
    """Several that are allowed are written as `A|B`."""
    kinds = detail.parts if detail.kind == "list" else [detail]
    is_named = all(each.last for each in kinds) and not detail.values
    return Term("value", "|".join(sorted(each.last for each in kinds))) if is_named else detail


def simplest(term: Term, denied: bool = False) -> list[Term]:
    """An asserted condition as separate statements, each in its one spelling."""
    sign, parts = (term.text, term.parts) if term.kind == "op" else ("", ())
    if sign == "not":
        return simplest(parts[0], not denied)
    if sign == ("or" if denied else "and"):
        return [each for part in parts for each in simplest(part, denied)]
    if len(parts) == 2 and (plainer := _plainer(sign, *parts, denied)):
        return [each for part in plainer for each in simplest(part)]
    if sign in ("==", "is"):
        term = op(sign, *_ordered(parts))
    if term.kind == "call" and term.last in ("DeepEqual", "Equal") and len(term.arguments) == 2:
        return simplest(op("==", *term.arguments), denied)
    if term.kind == "call" and term.chain == ["re", "search"] and len(term.arguments) == 2:
        term = op("matches", *reversed(term.arguments))
    return [op("not", term) if denied else term]


def _plainer(sign: str, left: Term, right: Term, denied: bool) -> list[Term]:
    def signed(term: Term) -> list[Term]:
        return [op("not", term) if denied else term]

    if sign in _FLIPPED:
        return signed(op(_FLIPPED[sign], right, left))
    if sign in _OPPOSITE and denied:
        return [op(_OPPOSITE[sign], right, left)]
    if sign in _OPPOSITE and left.last.lower() == "abs" and left.arguments:
        gap = left.arguments[0]
        return (
            [op("near", *_ordered(gap.parts), right)] if gap.text == "-" and gap.parts[1:] else []
        )
    if sign == "is" and NULL in (left, right):
        return signed(op("==", left, right))
    if sign == "<" and left == _ZERO and right.last == "len":
        return right.arguments[:1]
    if sign != "==":
        return []
    if meant := _equality(left, right) or _equality(right, left):
        return signed(meant)
    alike = left.kind == right.kind == "list" and len(left.parts) == len(right.parts)
    if alike and not denied and "pair" not in {part.kind for part in left.parts}:
        return [op("==", *pair) for pair in zip(left.parts, right.parts, strict=True)]
    return []


def _equality(one: Term, other: Term) -> Term | None:
    if other in (TRUE, FALSE) and one.kind != "value":
        return one if other == TRUE else op("not", one)
    if one.kind == "member" and one.text == "length":
        return op("==", _length(one.parts[0]), other)
    if other == _ZERO and one.last == "len" and one.arguments:
        return op("not", one.arguments[0])
    if other.kind == "call" and other.last == "approx" and other.arguments:
        expected, *numbers = other.arguments
        return op("near", *_ordered([one, expected]), *numbers, *_margins(other))
    return None


def _ordered(operands: Sequence[Term]) -> list[Term]:
    """What is computed comes before what is written out."""
    return sorted(operands, key=lambda it: (not it.texts("name", "foreign"), it.values, repr(it)))
