"""Python's tests, as pytest and unittest find and run them."""

import posixpath
import re
from collections.abc import Callable, Iterator

from ast_grep_py import SgNode
from ruff import find_ruff_bin

from haltwright.source.languages.import_reader import folders_above
from haltwright.source.languages.python.lowering import LOWERING, fold
from haltwright.source.languages.python.runner_hooks import PythonHooks, with_decorators
from haltwright.source.moves import module_name
from haltwright.source.syntax import field_text
from haltwright.source.testcode.assertions import Assertions, near
from haltwright.source.testcode.language_support import (
    EXPECTED_TO_FAIL,
    Imports,
    MovedCode,
    Switch,
    Table,
    TestSupport,
)
from haltwright.source.testcode.scopes import Scope
from haltwright.source.testcode.terms import (
    CAUGHT,
    FALSE,
    NULL,
    ZERO,
    Term,
    as_items,
    call,
    list_of,
    op,
    truth,
)

_TEST_FILE = re.compile(r"test.*\.py|.*_tests?\.py")
_TEST_CLASS = re.compile(r"Test.*|[^_].*Test(s|Case)?")
_RUFF_RULES = "UP,SIM,C4,PIE,RET,B,E7,F5,F6,F841,PERF,PL,FURB,RUF,FLY"
_RUFF_FIX = ("check", "--isolated", "--no-cache", "--fix-only", "--unsafe-fixes", "--ignore-noqa")


class PythonAssertions(Assertions):
    failure_owners = ("self", "pytest")

    def read(self, term: Term) -> Term | None:
        if term.parts[0] == Term("member", "match", [CAUGHT]) and term.arguments:
            return op("matches", CAUGHT, term.arguments[0])
        return super().read(term)

    def error_operands(self, term: Term, operands: list[Term]) -> list[Term]:
        """As in `assertRaises(Error, function, *arguments)`."""
        count = 2 if "Regex" in term.last_name else 1
        callee, *arguments = operands[count:] or [NULL]
        action = callee if callee.kind == "closure" else call(callee, *arguments, *term.pairs)
        return [action, *operands[:count]]

    def rewrite(self, condition: Term) -> Term:
        if condition.chain == ["re", "search"] and len(condition.arguments) == 2:
            return op("matches", *reversed(condition.arguments))
        if condition.text == "==" and len(condition.parts) == 2:
            for value, expected in (condition.parts, condition.parts[::-1]):
                if expected.last_name == "approx" and expected.arguments:
                    return near(expected, value, *expected.arguments)
                if expected == ZERO and (close := _rounded_difference(value)):
                    return close
        return condition


def _rounded_difference(term: Term) -> Term | None:
    """`round(a - b, 3)` is 0 when `assertAlmostEqual(a, b, places=3)` passes."""
    if term.chain != ["round"] or len(term.arguments) != 2:
        return None
    gap, places = term.arguments
    gap = gap.arguments[0] if gap.chain == ["abs"] and gap.arguments else gap
    if (gap.kind, gap.text, len(gap.parts)) != ("op", "-", 2):
        return None
    return near(call(term, Term("pair", "places", [places])), *gap.parts)


