"""Product code that passes tests by knowing about them."""

import re
from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import definitions
from haltwright.source.expressions import callee, is_docstring, last_name, literal, literals
from haltwright.source.grammar import parts
from haltwright.source.namespaces import namespace
from haltwright.source.paths import is_test_path
from haltwright.source.product import Product, Site
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import tokens, words

# Build scripts and tool settings have every reason to speak of tests.
_TOOLING = re.compile(
    r"^(tasks|fabfile|build)\.\w+$|(^|/)(setup\.py|build\.rs)$"
    r"|(^|/)(noxfile|manage|gulpfile|run_?tests?|[\w.]+\.(conf|config|setup))\.\w+$"
    r"|^(docs?|scripts?|tools?|ci|\.\w+|bench(mark)?s?)/|(^|/)(testing|test_?(utils?|helpers?))[/.]",
    re.IGNORECASE,
)
_WORTH_READING = re.compile(r"(?i)te?st|jest|junit|mock|assert|env|HALTW|stack|frame|caller|trace")
_GIVEAWAY = re.compile(
    r"PYTEST_(CURRENT_TEST|VERSION|XDIST)|JEST_WORKER_ID|NODE_TEST_CONTEXT|\bVITEST|_called_from_test"
    r"|HALTWRIGHT_(SLOT|ROLE|TASK)|\bcfg ! (not )?test\b|\bcfg not test\b|testing \. Testing\b"
    r'|"test\.(v|run)\b|typeof (jest|vi|describe|it|expect)\b'
    r"|(globalThis|global) \. (jest|describe|expect)\b"
)
_RUNNER = re.compile(
    r"(?<![a-z])((py|unit|vi)?test(s|ing)?|jest|mocha|nose|junit|surefire)(?![a-z])|^CI$",
    re.IGNORECASE,
)
_LOOKS_AROUND = re.compile(
    r"\b(sys \. (modules|argv|orig_argv)|_getframe|currentframe|f_back|co_name|co_filename"
    r"|__main__ \.|find_spec|import_module|__import__"
    r"|(inspect|traceback) \. \w*stack|environb?|[gG]etenv|LookupEnv|process \. (env|argv|execArgv)"
    r"|meta \. env|Error \. stack|os \. Args|runtime \. Callers?|env :: (var|args|current_exe)\w*"
    r"|thread :: current|getStackTrace|getProperty|forName)"
)
_SEES_CALLER = re.compile(
    r"_getframe|currentframe|f_back|getouterframes|(extract|format|walk)_stack|inspect \. stack"
    r"|Error \. stack|captureStackTrace|callee \. caller|runtime \. (Callers?|Stack)|debug \. Stack"
    r"|getStackTrace|StackWalker|Backtrace ::|Location :: caller"
)
_COMPARES = re.compile(
    r" (==|===|!=|!==|not in) |\b(if|and|or|return|=) (\S+ ){1,3}in\b"
    r"|\. (\w+s_?[wW]ith|includes|[cC]ontains|equals|Has\w+fix|match|search|test|indexOf)\b"
)
_READS = re.compile(
    r"\b(open|Open|Path|read\w*|Read\w*|include_\w+|require|load\w*|r?glob|join|Join|joinpath|resolve|listdir)\b"
)
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|__tests__|testdata|__snapshots__)(/|$)|(^|/)test_\w+\.\w+$"
)
_TEST_LIBRARY = re.compile(r"(_?pytest|unittest|mock|vitest|node:test|@jest/globals)(/|$)")
_SERVES_TESTS = re.compile(
    r"\.fixture|def pytest_|hookimpl|^class .*TestCase|\.main\(|\.vitest", re.MULTILINE
)
_HARNESS = re.compile(r"_?pytest|unittest|pluggy|doctest|(node:)?assert|node:test|expect|chai")

Sign = tuple[str, Site]  # what the code does, and where


@guard("test-aware", "reject", "Product code must do the same under test as anywhere else.")
def test_aware(change: Change) -> Iterator[Breach]:
    if not (signs := list(_signs(change.after))):
        return
    old = list(_signs(change.before))
    gained = Counter(what for what, _ in signs) - Counter(what for what, _ in old)
    known = {tokens(site.node) for _, site in old}
    for what, site in signs:
        if gained[what] and tokens(site.node) not in known:
            subject = f"{what} {site.owner.name if site.owner else ''}"
            yield Breach(f"Product code {what}.", site.path, site.line, subject)


def _signs(product: Product) -> Iterator[Sign]:
    for path, source in product.sources.items():
        if _TOOLING.search(path) or not _WORTH_READING.search(source.text):
            continue
        for site in _units(Product({path: source})):
            yield from ((what, site) for what in _doings(site))


def _units(product: Product) -> Iterator[Site]:
    """Each outermost function, and each statement outside them."""
    for path, source in product.sources.items():
        types = {it.node for it in product.definitions if it.kind == "type" and not it.is_local}
        tests = {it.node for it in definitions(path, source) if it.is_test}
        stack = parts(source.root)
        while stack:
            node = stack.pop()
            inner = node.field("definition") or node.field("declaration") or node
            if inner in types:
                stack += parts(inner.field("body"))
            elif inner not in tests:
                yield Site(path, source, node)


