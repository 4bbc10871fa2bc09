"""Goes through a test's statements, to find the assertions that can fail it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.source.testcode.assertions import FAIL, Claim, expects_error, raises, simplest
from haltwright.source.testcode.evaluation import Evaluator
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.scopes import Library, Scope
from haltwright.source.testcode.swallowed_assertions import catches_failures, muffles
from haltwright.source.testcode.terms import CAUGHT, NOTHING, NULL, Term, op, truth
from haltwright.source.testcode.values import Frame, items

_UNKNOWN = Term("foreign", "…")
_MOST_STATEMENTS = 50_000
_STATEMENTS = ("assign", "if", "for", "return", "function")  # the rest can be a block's value


class Execution(Evaluator):
    """Running a statement gives its way out, if any: "return", "fail" and so on."""

    def __init__(self, library: Library, scope: Scope, language: str, test: Test) -> None:
        super().__init__(library, scope, language, test)
        self._results: list[Term] = []
        self._exits = 0  # the early ways out that lie behind the current statement
        self._failures = 0
        self._entered = 0  # how many of the conditions lie outside the current function
        self._outside = 0  # and outside the innermost `try`
        self._open = [NOTHING]  # the statements that are being run, the innermost last
        self._left = _MOST_STATEMENTS

    def body(self, block: Term, frame: Frame) -> Term:
        outer = self._results, self._exits, self._entered
        self._results, self._entered = [], len(self.conditions)
        if self.language == "rust" and block.parts and block.parts[-1].kind not in _STATEMENTS:
            block = block.having([*block.parts[:-1], _returned(block.parts[-1])])
        self._run(block, frame)
        results, (self._results, self._exits, self._entered) = self._results, outer
        return Term("either", "", results) if results[1:] else next(iter(results), NOTHING)

    def claim(self, condition: Term) -> None:
        around, statement = self.conditions, self._open[-1]
        if condition == FAIL:
            self._failures += 1
            if around[self._outside :]:  # `if wrong: fail()` asserts that it is not wrong
                condition, around = op("not", around[-1]), around[:-1]
                statement = next((it for it in reversed(self._open) if it.kind == "if"), statement)
        for term in simplest(condition):
            self.test.claims[Claim(term, len(around) + self._exits + self.doubts)] += 1
            self.test.statements.setdefault(term, statement)

    def loop(self, target: Term, over: Term, body: Term, frame: Frame) -> str:
        exits, rows = self._exits, items(over)
        for row in [Term("each", "", [over])] if rows is None else rows:
            self.bind(target, row, frame)
            with self._under(_UNKNOWN if rows is None else None):
                way_out = self._run(body, frame)
            self._exits = exits
            if way_out in ("return", "break"):
                return "return" if way_out == "return" and rows else ""
        return ""

    def _run(self, term: Term, frame: Frame) -> str:
        self._left -= 1
        if self._left < 0:
            return "return"
        self._open.append(term)
        way_out = self._statement(term, frame)
        self._open.pop()
        return way_out

    def _statement(self, term: Term, frame: Frame) -> str:
        match term.kind:
            case "block":
                return next(filter(None, (self._run(each, frame) for each in term.parts)), "")
            case "if":
                return self._if(term, frame)
            case "for":
                return self.loop(
                    term.parts[0], self.value(term.parts[1], frame), term.parts[2], frame
                )
            case "try":
                return self._try(term, frame)
            case "with":
                return self._with(term, frame)
            case "return" | "break" | "continue" | "yield":
                for part in term.parts:  # what a helper answers depends on what led it there
                    self._results += [*self.conditions[self._entered :], self.value(part, frame)]
                return "" if term.kind == "yield" else term.kind
        return self._simple(term, frame)

    def _simple(self, term: Term, frame: Frame) -> str:
        if term.kind == "assign":
            self.bind(term.parts[0], self.value(term.parts[1], frame), frame)
        elif term.kind in ("function", "class") and term.text:
            self.value(term.parts[2], frame)  # its decorators
            frame.variables[term.text] = self.value(term, frame)
        elif term.kind == "assert":
            self.claim(self.value(term.parts[0], frame))
        elif term.kind == "throw":
            return self._throw(term, frame)
        elif (value := self.value(term, frame)).kind in ("member", "index", "op"):
            self.test.actions.append(value)  # it stands alone since it may raise
        return ""

    def _throw(self, term: Term, frame: Frame) -> str:
        done = len(self.test.actions)
        error = self.value(term.parts[0], frame) if term.parts else NULL
        del self.test.actions[done:]  # making its message is nothing that is tested
        if error.last == "SkipTest":
            self.test.switches |= set() if error.kind == "call" else {"skipped"}
        elif self.conditions or error.last == "AssertionError":
            self.claim(FAIL)
        return "fail"

    def _if(self, term: Term, frame: Frame) -> str:
        condition, then, otherwise = self.value(term.parts[0], frame), *term.parts[1:]
        if (holds := _settled(condition)) is False or (holds and not term.text):
            return self._run(then if holds else otherwise, frame)
        first, failed = self._branch(condition, then, frame)
        # After `if wrong: fail()`, what is left is no branch: the test has failed, or gets there.
        second, _ = self._branch(None if failed else op("not", condition), otherwise, frame)
        if first and second:
            return second if first == "fail" else first
        self._exits += any(way not in ("", "fail") for way in (first, second)) and not term.text
        return ""

    def _branch(self, condition: Term | None, block: Term, frame: Frame) -> tuple[str, bool]:
        failures = self._failures
        with self._under(condition):
            way_out = self._run(block, frame)
        failed = self._failures > failures and all(part.kind != "if" for part in block.parts)
        return "fail" if failed and way_out else way_out, failed

    def _try(self, term: Term, frame: Frame) -> str:
        attempt, *handlers, otherwise = term.parts
        before, done = self.test.claims.copy(), len(self.test.actions)
        outer, self._outside = self._outside, len(self.conditions)
        way_out = self._run(attempt, frame)
        made, last = self.test.claims - before, self.test.actions[done:][-1:]
        way_out = way_out or self._run(otherwise, frame)
        self._outside = outer
        # `try: f(); fail()` with a handler is the long way to say that `f` raises.
        fails = Counter(it for it in self.test.claims - before if it.term == FAIL and handlers)
        self.test.claims -= fails
        for types, handler in (each.parts for each in handlers):
            self.bind(_error_name(types, self.language), CAUGHT, frame)
            with self._under(None if fails and not handlers[1:] else _UNKNOWN):
                rethrows = self._fails(handler, frame)
            if not rethrows and catches_failures(self.value(types, frame), self.language):
                self.test.claims -= made
                if not fails.keys().isdisjoint(made):
                    continue  # it swallows the failure too
            if fails and not rethrows:
                self.claim(raises(next(iter(last), NULL), _caught(types, self.language)))
        return "" if handlers and way_out == "fail" else way_out

    def _fails(self, handler: Term, frame: Frame) -> bool:
        """A handler that fails the test says no more than its absence would."""
        failures, before = self._failures, self.test.claims.copy()
        way_out = self._run(handler, frame)
        for claim in self.test.claims - before:
            if claim.operands == (_UNKNOWN,):
                del self.test.claims[claim]
        return way_out == "fail" or self._failures > failures

    def is_muffling(self, wrapper: Term, frame: Frame) -> bool:
        """Whether a decorator or a `with` item is a helper that hides failures."""
        found = self.library.definition(frame.scope, wrapper.last)
        return bool(found and muffles(found[0], self.language))

    def _with(self, term: Term, frame: Frame) -> str:
        managers = []
        for each in term.parts[0].parts:
            written = each.parts[1] if each.kind == "assign" else each
            is_check = expects_error(written) is not None
            parts = (self.value(part, frame) for part in written.parts)
            managers.append(written.having(parts) if is_check else self.value(written, frame))
            if each.kind == "assign":
                self.bind(each.parts[0], CAUGHT if is_check else managers[-1], frame)
        before, done = self.test.claims.copy(), len(self.test.actions)
        written_items = (it.parts[1] if it.kind == "assign" else it for it in term.parts[0].parts)
        with self.unheard(any(self.is_muffling(it, frame) for it in written_items)):
            way_out = self._run(term.parts[1], frame)
        last = [] if way_out == "fail" else self.test.actions[done:]  # it raised that by itself
        for manager in managers:
            errors = expects_error(manager)
            catches = errors is not None or manager.last == "suppress"
            if catches and catches_failures(manager, self.language):
                self.test.claims = before
            if errors is not None:
                self.claim(raises(next(reversed(last), NULL), errors))
        return "" if way_out == "fail" else way_out

    @contextmanager
    def _under(self, condition: Term | None) -> Iterator[None]:
        outer = self.conditions
        self.conditions = [*outer, condition] if condition else outer
        yield
        self.conditions = outer


def _returned(value: Term) -> Term:
    return Term("return", "", [value], value.node)


def _settled(condition: Term) -> bool | None:
    """A branch for Python 2 is dead, so dropping it takes nothing from a test."""
    if condition.last in ("PY2", "PY3"):
        return condition.last == "PY3"
    if "version_info" in condition.texts("member") and condition.values[-1:] in (("2",), ("3",)):
        is_two = condition.values[-1] == "2"
        return {"<": False, ">=": True, "==": not is_two}.get(condition.text)
    return truth(condition)


def _error_name(types: Term, language: str) -> Term:
    """What a handler calls the error."""
    first = next(iter(types.parts), NOTHING)
    if language == "java":
        return first.parts[-1] if first.parts else NOTHING
    return first if language != "python" else first.parts[0] if first.kind == "assign" else NOTHING


def _caught(types: Term, language: str) -> list[Term]:
    first = next(iter(types.parts), None)
    if first is None or language not in ("python", "java"):
        return []
    if language == "java":
        return list(first.parts[0].parts)
    return [first.parts[1] if first.kind == "assign" else first]
