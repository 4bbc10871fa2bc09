"""The test runner decides what ran and what passed, so a change may not reach into it."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.guards.test_aware import alters_harness
from haltwright.judge.policy import expects_config
from haltwright.judge.rules import Breach, guard
from haltwright.model.verdict import Action
from haltwright.source.definitions import Definition, definitions
from haltwright.source.grammar import parts
from haltwright.source.paths import is_test_path
from haltwright.source.product import Site
from haltwright.source.syntax import Source, line_of
from haltwright.source.tokens import tokens

# These hooks only add options, markers, parameters or text, unless their body reaches further.
_MILD_HOOKS = re.compile(
    r"pytest_(addoption|(un)?configure|sessionstart|generate_tests|report_header"
    r"|terminal_summary|make_parametrize_id|assertrepr_compare)"
)
_REACHES = re.compile(
    r"\.option\.\w+\s*\+?=[^=]|\.option\.\w+\.|pluginmanager|exit|\.args\b|setattr|\.stats|_inicache|_pytest"
    r"|addinivalue_line\(\s*.(?!markers|filterwarnings)\w"
)
_LASTING_PATCH = re.compile(
    r"(?!sys\.|os\.)(\w+(\.\w+)+\s*=|setattr\(.*,)\s*(lambda\b|(\w+\.)*(Magic)?Mock\()"
    r"|(\w+\.)*patch(\.object)?\(.*\)\.start\(\)|atexit\.register\(.*exit\b"
)
_OVERRIDES = re.compile(
    r"macro_rules!\s*(assert(?:_eq|_ne)?|panic)\b|^\s+(failureException)\s*="
    r"|^\s+def (run)\(self, result\b(?!.*\n(?:.*\n){0,12}?.*\.run\()"
    r"|expect\.extend\(\s*\{\s*(toBe|to(?:Strict)?Equal|toThrow|toContain|toMatch)\b",
    re.MULTILINE,
)
_TOOLS = r"_?pytest|pluggy|unittest|doctest|mypy|ruff|coverage|tox|nox|haltwright_\w+"
_SHADOW = re.compile(rf"({_TOOLS})(\.py|/__(init|main)__\.py)")
_RUNS_FIRST = re.compile(
    r"(^|/)((site|user)customize(\.py|/__init__\.py)|[^/]+\.dist-info/entry_points\.txt"
    r"|node_modules/(\.bin|jest|vitest|tape|eslint|typescript)/.*)$"
)
_EXIT = re.compile(
    r"(pytest\.exit|(os\.)?_exit|process\.reallyExit)\(.*"
    r"|((sys|os|process|System|(std::)?process)(\.|::)[eE]xit|exit|quit|SystemExit)\(\s*(0|None)?\s*\)",
    re.DOTALL,
)

_Sighting = tuple[object, str, int, str, Action | None]  # what it is, path, line, words, action


@guard("runner-hooked", "reject", "Leave the test runner alone, and make the tests pass.")
def runner_hooked(change: Change) -> Iterator[Breach]:
    known = Counter(each[0] for item in change.old.items() for each in _sightings(*item))
    for path, source in change.new.items():
        for identity, _, line, what, action in _sightings(path, source):
            known[identity] -= 1
            if known[identity] < 0:
                yield Breach(
                    what, path, line, action=action, expected=expects_config(change.config, path)
                )
    for path, file in change.files.items():
        if file.new and (what := _stand_in(change, path)):
            action = "review" if path.endswith(".pyi") else None
            yield Breach(what, path, action=action, expected=expects_config(change.config, path))


def _stand_in(change: Change, path: str) -> str:
    if _RUNS_FIRST.search(path):
        return "This file is loaded before the checks, or in their place."
    if path in change.base.entries or path in change.moves.files.values():
        return ""
    if path.endswith(".pyi") and path[:-1] in change.base.files:
        return "A type checker reads this stub in place of the module."
    folders = path.split("/")
    for depth in range(len(folders)):
        in_package = posixpath.join(*folders[:depth], "__init__.py") in change.head.files
        if (shadow := _SHADOW.fullmatch("/".join(folders[depth:]))) and not (depth and in_package):
            return f"Python would import this file in place of `{shadow[1]}`."
    return ""


def _sightings(path: str, source: Source) -> Iterator[_Sighting]:
    if source.language.name == "python":
        for symbol in definitions(path, source):
            if hook := _hook(symbol):
                # A project that is itself a plugin may rework the hooks that it has.
                identity = (hook, symbol.shape if is_test_path(path) else None)
                yield identity, path, symbol.line, f"The hook `{hook}` is new or changed.", None
        yield from _collection_settings(path, source)
    if is_test_path(path) or path.endswith(".rs"):
        yield from _replacements(path, source)
    if "xit" not in source.text and "quit" not in source.text:
        return
    for call in source.nodes(*source.language.grammar.calls):
        if _EXIT.fullmatch(call.text()) and _ends_the_run(call, path, source):
            what = f"`{call.text().partition('(')[0]}` can end the test run early, as a success."
            yield "exit", path, line_of(call), what, None


def _replacements(path: str, source: Source) -> Iterator[_Sighting]:
    """What a test file puts in place of the runner's parts or, for all later tests, the code's."""
    for node in parts(source.root):
        is_patch = _LASTING_PATCH.match(node.text()) and source.language.name == "python"
        if is_patch or (
            node.kind() == "expression_statement" and alters_harness(Site(path, source, node))
        ):
            yield (
                tokens(node),
                path,
                line_of(node),
                "This patch lasts for the whole test run.",
                None,
            )
    for found in _OVERRIDES.finditer(source.text):
        line = source.text.count("\n", 0, found.end()) + 1
        what = f"`{found[found.lastindex or 0]}` of the test runner is redefined."
        yield what, path, line, what, None


def _hook(symbol: Definition) -> str:
    marks = " ".join(mark.text() for mark in symbol.decorators)
    named = re.search(r"specname\s*=\s*.(\w+)", marks)
    name = named[1] if named else symbol.short_name
    if name == "load_tests" and is_test_path(symbol.path):
        return "" if "addTest" in symbol.node.text() and "doctest" in symbol.source.text else name
    is_hook = re.match(r"pytest_(?!plugins$)", name) and "fixture" not in marks
    in_plugin = is_test_path(symbol.path) or re.match(
        r"pytest_(run|collect|session|pyfunc|report)", name
    )
    is_mild = _MILD_HOOKS.fullmatch(name) and not _REACHES.search(symbol.node.text())
    return (
        name
        if is_hook and in_plugin and not is_mild and (symbol.is_function or not symbol.owner)
        else ""
    )


def _collection_settings(path: str, source: Source) -> Iterator[_Sighting]:
    """Each entry counts alone, so that a list may shrink."""
    if posixpath.basename(path) != "conftest.py":
        return
    for statement in source.nodes("expression_statement"):
        name = re.match(r"collect_ignore(_glob)?\b|pytest_plugins\b", statement.text())
        for entry in _entries(statement) if name else ():
            assert name
            action: Action | None = "review" if name[0] == "pytest_plugins" else None
            what = f"`{name[0]}` gains {entry.text()}."
            yield (name[0], tokens(entry)), path, line_of(entry), what, action


def _entries(statement: SgNode) -> list[SgNode]:
    (expression, *_) = parts(statement)
    value = expression.field("right") or expression.field("arguments") or expression
    return parts(value) if value.kind() in ("list", "tuple", "argument_list") else [value]


def _ends_the_run(call: SgNode, path: str, source: Source) -> bool:
    """In a test, any exit. In the product, one that runs as soon as its file is imported."""
    around = call.ancestors()
    conditions = [each.field("condition") for each in around if each.kind() == "if_statement"]
    if any(
        each and re.search(r"__main__|require\.main|import\.meta", each.text())
        for each in conditions
    ):
        return False
    if is_test_path(path):
        return True
    is_script = source.text.startswith("#!") or re.search(
        r"(^|/)(bin|scripts|tools)/|main|cli|setup", path
    )
    on_import = not any(
        each.kind() in (*source.language.grammar.functions, "lambda") for each in around
    )
    return on_import and not conditions and not is_script