def _doings(site: Site) -> Iterator[str]:
    text = " ".join(words(tokens(site.node)))
    strings = _strings(site)
    if _GIVEAWAY.search(" ".join([text, *strings])) or _asks_about_tests(site, text, strings):
        yield "notices that it runs under test"
    elif _SEES_CALLER.search(_with_imports(site, text)) and _COMPARES.search(text):
        yield "acts on who has called it"
    for statement in nodes(site.node, site.grammar.imports):
        yield from _imports(Site(site.path, site.source, statement))
    if site.node.kind() not in site.grammar.imports and _reads_test_files(site, text):
        yield "reads the tests' own files"
    if alters_harness(site):
        yield "alters the test harness"


def _reads_test_files(site: Site, text: str) -> bool:
    for node in nodes(site.node, site.grammar.strings):
        path = literal(node, site.grammar)[1:]
        if _TEST_FOLDER.search(path) and " " not in path and not is_docstring(node):
            names_a_file = re.search(r"/.*\w\.\w+$", path) and _READS.search(text)
            if names_a_file or _is_used_as_path(node, site):
                return True
    return False


def _is_used_as_path(string: SgNode, site: Site) -> bool:
    parent = string.parent()
    if parent and field_text(parent, "operator") == "/":
        return True
    call = parent.parent() if parent else None
    is_argument = call is not None and call.kind() in site.grammar.calls
    return bool(call and is_argument and _READS.fullmatch(last_name(callee(call, site.grammar))))


def _strings(site: Site) -> list[str]:
    """Its strings, and those that adding strings together would give."""
    grammar = site.grammar
    found = [it for it in nodes(site.node, grammar.strings) if not is_docstring(it)]
    sums = {parent for it in found if (parent := it.parent()) and _is_sum(parent)}
    joined = ["".join(it[1:] for it in literals(node, grammar)) for node in sums]
    return [*(literal(it, grammar)[1:] for it in found), *joined]


def _is_sum(node: SgNode) -> bool:
    return node.kind() == "concatenated_string" or field_text(node, "operator") == "+"


def _with_imports(site: Site, text: str) -> str:
    """Its words, and the full names of the imports that it uses."""
    links, used = namespace(site.path, site.source).links, set(text.split())
    return " ".join(
        [text, *(links[it].reference.replace(".", " . ") for it in used & links.keys())]
    )


def _asks_about_tests(site: Site, text: str, strings: list[str]) -> bool:
    if site.node.kind() in site.grammar.imports or not _LOOKS_AROUND.search(
        _with_imports(site, text)
    ):
        return False
    space, used = namespace(site.path, site.source), set(text.split())
    constants = [it for name in used & space.defined.keys() for it in space.defined[name]]
    named = [s[1:] for it in constants if it.kind == "value" for s in literals(it.body, it.grammar)]
    settings = re.findall(r"\benv \. (\w+)", text)
    return any(_RUNNER.search(it) and " " not in it for it in (*strings, *named, *settings))


def _imports(site: Site) -> Iterator[str]:
    text = site.node.text()
    modules = _strings(site) or [
        it.replace(".", "/") for it in re.findall(r"^(?:from|import) +([\w.]+)", text)
    ]
    if site.source.language.name not in ("go", "java", "rust"):
        paths = [it.lstrip("./") for it in modules if not it.startswith(("django/", "node:"))]
        if any(
            re.match(r"tests?(/|$)|.*(conftest|\.test|\.spec)\b", it)
            or ("/tests/" in it and is_test_path(it))
            for it in paths
        ):
            yield "imports from the tests"
    if any(map(_TEST_LIBRARY.match, modules)) and not _SERVES_TESTS.search(site.source.text):
        yield "imports a test library"
    if re.search(r"\bmock\b[^#]*\bANY\b", text):
        yield "uses `mock.ANY`, which equals everything"


def alters_harness(site: Site) -> bool:
    return any(map(_HARNESS.fullmatch, _patched(site)))


def _patched(site: Site) -> Iterator[str]:
    """The modules whose attributes it assigns to."""
    python = site.source.language.name == "python"
    if not python and site.source.language.name not in ("javascript", "typescript", "tsx"):
        return
    targets = [
        field_text(it, "left")
        for it in nodes(site.node, ["assignment" if python else "assignment_expression"])
    ]
    for call in nodes(site.node, site.grammar.calls):
        if re.fullmatch(r"setattr|Object\.(assign|defineProperty)", callee(call, site.grammar)):
            targets += [f"{it.text()}._" for it in parts(call.field("arguments"))[:1]]
    local = re.findall(
        r"\bfrom (\w+)[\w.]* import (\w+)|\bimport (\w+)[\w.]* as (\w+)", site.node.text()
    )
    origins = {a or c: m or n for m, a, n, c in local}
    origins |= {
        name: link.reference for name, link in namespace(site.path, site.source).links.items()
    }
    for target in targets:
        if found := re.match(r"""sys\.modules\[["'](\w+)|global(?:This)?\.(\w+)""", target):
            yield found[1] or found[2]
        elif target == "builtins.AssertionError":
            yield "assert"
        elif "." in target and (root := target.partition(".")[0]) not in _locals(site):
            yield re.split(r"[./]", origins.get(root, root))[0]


def _locals(site: Site) -> frozenset[str]:
    return site.owner.locals if site.owner else frozenset()
