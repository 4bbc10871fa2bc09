"""Finds the tests in a file, the way each language's runners do."""

import csv
import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from haltwright.source.testcode.scopes import Library, Scope, statements
from haltwright.source.testcode.terms import Term, listed, string

Loop = tuple[Term, Term]  # the names that a test is run once for each row of, and those rows

_PYTHON_FILE = re.compile(r"test.*\.py|.*_tests?\.py")
_PYTHON_CLASS = re.compile(r"Test.*|[^_].*Test(s|Case)?")
_SCRIPT_FILE = re.compile(r".*[._-](test|spec)\.\w+|(.*/)?test[^/]*")
_GO_LEAVES_OUT = re.compile(
    r"(^|/)[_.]|_(windows|darwin|ios|android|plan9|js|wasm|aix|solaris|(free|net|open)bsd)_test\.go$"
)
_JAVA_TESTS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory"}
_TEST_CALLS = ("it", "test", "specify", "xit", "xtest", "fit")
_SUITE_CALLS = ("describe", "suite", "context", "xdescribe", "fdescribe")


@dataclass(frozen=True)
class Spec:
    """A test as it is written."""

    names: tuple[str, ...]
    function: Term
    scope: Scope  # where it runs
    home: Scope  # where it is written, which for an inherited test is another class
    marks: tuple[Term, ...] = ()
    loops: tuple[Loop, ...] = ()


def specs(library: Library, path: str, language: str) -> list[Spec]:
    file = library.file(path)
    if language in ("python", "java", "rust", "go"):
        return list(_declared(library, file, (), language))
    return list(_called(Spec((), file.body, file, file), file.body))


def is_usual_file(path: str) -> bool:
    """Whether runners look in a file of this name unless told otherwise."""
    if path.endswith(".py"):
        return bool(_PYTHON_FILE.fullmatch(posixpath.basename(path)))
    if path.endswith(".go"):
        return path.endswith("_test.go") and not _GO_LEAVES_OUT.search(path)
    in_folder = re.search(r"(^|/)(test|__tests__)/", path)
    return path.endswith((".rs", ".java")) or bool(in_folder or _SCRIPT_FILE.fullmatch(path))


def _declared(
    library: Library, scope: Scope, names: tuple[str, ...], language: str
) -> Iterator[Spec]:
    members = {
        name: (term, home) for home in reversed(scope.lineage) for name, term in home.names.items()
    }
    holds_tests = language != "python" or not names or _is_test_class(scope)
    for name, (term, home) in members.items():
        if term.kind == "class":
            yield from _declared(library, library.inside(home, term), (*names, name), language)
        elif term.kind == "function" and holds_tests and _is_test(term, language):
            marks = (*term.parts[2].parts, *_marks_around(scope))
            loops = tuple(filter(None, (_rows(mark, term) for mark in marks)))
            yield Spec((*names, name), term, scope, home, marks, loops)


def _is_test_class(scope: Scope) -> bool:
    # pytest passes over a class with a constructor, unless it is a `TestCase`.
    is_plain = all({"__init__", "__new__"}.isdisjoint(each.names) for each in scope.lineage)
    if is_plain and _PYTHON_CLASS.fullmatch(scope.name):
        return True
    definitions = (each.parent.names.get(each.name) for each in scope.lineage if each.parent)
    bases = {
        base.last
        for each in definitions
        if each and each.kind == "class"
        for base in each.parts[0].parts
    }
    return bool(bases - {each.name for each in scope.lineage} - {"object", ""})


def _is_test(function: Term, language: str) -> bool:
    marks = {mark.last for mark in function.parts[2].parts}
    if language == "python":
        return function.text.startswith("test") and "fixture" not in marks
    if language == "go":
        return bool(re.match(r"(Test|Fuzz)(?![a-z]|Main$)", function.text))
    return bool(marks & _JAVA_TESTS if language == "java" else marks & {"test", "rstest"})


def _marks_around(scope: Scope) -> Iterator[Term]:
    for each in scope.outward:
        yield from each.marks
        if given := each.names.get("pytestmark"):
            yield from given.parts if given.kind == "list" else [given]
        if each.names.get("__test__") == Term("value", "false"):
            yield Term("name", "skip")


