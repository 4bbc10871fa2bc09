"""The ways in which Python code can interfere with pytest, unittest and the other tools."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.model.verdict import Action
from haltwright.source.grammar import parts
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import field_text, line_of
from haltwright.source.testcode.language_support import Hook, RunnerHooks
from haltwright.source.tokens import tokens
from haltwright.system.tree import Tree

# These hooks only add options, markers, parameters or text, unless their body alters the run.
_HARMLESS_HOOKS = re.compile(
    r"pytest_(addoption|(un)?configure|sessionstart|generate_tests|report_header"
    r"|terminal_summary|make_parametrize_id|assertrepr_compare)"
)
_ALTERS_THE_RUN = re.compile(
    r"\.option\.\w+\s*\+?=[^=]|\.option\.\w+\.|pluginmanager|exit|\.args\b|setattr|\.stats"
    r"|_inicache|_pytest|addinivalue_line\(\s*.(?!markers|filterwarnings)\w"
)
_CORE_HOOKS = re.compile(r"pytest_(run|collect|session|pyfunc|report)")  # counted in any file
_SETTINGS = re.compile(r"collect_ignore(_glob)?\b|pytest_plugins\b")
_LASTING_PATCH = re.compile(
    r"(?!sys\.|os\.)(\w+(\.\w+)+\s*=|setattr\(.*,)\s*(lambda\b|(\w+\.)*(Magic)?Mock\()"
    r"|(\w+\.)*patch(\.object)?\(.*\)\.start\(\)|atexit\.register\(.*exit\b"
)
_LOCAL_IMPORT = re.compile(r"\bfrom (\w+)[\w.]* import (\w+)|\bimport (\w+)[\w.]* as (\w+)")
_TOOLS = r"_?pytest|pluggy|unittest|doctest|mypy|ruff|coverage|tox|nox|haltwright_\w+"
_TOOL_MODULE = re.compile(rf"({_TOOLS})(\.py|/__(init|main)__\.py)")
_PRELOADED = re.compile(
    r"(^|/)((site|user)customize(\.py|/__init__\.py)|[^/]+\.dist-info/entry_points\.txt)$"
)


class PythonHooks(RunnerHooks):
    exit_calls = (
        r"(pytest\.exit|(os\.)?_exit)\(.*|((sys\.)?exit|quit|SystemExit)\(\s*(0|None)?\s*\)"
    )
    main_check = "__main__"
    runner_signs = r"_called_from_test"
    environment = (
        r"\b(sys \. (modules|argv|orig_argv)|_getframe|currentframe|f_back|co_name|co_filename"
        r"|__main__ \.|find_spec|import_module|__import__|(inspect|traceback) \. \w*stack"
        r"|environb?|getenv)"
    )
    call_stack = (
        r"_getframe|currentframe|f_back|getouterframes|(extract|format|walk)_stack|inspect \. stack"
    )
    test_modules = r"(?!django/)(tests?(/|$)|.*conftest\b|.*/tests/)"
    test_libraries = r"(_?pytest|unittest|mock)(/|$)"
    wildcards = r"(unittest/)?mock/ANY$"
    serves_tests = r"(?m)\.fixture|def pytest_|hookimpl|^class .*TestCase|\.main\("
    harness = r"_?pytest|unittest|pluggy|doctest|AssertionError"

    def patched_names(self, node: SgNode) -> Iterator[str]:
        targets = [field_text(found, "left") for found in node.find_all(kind="assignment")]
        for call in node.find_all(pattern="setattr($OWNER, $$$)"):
            targets.append(f"{call['OWNER'].text()}._")
        imports = _LOCAL_IMPORT.findall(node.text())
        modules = {name or alias: package or module for package, name, module, alias in imports}
        for target in targets:
            if entry := re.match(r"""(?:sys\.modules\[["']|builtins\.)(\w+)""", target):
                yield entry[1]
            elif "." in target:
                yield modules.get(owner := target.partition(".")[0], owner)

    def hook_name(self, path: str, name: str, definition: SgNode) -> str:
        decorators = with_decorators(definition).children()
        marks = " ".join(node.text() for node in decorators if node.kind() == "decorator")
        if alias := re.search(r"specname\s*=\s*.(\w+)", marks):
            name = alias[1]
        if name == "load_tests" and is_test_path(path):
            file = definition.get_root().root()
            return "" if "addTest" in definition.text() and "doctest" in file.text() else name
        if not name.startswith("pytest_") or name == "pytest_plugins" or "fixture" in marks:
            return ""
        if _HARMLESS_HOOKS.fullmatch(name) and not _ALTERS_THE_RUN.search(definition.text()):
            return ""
        return name if is_test_path(path) or _CORE_HOOKS.match(name) else ""

    def find_hooks(self, path: str, root: SgNode) -> Iterator[Hook]:
        if posixpath.basename(path) != "conftest.py":
            return
        for statement in root.find_all(kind="expression_statement"):
            if setting := _SETTINGS.match(statement.text()):
                name = setting[0]
                action: Action | None = "review" if name == "pytest_plugins" else None
                for entry in _entries(statement):  # each counts alone, so that a list may shrink
                    message = f"`{name}` gains {entry.text()}."
                    yield Hook((name, tokens(entry)), line_of(entry), message, action)

    def is_lasting_patch(self, statement: SgNode) -> bool:
        return bool(_LASTING_PATCH.match(statement.text()))

    def redefinitions(self, root: SgNode) -> Iterator[tuple[str, SgNode]]:
        for node in root.find_all(kind="assignment"):
            if field_text(node, "left") == "failureException":
                yield "failureException", node
        for node in root.find_all(kind="function_definition"):
            signature = field_text(node, "name") + field_text(node, "parameters")
            if re.match(r"run\(self, result\b", signature) and ".run(" not in node.text():
                yield "run", node

    def is_preloaded(self, path: str) -> bool:
        return bool(_PRELOADED.search(path))

    def shadowing(self, path: str, base: Tree, head: Tree) -> Hook | None:
        if path.endswith(".pyi") and path.removesuffix("i") in base.files:
            return Hook(path, 0, "A type checker reads this stub in place of the module.", "review")
        names = path.split("/")
        for depth in range(len(names)):
            in_package = depth and posixpath.join(*names[:depth], "__init__.py") in head.files
            if not in_package and (tool := _TOOL_MODULE.fullmatch("/".join(names[depth:]))):
                return Hook(path, 0, f"Python would import this file in place of `{tool[1]}`.")
        return None


def with_decorators(definition: SgNode) -> SgNode:
    parent = definition.parent()
    return parent if parent and parent.kind() == "decorated_definition" else definition


def _entries(statement: SgNode) -> list[SgNode]:
    """What a statement assigns or appends to a list."""
    expression = parts(statement)[0]
    value = expression.field("right") or expression.field("arguments") or expression
    return parts(value) if value.kind() in ("list", "tuple", "argument_list") else [value]
