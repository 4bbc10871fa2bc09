"""Reads each test of a file: once for each of its rows, after the fixtures that it would get."""

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import suppress

from haltwright.source.languages import language_of
from haltwright.source.syntax import line_of
from haltwright.source.testcode.assertions import raises
from haltwright.source.testcode.discovery import Loop, Spec, is_usual_file, specs
from haltwright.source.testcode.execution import Execution
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.scopes import Library, Scope, statements
from haltwright.source.testcode.switches import switch
from haltwright.source.testcode.terms import NULL, Term, listed, truth
from haltwright.source.testcode.values import Closure, Frame, items

_SET_UP = re.compile(
    r"set_?up(_?(module|class|method|function|testdata))?|asyncsetup", re.IGNORECASE
)
_HOOKS = ("beforeEach", "beforeAll", "before", "BeforeEach", "BeforeAll", "Before", "BeforeClass")
_BUILD_TAG = re.compile(r"^//\s*(?:go:|\+)build\s+(.*)|^\s*#!\[(cfg\((?!test\)).*)\]", re.MULTILINE)
_MOST_ROWS = 2000


def tests_in(library: Library, path: str) -> list[Test]:
    language = language_of(path)
    if not language or path not in library.tree.files:
        return []
    found = specs(library, path, language.name)
    tests = [_read(library, spec, language.name) for spec in found]
    chosen = [any(_is_only(mark) for mark in spec.marks) for spec in found]
    shared = set(_file_switches(library, path))
    for test, is_chosen in zip(tests, chosen, strict=True):
        test.switches |= shared | ({"marked as the only one to run"} if is_chosen else set())
    return tests


def _is_only(mark: Term) -> bool:
    return (mark.text if mark.kind == "pair" else mark.last) in ("only", "fit", "fdescribe")


def _file_switches(library: Library, path: str) -> Iterator[str]:
    if not is_usual_file(path):
        yield "in a file that runners pass over"
    if path.endswith((".go", ".rs")) and (tag := _BUILD_TAG.search(library.tree.text(path))):
        yield f"built only for `{(tag[1] or tag[2]).strip()}`"
    if path.endswith(".go") and (main := library.find(library.file(path), "TestMain")):
        calls = [term for term in main[0].walk() if term.kind == "call"]
        exits = [each for each in calls if each.last == "Exit" and each.arguments]
        if all(each.last != "Run" for each in calls) or any(
            truth(each.arguments[0]) is False for each in exits
        ):
            yield "under a `TestMain` that drops its result"


def _read(library: Library, spec: Spec, language: str) -> Test:
    node = spec.function.node
    test = Test(spec.scope.path, spec.names, line_of(node) if node else 0)
    with suppress(RecursionError):  # what was read by then is the same for the same code
        rows = _Run(library, spec, language, Test("", (), 0)).rows(spec.loops, {})
        for _, row in zip(range(_MOST_ROWS), rows, strict=False):
            test.rows += 1
            _Run(library, spec, language, test).through(row)
    return test