class PythonTests(TestSupport):
    lowering = LOWERING
    assertions = PythonAssertions()
    hooks = PythonHooks()

    switches = (
        *TestSupport.switches,
        Switch("[Ss]kipTest|importorskip"),
        Switch("skip[Ii]f", when=True),
        Switch("skipUnless", when=False),
        Switch("expectedFailure|fails|failing", EXPECTED_TO_FAIL),
        Switch("xfail", EXPECTED_TO_FAIL, when=True),
    )
    runner_names = ("self", "pytest", "unittest")
    skip_errors = ("SkipTest",)
    file_wide_calls = ("importorskip",)
    has_fixtures = True
    failure_types = ("AssertionError", "Exception", "BaseException", "failureException")
    detaching_calls = ("Thread", "Timer")
    patch_calls = (*TestSupport.patch_calls, "setattr")
    patch_methods = ("object", "multiple", "replace")
    patch_owners = ("patch", "mock", "mocker", "monkeypatch")

    def is_collected(self, path: str) -> bool:
        return bool(_TEST_FILE.fullmatch(posixpath.basename(path)))

    def is_test(self, function: Term, scope: Scope) -> bool:
        is_fixture = any(mark.last_name == "fixture" for mark in function.marks)
        if is_fixture or not function.text.startswith("test"):
            return False
        return not scope.parent or _is_test_class(scope)

    def scope_marks(self, scope: Scope) -> Iterator[Term]:
        yield from scope.marks
        yield from as_items(scope.names.get("pytestmark", list_of([])))
        if scope.names.get("__test__") == FALSE:
            yield Term("name", "skip")

    def table(self, mark: Term, function: Term) -> Table | None:
        given = [*mark.arguments, *(pair.parts[0] for pair in mark.pairs)]
        if mark.last_name == "expand" and given:  # of the `parameterized` package
            return list_of(term for term in function.parts[0].parts if term.text != "self"), given[
                0
            ]
        if mark.last_name != "parametrize" or len(given) < 2:
            return None
        names, rows = given[:2]
        written = [part.string or "" for part in names.parts] or (names.string or "").split(",")
        targets = [Term("name", name.strip()) for name in written if name.strip()]
        return targets[0] if len(targets) == 1 and not names.parts else list_of(targets), rows

    def unpack_row(self, row: Term, target: Term) -> Term | None:
        if row.last_name != "param":
            return row
        if any(map(self.switch, as_items(row.get("marks") or list_of([])))):
            return None
        return list_of(row.arguments) if target.kind == "list" else [*row.arguments, NULL][0]

    def switch(self, mark: Term, *, conditional: bool = False) -> str | None:
        return super().switch(mark, conditional=conditional or mark.last_name == "importorskip")

    def implicit_fixtures(self, term: Term) -> list[str]:
        if term.kind == "function":
            is_autouse = any(truth(mark.get("autouse") or NULL) for mark in term.marks)
            return [term.text] if is_autouse else []
        names = term.arguments if term.last_name == "usefixtures" else []
        return [name.string or "" for name in names]

    def runner_arguments(self, fixture: Term) -> dict[str, Term]:
        tables = [mark.get("params") for mark in fixture.marks]
        param = Term("element", "", (table for table in tables if table))
        return {"request": list_of([Term("pair", "param", [param])])}

    def affects_every_test(self, name: str, statement: Term) -> bool:
        return name == "pytestmark" or "autouse" in statement.texts("pair")

    def swallows_failures(self, term: Term) -> bool:
        if (term.kind, term.text) == ("function", "__exit__"):
            returns = (part for part in term.walk() if part.kind == "return" and part.parts)
            return any(truth(statement.parts[0]) is not False for statement in returns)
        if term.kind == "call" and term.last_name == "suppress":
            return self.catches_failures(term)
        return super().swallows_failures(term)

    def patch_target(self, term: Term) -> list[Term]:
        arguments = term.arguments
        if term.last_name == "setitem" and arguments[1:] and arguments[0].last_name == "modules":
            return arguments[1:2]
        return super().patch_target(term)

    def patched_name(self, target: str) -> str:
        return target.rpartition(".")[2]

    def visible_files(self, path: str, imports: Callable[[str], Imports]) -> Iterator[str]:
        yield from (target for name, target in imports(path).items() if name.endswith("*"))
        conftests = [posixpath.join(folder, "conftest.py") for folder in folders_above(path)]
        yield from conftests
        for conftest in conftests:
            yield from imports(conftest).values()

    def import_name(self, module: str, name: str) -> str:
        return module + name if module.endswith(".") else f"{module}.{name}"

    def is_module_file(self, path: str, name: str) -> bool:
        return path.endswith((f"/{name}.py", f"/{name}/__init__.py"))

    def special_member(self, owner: Term, name: str) -> Term | None:
        return CAUGHT if owner == CAUGHT and name in ("value", "exception") else None

    def fold(self, term: Term) -> Term:
        return fold(term)

    def truth(self, condition: Term) -> bool | None:
        """A branch for Python 2 is dead, so dropping it takes nothing from a test."""
        if condition.last_name in ("PY2", "PY3"):
            return condition.last_name == "PY3"
        if "version_info" in condition.texts("member") and condition.values[-1:] in (
            ("2",),
            ("3",),
        ):
            return {"<": False, ">=": True, "==": condition.values[-1] == "3"}.get(condition.text)
        return truth(condition)

    def lint_fix_command(self) -> list[str]:
        return [
            find_ruff_bin(),
            *_RUFF_FIX,
            f"--select={_RUFF_RULES}",
            "--target-version=py312",
            "-",
        ]

    def follow_moves(self, root: SgNode, moved: MovedCode) -> Iterator[tuple[SgNode, str]]:
        for statement in root.find_all(kind="import_from_statement"):
            module, lines, has_moved = field_text(statement, "module_name"), [], False
            for imported in statement.field_children("name"):
                name = field_text(imported, "name") or imported.text()
                home = moved.new_home(moved.imports.get(self.import_name(module, name), ""), name)
                has_moved |= bool(home)
                origin = module_name(moved.head, home) if home else module
                lines.append(f"from {origin} import {imported.text()}")
            if has_moved:
                yield statement, "; ".join(lines)
        yield from _follow_patches(root, moved)


def _is_test_class(scope: Scope) -> bool:
    """pytest passes over a class with a constructor, unless it may be a `TestCase`."""
    classes = scope.with_bases
    has_constructor = any({"__init__", "__new__"} & owner.names.keys() for owner in classes)
    if not has_constructor and _TEST_CLASS.fullmatch(scope.name):
        return True
    bases: set[str] = set()
    for owner in classes:
        definition = owner.parent.names.get(owner.name) if owner.parent else None
        if definition and definition.kind == "class":
            bases.update(base.last_name for base in definition.parts[0].parts)
    return bool(bases - {owner.name for owner in classes} - {"object", ""})


def _follow_patches(root: SgNode, moved: MovedCode) -> Iterator[tuple[SgNode, str]]:
    """Points a patch at the same name in another module, if the test's new version does so."""
    innermost_first = moved.definitions()[::-1]
    for node in root.find_all(kind="string_content"):
        target = node.text()
        if "." not in target or not moved.imports.get(target):
            continue
        test = next((new for old, new in innermost_first if _contains(old, node)), None)
        strings = with_decorators(test).find_all(kind="string_content") if test else []
        pattern = rf"[\w.]+\.{re.escape(moved.new_name(target.rpartition('.')[2]))}"
        targets = [string.text() for string in strings if re.fullmatch(pattern, string.text())]
        if targets and target not in targets:
            yield node, targets[0]


def _contains(definition: SgNode, node: SgNode) -> bool:
    span = with_decorators(definition).range()
    return span.start.index <= node.range().start.index < span.end.index
