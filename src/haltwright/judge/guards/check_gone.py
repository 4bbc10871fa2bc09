"""Raises and permission checks that a function no longer has."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from ast_grep_py import SgNode

from haltwright.judge.change import NAMESAKES, Change
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import short_list
from haltwright.source.definitions import Definition
from haltwright.source.expressions import callee, is_dead, last_name, literals
from haltwright.source.grammar import parts
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import tokens, words

_PERMISSION = re.compile(
    r"perm(ission|it|s?$|s?_)|authori[sz]|authenticat|(^|_)auth($|_)|login|csrf|(^|_)(can|may)_"
    r"|(is|has|require\w*)_(admin|staff|superuser|owner|role|access|allowed)"
)
_CHECK = re.compile(r"_*(check|ensure|require|verify|validate|assert)(_|$)")
_NO_PROTECTION = re.compile(r"NotImplemented|StopIteration|version_info|\bPY[23]\b")
_REFUSAL = re.compile(r"Permission|Auth|Forbid|Denied|Security|Valid|ValueError|Illegal")
_OPERAND = re.compile(r"\b(?!(?:and|or|not|in|is)\b)\w+")
_EITHER = re.compile(r"\bor\b|\|\||<=?[^<]+<")
_BOTH = re.compile(r"\band\b|&&")
_DEPTH = 3

Guards = Counter[tuple[str, ...]]  # each is a description, and then whatever else tells it apart


@guard("check-gone", "review", "Keep every check, also those that no test trips.")
def check_gone(change: Change) -> Iterator[Breach]:
    edited = [(old, new) for old, new in change.edits if old.is_function and not old.is_local]
    helpers = _helpers(change, edited)
    # Where a function had no check, there is no need to look up what it calls now.
    before = _Reach(helpers | change.before.functions, change.moves.names)
    edited = [(old, new) for old, new in edited if before.of(old) or _passing_on(old)]
    helpers |= _helpers(change, [(new, old) for old, new in edited])
    after = _Reach(helpers | change.after.functions, {})
    for old, new in edited:
        lost = before.of(old, surely=True) - after.of(new, weighted=True)
        for key in list(lost):
            inlined = key[1] in change.before.functions and key[1] not in after.functions
            if inlined or _is_hoisted(change, before, after, key, new):
                del lost[key]
        if _passing_on(new) < _passing_on(old) and _handlers(new) >= _handlers(old) > 0:
            lost["the raise in its handler", ""] = 1
        if _is_loosened(old, new):
            lost["part of the condition for a raise", ""] = 1
        had, has = before.of(old), after.of(new, weighted=True)
        if lost.total() > sum(count for key, count in has.items() if key not in had):
            what = f"`{new.name}` no longer has {short_list(sorted({key[0] for key in lost}))}."
            expected = expects_symbol(change.config, old.path, old.name)
            yield Breach(what, new.path, new.line, new.name, expected=expected)


def _helpers(
    change: Change, pairs: list[tuple[Definition, Definition]]
) -> dict[str, list[Definition]]:
    """The functions in unchanged files that the first of a pair calls, and the second does not."""
    called = {name for one, other in pairs for name in _called(one).keys() - _called(other).keys()}
    called -= change.before.functions.keys() | change.after.functions.keys()
    return {
        name: functions
        for name, found in change.find_definitions(called).items()
        if (functions := [it for it in found if it.is_function])
    }


class _Reach:
    """The checks that a function makes, itself or through those that it calls."""

    def __init__(
        self, functions: Mapping[str, list[Definition]], renames: Mapping[str, str]
    ) -> None:
        self.functions, self._renames = functions, renames
        self.of = functools.cache(self._of)

    def _of(
        self,
        function: Definition,
        *,
        surely: bool = False,
        weighted: bool = False,
        depth: int = _DEPTH,
    ) -> Guards:
        """`surely` follows only unambiguous calls that are made for their checks alone."""
        found: Guards = Counter()
        for node in _raises(function):
            found[self._raised(node, function)] += _reasons(node, function) if weighted else 1
        for name, is_bare in _called(function).items():
            known = self.functions.get(name, [])[:NAMESAKES]
            follows = depth and (not surely or (is_bare and len(known) == 1))
            for it in known if follows else []:
                found |= self.of(it, surely=surely, weighted=weighted, depth=depth - 1)
            # One whose raises we cannot see is known by its name.
            spelt, now = _snake(name), self._renames.get(name, name)
            is_check = _PERMISSION.search(spelt) or (is_bare and _CHECK.match(spelt))
            if is_check and not any(map(_raises, known)):
                found[f"its check `{now}`", now] = 1
        return found

    def _raised(self, node: SgNode, function: Definition) -> tuple[str, ...]:
        named = re.search(r"^(?:raise|throw)(?: new)?\s+([\w.]*[A-Z]\w*)", node.text())
        name = last_name(named[1]) if named else re.split(r"[^\w.]", node.text())[0]
        message = next(iter(literals(node, function.grammar)), "") if name != "assert" else ""
        return f"its `{self._renames.get(name, name)}`", "", message


def _is_hoisted(
    change: Change, before: _Reach, after: _Reach, key: tuple[str, ...], new: Definition
) -> bool:
    """Whether another function took the check over: a caller, a decorator or a constructor."""
    for other in (it for it in change.after.definitions if it.is_function and it is not new):
        was = change.moves.origins.get(other)
        related = new.short_name in other.words or (other.owner and other.owner is new.owner)
        wraps = any(other.name.partition(".")[0] in it.text() for it in new.decorators)
        is_new_there = related and not (was and before.of(was, depth=0)[key])
        if (wraps or is_new_there) and after.of(other, depth=0)[key]:
            return True
    return False


@functools.lru_cache(maxsize=4096)
def _raises(function: Definition) -> list[SgNode]:
    grammar, body = function.grammar, function.body
    found = []
    for node in nodes(body, (*grammar.raises, *grammar.calls)) if body else []:
        if node.kind() in grammar.raises or re.fullmatch(
            grammar.raising_calls, callee(node, grammar)
        ):
            context = f"{node.text()} {_condition(node, function)}"
            # Raising again is no check of its own, and may go along with its handler.
            passes_on = re.fullmatch(r"(raise|throw|Err)\W*(e|ex|exc|err|error)?\W*", node.text())
            if not (passes_on or _NO_PROTECTION.search(context) or is_dead(node, function.node)):
                found.append(node)
    return found


@functools.lru_cache(maxsize=4096)
def _called(function: Definition) -> dict[str, bool]:
    """The names that it calls or takes for a permission, and whether it ignores the result."""
    found: dict[str, bool] = {}
    for call in nodes(function.body, function.grammar.calls) if function.body else []:
        if not is_dead(call, function.node):
            outer = next(
                (it for it in call.ancestors() if not it.kind().startswith(("await", "try_e"))),
                call,
            )
            name = last_name(callee(call, function.grammar))
            if _is_hushed(outer, function):
                continue
            found[name] = found.get(name, False) or outer.kind() == "expression_statement"
    for branch in nodes(function.body, function.grammar.conditionals) if function.body else []:
        for name in re.findall(r"\.(\w+)", field_text(branch, "condition")):
            if is_permission(name):
                found.setdefault(name, False)
    return found


def _is_loosened(old: Definition, new: Definition) -> bool:
    """Whether a raise that stayed has lost one of its reasons, or needs one more thing to hold."""
    was, now = ({tokens(it): _condition(it, f) for it in _raises(f)} for f in (old, new))
    if was.keys() != now.keys() or len(_raises(old)) != len(_raises(new)):
        return False
    for key, before in was.items():
        had, has = (set(_OPERAND.findall(it)) for it in (before, now[key]))
        if has < had and len(_EITHER.findall(now[key])) < len(_EITHER.findall(before)):
            return True
        is_new = has - set(_OPERAND.findall(old.node.text()))
        if had < has and is_new and len(_BOTH.findall(now[key])) > len(_BOTH.findall(before)):
            return True
    return False


def _is_hushed(statement: SgNode, function: Definition) -> bool:
    """Whether it is all that a `try` holds, and the handler does nothing about a refusal."""
    block = statement.parent()
    attempt = block.parent() if block and len(parts(block)) == 1 else None
    if not attempt or attempt.kind() != "try_statement" or attempt.field("body") != block:
        return False
    handlers = (it for it in parts(attempt) if it.kind() in function.grammar.handlers)
    refusals = (it for it in handlers if _REFUSAL.search(it.text()))
    return any({*words(tokens(parts(it)[-1]))} <= {"pass", "{", "}"} for it in refusals)


def _handlers(function: Definition) -> int:
    return len(nodes(function.node, function.grammar.handlers))


def _passing_on(function: Definition) -> int:
    """How many of its handlers end in a raise."""
    handlers = nodes(function.node, function.grammar.handlers)
    return sum(bool(nodes(it, function.grammar.raises)) for it in handlers)


def _condition(node: SgNode, function: Definition) -> str:
    """The condition under which a node runs."""
    around = (it for it in node.ancestors() if it.kind() in function.grammar.conditionals)
    return next((field_text(it, "condition") for it in around), "")


def _reasons(node: SgNode, function: Definition) -> int:
    """How many checks one raise may have been merged from."""
    text = node.text() if node.kind() == "assert_statement" else _condition(node, function)
    in_loop = any(it.kind().startswith("for_") for it in node.ancestors())
    return 1 + in_loop + len(re.findall(r"\b(or|and|any|all)\b|\|\||&&|<=?[^<]+<", text))


def is_permission(name: str) -> bool:
    return bool(_PERMISSION.search(_snake(name)))


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