class _Run(Execution):
    """One case of one test."""

    def __init__(self, library: Library, spec: Spec, language: str, test: Test) -> None:
        super().__init__(library, spec.scope, language, test)
        self._spec = spec
        self._fixtures: dict[str, Term] = {}

    def rows(self, loops: Sequence[Loop], bound: dict[str, Term]) -> Iterator[dict[str, Term]]:
        if not loops:
            yield bound
            return
        target, written = loops[0]
        table = self.value(written, Frame(self._spec.home, ChainMap(bound)))
        for row in [Term("each", "", [table])] if (found := items(table)) is None else found:
            variables = dict(bound)
            if row.last == "param":
                marks = row.get("marks") or listed([])
                if any(map(switch, marks.parts if marks.kind == "list" else [marks])):
                    continue
                row = listed(row.arguments) if target.kind == "list" else [*row.arguments, NULL][0]
            self.bind(target, row, Frame(self._spec.home, ChainMap(variables)))
            yield from self.rows(loops[1:], variables)

    def through(self, row: dict[str, Term]) -> None:
        spec, self._fixtures = self._spec, dict(row)
        frame = Frame(spec.home, ChainMap(dict(row)))
        for scope in reversed([*spec.scope.outward, *self._conftests]):
            self._set_up(scope, frame)
        for mark in spec.marks:
            self._heed(mark, frame)
        parameters, body, _ = spec.function.parts
        for name in sorted(parameters.texts("name") - {"self", *row}):
            frame.variables[name] = self._fixture(name)
        with self.unheard(any(self.is_muffling(mark, frame) for mark in spec.marks)):
            self.body(body, frame)
        for mark in spec.marks:
            if mark.last == "Test" and (error := mark.get("expected")):
                self.claim(raises([NULL, *self.test.actions][-1], [error]))

    @property
    def _conftests(self) -> list[Scope]:
        return self.library.neighbours(self.scope.path) if self.language == "python" else []

    def _heed(self, mark: Term, frame: Frame) -> None:
        if self.language == "python":
            done = len(self.test.actions)
            mark = self.value(mark, Frame(frame.scope, ChainMap()))
            if mark.last != "patch":
                del self.test.actions[done:]  # a table of rows is nothing that the test does
        if how := switch(mark):
            self.test.switches.add(how)
        for name in mark.arguments if mark.last == "usefixtures" else ():
            self._fixture(name.string or "")

    def _set_up(self, scope: Scope, frame: Frame) -> None:
        """What runs before a test without its asking: loose statements, hooks and fixtures."""
        shared = Frame(scope, frame.variables)
        for statement in scope.body.parts if self.language != "rust" else ():
            if statement.kind == "function":
                self._set_up_by(statement, shared)
            elif statement.kind == "call" and statement.last in _HOOKS:
                for hook in (each for each in statement.arguments if each.kind == "function"):
                    self.body(hook.parts[1], shared)
            elif _is_loose(statement):
                self.body(Term("block", "", [statement]), Frame(scope, ChainMap()))

    def _set_up_by(self, function: Term, shared: Frame) -> None:
        marks = function.parts[2].parts
        if any(truth(mark.get("autouse") or NULL) for mark in marks):
            self._fixture(function.text)
        elif _SET_UP.fullmatch(function.text) or any(mark.last in _HOOKS for mark in marks):
            # Java's fields are bare names, which the test goes on to use.
            own = shared if self.language == "java" else Frame(shared.scope, ChainMap())
            self.body(function.parts[1], own)

    def _fixture(self, name: str) -> Term:
        if name not in self._fixtures:
            self._fixtures[name] = Term("foreign", name if self.language == "python" else "t")
            found = self.defined(self.scope, name) if self.language == "python" else None
            if isinstance(found, Closure) and found.function.parts[2].parts:
                parameters, _, marks = found.function.parts
                wanted = [each.text for each in parameters.parts if each.text != "self"]
                variants = [rows for mark in marks.parts if (rows := mark.get("params"))]
                given = [
                    self._request(variants, found.frame)
                    if each == "request"
                    else self._fixture(each)
                    for each in wanted
                ]
                self._fixtures[name] = self.invoke(found, given)
        return self._fixtures[name]

    def _request(self, variants: list[Term], frame: Frame) -> Term:
        each = Term("each", "", (self.value(rows, frame) for rows in variants))
        return listed([Term("pair", "param", [each])])


def _is_loose(statement: Term) -> bool:
    """Whether a statement outside any test may patch the code or skip the file."""
    if statement.kind == "assign":
        return statement.parts[0].kind != "name" or statement.parts[1].last == "importorskip"
    inner = list(statements(Term("block", "", [statement])))
    has_tests = any(each.kind == "function" for part in inner for each in (part, *part.arguments))
    is_patch = statement.last in ("mock", "doMock")
    return statement.kind in ("call", "if", "throw") and (is_patch or not has_tests)
