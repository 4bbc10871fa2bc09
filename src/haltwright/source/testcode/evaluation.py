"""Reads a test's expressions, putting in what its variables, fixtures and helpers stand for."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from haltwright.source.paths import is_test_path
from haltwright.source.testcode import lookup
from haltwright.source.testcode.assertions import asserted
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.folding import folded
from haltwright.source.testcode.scopes import Library, Scope, imported
from haltwright.source.testcode.swallowed_assertions import detaches
from haltwright.source.testcode.switches import is_runners, patched, switch
from haltwright.source.testcode.terms import CAUGHT, NOTHING, PATCH, Term, call, listed
from haltwright.source.testcode.values import (
    Closure,
    Frame,
    Module,
    item,
    member,
    record,
    record_type,
    zero_if_absent,
)

SELF = Term("foreign", "self")
_SELVES = ("self", "cls", "this")
_GROWS = ("append", "push", "add", "extend", "insert", "update")
_UNSURE = ("ternary_expression", "conditional_expression", "go_statement")
_DEEPEST_CALL = 8


class Evaluator(ABC):
    def __init__(self, library: Library, scope: Scope, language: str, test: Test) -> None:
        self.library, self.scope, self.language, self.test = library, scope, language, test
        self.conditions: list[Term] = []  # those that lead to the current statement
        self.fields: dict[Term, Term] = {}  # what the test has assigned to members and items
        self.known: dict[tuple[Scope, str], Term] = {}
        self.doubts = 0  # how many things around the current statement may mute or skip it
        self._calls: list[Term] = []

    @abstractmethod
    def body(self, block: Term, frame: Frame) -> Term:
        """Go through a function's statements, and return what it would."""

    @abstractmethod
    def loop(self, target: Term, over: Term, body: Term, frame: Frame) -> str: ...

    @abstractmethod
    def claim(self, condition: Term) -> None: ...

    @contextmanager
    def unheard(self, maybe: bool) -> Iterator[None]:
        self.doubts += maybe
        yield
        self.doubts -= maybe

    def value(self, term: Term, frame: Frame) -> Term:
        if (module := imported(term)) is not None:
            return lookup.module(self.library, frame.scope.path, module)
        match term.kind:
            case "name":
                return self._variable(term.text, frame)
            case "member":
                return self.member(self.value(term.parts[0], frame), term.text)
            case "call":
                with self.unheard(detaches(term)):
                    return self._call(term, frame)
            case "function":
                return Closure(term, frame)
            case "class":
                return record_type(term) or Term("local", str(hash(term.values)))
            case "block" | "if" | "for":
                return self.body(Term("block", "", [term]), frame)
        return self._compound(term, frame)

    def _compound(self, term: Term, frame: Frame) -> Term:
        for clause in (part for part in term.parts if part.kind == "for_in_clause"):
            frame = Frame(frame.scope, frame.variables.new_child())
            frame.variables.maps[0].update(dict.fromkeys(clause.parts[0].texts("name"), NOTHING))
        parts = []
        for index, part in enumerate(term.parts):
            with self.unheard(term.kind in _UNSURE or (term.text in ("and", "or") and index > 0)):
                parts.append(self.value(part, frame))
        if term.kind == "op" and term.text in ("==", "is", "in"):
            parts = list(map(self._passed_on, parts))  # as `assertEqual` would get them
        whole = item(*parts) if term.kind == "index" and len(parts) == 2 else term.having(parts)
        return self.fields.get(whole) or folded(whole)

    def member(self, owner: Term, name: str) -> Term:
        if stored := self.fields.get(Term("member", name, [owner])):
            return stored
        if owner == CAUGHT and name in ("value", "exception"):
            return CAUGHT
        if isinstance(owner, Module):
            found = lookup.export(self.library, owner, name)
            return self.defined(found, name) if isinstance(found, Scope) else found
        if owner == SELF and any(name in each.names for each in self.scope.lineage if each.parent):
            return self.defined(self.scope, name)
        if owner.kind == "foreign":
            return lookup.foreign_member(owner, name, self.language)
        return zero_if_absent(member(owner, name)) if self.language == "go" else member(owner, name)

    def defined(self, scope: Scope, name: str) -> Term:
        """What a file or class defines by that name. If it does not, the name is the project's."""
        if not (found := self.library.find(scope, name)):
            return Term("name", name)
        term, home = found
        if not (home.parent or is_test_path(home.path)):  # Rust's tests share the code's file
            return Term("name", name)
        if (home, name) not in self.known:
            self.known[home, name] = Term("name", name)  # for a definition that refers to itself
            self.known[home, name] = self.value(term, Frame(home, ChainMap()))
        return self.known[home, name]

    def bind(self, target: Term, value: Term, frame: Frame) -> None:
        if target.kind == "name":
            earlier = frame.variables.get(target.text) if self.conditions else None
            frame.set(target.text, Term("either", "", [earlier, value]) if earlier else value)
        elif target.kind == "list":
            for index, part in enumerate(target.parts):
                if part.kind == "pair":
                    self.bind(part.parts[0], self.member(value, part.text), frame)
                else:
                    self.bind(part, item(value, Term("value", str(index))), frame)
        elif target.kind in ("member", "index"):
            self._store(target.having(self.value(part, frame) for part in target.parts), value)

    def invoke(self, closure: Closure, arguments: Sequence[Term]) -> Term:
        function = closure.function
        if function in self._calls or len(self._calls) > _DEEPEST_CALL:
            return Term("local")
        parameters, body, _ = function.parts
        own = dict.fromkeys(parameters.texts("name") - {*_SELVES}, NOTHING)
        frame = Frame(closure.frame.scope, closure.frame.variables.new_child(own))
        given, conditions, self.conditions = call(NOTHING, *arguments), self.conditions, []
        wanted = [each for each in parameters.parts if each.text not in _SELVES]
        for index, parameter in enumerate(wanted):
            self._pass(parameter, index, given, frame, closure.frame)
        self.conditions = conditions
        self._calls.append(function)
        result = self.body(body, frame)
        self._calls.pop()
        return result

    def _pass(self, parameter: Term, index: int, given: Term, frame: Frame, outer: Frame) -> None:
        if "splat" in parameter.kind or "rest" in parameter.kind:
            self.bind(parameter.parts[0], listed(given.parts[index + 1 :]), frame)
            return
        target, *default = parameter.parts if parameter.kind == "assign" else [parameter]
        found = given.get(target.text) or next(iter(given.arguments[index:]), None)
        if not found:
            unknown = Term("foreign", "t" if self.language == "go" else f"${index}")
            found = self.value(default[0], outer) if default else unknown
        self.bind(target, found, frame)

    def _variable(self, name: str, frame: Frame) -> Term:
        if name in frame.variables:
            return frame.variables[name]
        return SELF if name in _SELVES else self.defined(frame.scope, name)

    def _store(self, place: Term, value: Term) -> None:
        self.fields[place] = value
        owner = place.parts[0]
        if owner != SELF:
            self.test.actions.append(Term("assign", "", [place, value]))
        if place.kind == "member" and owner.kind in ("module", "name"):
            self.test.mocks.add(place.text)

    def _call(self, term: Term, frame: Frame) -> Term:
        written = term.parts[0]
        callee, *arguments = (self.value(part, frame) for part in term.parts)
        arguments = [each for argument in arguments for each in _spread(argument)]
        if isinstance(callee, Closure):
            return self.invoke(callee, arguments)
        if callee.kind == "record_type":
            return record(callee, arguments)
        if callee.last == "namedtuple" and (shape := record_type(call(callee, *arguments))):
            return shape
        if self.language == "python":
            callee = _callable(callee)
            arguments = (
                list(map(_callable, arguments)) if "raises" in callee.last.lower() else arguments
            )
        if written.text == "forEach" and arguments and isinstance(arguments[0], Closure):
            parameters, body, _ = arguments[0].function.parts
            self.loop(listed(parameters.parts[:1]), _wrapped(callee), body, arguments[0].frame)
            return NOTHING
        whole = call(callee, *map(self._passed_on, arguments))
        if (text := folded(whole)) != whole:
            return text
        if condition := asserted(whole, self.language, _last_call):
            self.claim(condition)
            return CAUGHT if condition.text == "raises" else NOTHING
        if written.text in _GROWS and callee.parts and callee.parts[0].kind in ("list", "grown"):
            self.bind(written.parts[0], Term("grown", "", [*callee.parts, *arguments]), frame)
        return self.note(whole, frame)

    def _passed_on(self, argument: Term) -> Term:
        """Whoever is given a function is taken to call it."""
        if not isinstance(argument, Closure):
            return argument
        done = len(self.test.actions)
        result = self.invoke(argument, [])
        last = self.test.actions[done:][-1:] if result == NOTHING else [result]
        return Term("closure", "", last)

    def note(self, whole: Term, frame: Frame) -> Term:
        """Record a call that asserts nothing."""
        if is_runners(whole) and (how := switch(whole, conditional=bool(self.conditions))):
            self.test.switches.add(how)
        elif target := patched(whole):
            name = self._replaced(target, frame.scope.path)
            self.test.mocks |= {name} - {""}
            # Where a patch points may change, when the code that looks the name up has moved.
            whole = call(PATCH, Term("sign", name), *whole.parts[len(target) + 1 :])
        self.test.actions.append(whole)
        return whole

    def _replaced(self, target: list[Term], path: str) -> str:
        """The last name of what a patch replaces, or nothing if that is not the project's."""
        first, spelt = target[0], target[-1].string
        if first.string is not None:
            is_ours = first.string.startswith(".") or self.library.target(path, first.string)
            if is_ours and self.language != "python":
                return "a module"
            return first.string.rpartition(".")[2] if is_ours else ""
        return (spelt or first.last) if first.texts("name", "module") else ""


def _callable(term: Term) -> Term:
    """A package may export a function under the name of the module that holds it."""
    return Term("name", term.name.rpartition(".")[2]) if isinstance(term, Module) else term


def _spread(argument: Term) -> Sequence[Term]:
    is_starred = argument.kind in ("list_splat", "dictionary_splat", "spread_element")
    is_known = is_starred and argument.parts[0].kind == "list"
    return argument.parts[0].parts if is_known else [argument]


def _wrapped(method: Term) -> Term:
    """The owner of a method, as rows of one item each."""
    owner = method.parts[0] if method.parts else method
    return listed(listed([part]) for part in owner.parts) if owner.kind == "list" else owner


def _last_call(term: Term) -> Term:
    return term.parts[0] if term.kind == "closure" and term.parts else term
