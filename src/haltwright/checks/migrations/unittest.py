"""The measure `unittest`: what is left of unittest in a project that moves to pytest."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.model.measurement import Finding
from haltwright.source.languages.python.manifests import configured_tests
from haltwright.source.paths import Role, declares_tests, is_build_script, role_by_name
from haltwright.source.syntax import Source, field_text, line_of, sources
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

# The files in which a project says how its tests are run.
COMMAND_FILES = (
    *("tox.ini", "tox.toml", "noxfile.py", "setup.cfg", "pyproject.toml", "Makefile"),
    *(".travis.yml", ".gitlab-ci.yml", ".github/workflows/*"),
)
DEFAULT_TEST_FILES = ("test_*.py", "*_test.py")

_RUNS_UNITTEST = re.compile(r"""^[^#]*(-m["', ]+unittest|setup\.py["', ]+test)\b""")
_MODULE = re.compile(r"unittest2?(?!\.mock\b)(\.\w+)*")
# TestCase's own methods. Mock's are named `assert_called` and the like.
_METHOD = re.compile(
    r"assert(Not)?(Almost)?Equals?|assert(True|False|_)|assert(Is|IsNot)(None)?|assert(Not)?In"
    r"|assert(Not)?IsInstance|assert(Greater|Less)(Equal)?|assert(No)?Logs"
    r"|assert(Raises|Warns)(Regexp?)?|assert(Not)?(Regex|RegexpMatches)|assertDictContainsSubset"
    r"|assert(Count|Items|MultiLine|Sequence|List|Tuple|Set|Dict)Equal"
    r"|assert(Not)?(HasAttr|IsSubclass|StartsWith|EndsWith)|fail(If|Unless)\w*"
    r"|skipTest|subTest|addCleanup|addClassCleanup"
)
_HOOK = re.compile(r"(setUp|tearDown)(Class|Module)?|load_tests")


def unittest_findings(tree: Tree) -> Iterator[Finding]:
    # Only names count, since a project may leave a folder out of `testpaths` on purpose.
    collected = list(map(posixpath.basename, configured_tests(tree) or DEFAULT_TEST_FILES))
    for path, source in sources(tree, test_modules(tree)):
        for node, message in _unittest_code(source):
            yield Finding(rule="unittest", path=path, line=line_of(node), message=message)
        if holds_tests(tree, path) and not matches(posixpath.basename(path), collected):
            message = "plain `pytest` does not collect this file; rename it, or set `python_files`"
            yield Finding(rule="uncollected", path=path, message=message)
    for path in (path for path in tree.files if matches(path, COMMAND_FILES)):
        for number, line in enumerate(tree.text(path).split("\n"), 1):
            if _RUNS_UNITTEST.search(line):
                message = "this runs unittest, which finds no pytest tests; run pytest"
                yield Finding(rule="command", path=path, line=number, message=message)


def test_modules(tree: Tree) -> list[str]:
    """The project's tests, their helpers, and the scripts that may run them."""
    modules = (path for path in tree.files if path.endswith(".py") and not path.startswith("../"))
    return [path for path in modules if role_by_name(path).is_test or is_build_script(path)]


def holds_tests(tree: Tree, path: str) -> bool:
    """Whether a file is named as unittest or pytest expects, and declares a test."""
    is_named = role_by_name(path) is Role.TEST or posixpath.basename(path).startswith("test")
    return is_named and declares_tests(tree, path)


def _unittest_code(source: Source) -> Iterator[tuple[SgNode, str]]:
    for statement in source.nodes("import_statement", "import_from_statement"):
        if any(map(_MODULE.fullmatch, _imported_names(statement))):
            yield statement, "use pytest in place of unittest; only `unittest.mock` may stay"
    for node in source.nodes("attribute"):
        owner, name = field_text(node, "object"), field_text(node, "attribute")
        if _METHOD.fullmatch(name) or (owner == "unittest" and name != "mock"):
            yield node, f"`{name}` is unittest's; use a plain `assert`, or pytest's own feature"
    for function in source.nodes("function_definition"):
        if _HOOK.fullmatch(name := field_text(function, "name")):
            yield function, f"only unittest calls `{name}`; use a fixture, or pytest's settings"


def _imported_names(statement: SgNode) -> Iterator[str]:
    """The full dotted name of each thing that an import statement takes."""
    module = field_text(statement, "module_name")
    names = [field_text(name, "name") or name.text() for name in statement.field_children("name")]
    for name in names or ["all"]:
        yield f"{module}.{name}" if module else name