def _rows(mark: Term, function: Term) -> Loop | None:
    given = [*mark.arguments, *(part.parts[0] for part in mark.parts if part.kind == "pair")]
    parameters = [each for each in function.parts[0].parts if each.text != "self"]
    if mark.last == "parametrize" and given[1:]:
        spelt = [each.string or "" for each in given[0].parts] or (given[0].string or "").split(",")
        names = [Term("name", name.strip()) for name in spelt if name.strip()]
        return names[0] if len(names) == 1 and not given[0].parts else listed(names), given[1]
    if mark.last == "expand" and given:
        return listed(parameters), given[0]
    if mark.last == "ValueSource" and given and parameters:
        return parameters[0], given[0]
    if mark.last == "CsvSource" and given:
        lines = [each.string or "" for each in given[0].parts or given[:1]]
        table = csv.reader(lines, skipinitialspace=True, quotechar="'")
        return listed(parameters), listed(listed(map(_cell, row)) for row in table)
    return None


def _cell(text: str) -> Term:
    is_literal = re.fullmatch(r"-?\d+(\.\d+)?|true|false", text.strip())
    return Term("value", text.strip().removesuffix(".0")) if is_literal else string(text.strip())


def _called(around: Spec, block: Term) -> Iterator[Spec]:
    """JavaScript's tests are calls, which may stand in loops."""
    for statement in statements(block):
        if statement.kind == "for":
            target, rows, body = statement.parts
            yield from _called(_within(around, body, loops=[(target, rows)]), body)
        elif shared := _shared_tests(around, statement):
            names, body, _ = shared.parts
            loops = [(names, listed([listed(statement.arguments)]))]
            yield from _called(_within(around, body, loops=loops), body)
        callback = next((a for a in statement.arguments if a.kind == "function"), None)
        if not callback:
            continue
        parameters, body = callback.parts[0].parts, _statements_of(callback)
        if statement.parts[0].kind == "member" and statement.last == "forEach" and parameters:
            rows = statement.parts[0].parts[0]
            yield from _called(_within(around, body, loops=[(parameters[0], rows)]), body)
        elif statement.chain and statement.chain[0] in (*_TEST_CALLS, *_SUITE_CALLS):
            yield from _block_or_test(around, statement, callback)


def _shared_tests(around: Spec, statement: Term) -> Term | None:
    """The function that a statement calls, if it is the file's own and so may declare tests."""
    if statement.kind != "call" or statement.parts[0].kind != "name":
        return None
    scopes = around.scope.outward
    found = next((s.names[statement.last] for s in scopes if statement.last in s.names), None)
    if not found or found.kind != "function":
        return None
    return None if any(scope.body == found.parts[1] for scope in scopes) else found


def _statements_of(callback: Term) -> Term:
    body = callback.parts[1]
    return body.having(s.parts[0] if s.kind == "return" and s.parts else s for s in body.parts)


def _block_or_test(around: Spec, statement: Term, callback: Term) -> Iterator[Spec]:
    title = statement.arguments[0]
    pieces = title.parts if title.kind in ("template", "op") else [title]
    name = "".join("%s" if piece.string is None else piece.string for piece in pieces)
    modifiers = list(_modifiers(statement.parts[0]))
    options = [pair for each in statement.arguments if each.kind == "list" for pair in each.parts]
    names = callback.parts[0].parts
    loops = [
        (listed(names) if names[1:] else names[0], _table(each.arguments[0]))
        for each in modifiers
        if each.last in ("each", "for") and each.arguments and names
    ]
    body = _statements_of(callback)
    inner = _within(around, body, loops=loops, marks=[*modifiers, *options])
    inner = replace(inner, names=(*around.names, name))
    if statement.chain[0] in _SUITE_CALLS or "describe" in statement.chain:
        yield from _called(inner, body)
    else:
        function = Term("function", "", callback.parts, statement.node)
        yield replace(inner, function=function, scope=around.scope, home=around.scope)


def _table(rows: Term) -> Term:
    """A tagged template has a line of headings, and then cells with bars between them."""
    if rows.kind != "template" or not rows.parts:
        return rows
    headings = re.findall(r"\w+", rows.parts[0].text)
    cells = [it for it in rows.parts[1:] if not re.fullmatch(r"\s*[|\n]\s*", it.string or "")]
    pairs = [Term("pair", name, [it]) for name, it in zip(itertools.cycle(headings), cells)]
    size = len(headings) or 1
    return listed(listed(pairs[start : start + size]) for start in range(0, len(pairs), size))


def _modifiers(callee: Term) -> Iterator[Term]:
    """Of `it.skipIf(a).each(b)`: the calls to `each` and `skipIf`, and `it`."""
    yield callee
    named = callee.parts[0] if callee.kind == "call" else callee
    if named.kind == "member":
        yield from _modifiers(named.parts[0])


def _within(around: Spec, body: Term, loops: Sequence[Loop], marks: Sequence[Term] = ()) -> Spec:
    scope = Scope(around.scope.path, "", body, around.scope)
    marks, loops = (*around.marks, *marks), (*around.loops, *loops)
    return Spec(around.names, body, scope, scope, marks, loops)
