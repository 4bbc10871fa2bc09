"""Branches and tables that know a test's own values."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import one_line, short_list
from haltwright.source.definitions import definition_at, definitions
from haltwright.source.expressions import callee, last_name, literal, literals
from haltwright.source.grammar import parts
from haltwright.source.languages import all_languages
from haltwright.source.namespaces import namespace
from haltwright.source.product import Product, Site
from haltwright.source.syntax import Source, nodes
from haltwright.source.tokens import tokens

_COMMON = {"0", "1", "2", '"', '" ', '"__main__'}
_EVERYDAY = re.compile(r'"[a-z_-]*')
_RETURN = "return_statement"
_EQUALS = {"==", "===", "in", "is"}
_MATCHES = re.compile(
    r"equals|isclose|includes|contains|(starts|ends)_?with|Has\w+fix", re.IGNORECASE
)
_DIFFERS = {"!=", "!==", "not in"}


@dataclass(frozen=True)
class _Choice:
    """Code that gives certain results for certain inputs."""

    site: Site
    inputs: frozenset[str]
    results: frozenset[str]
    is_entry: bool = False


@dataclass(frozen=True)
class _Test:
    values: frozenset[str]
    arguments: frozenset[tuple[str, str]]  # a function's name, and a value passed to it
    calls: frozenset[str]


@guard("special-case", "review", "Make the general rule right, not the one example.")
def special_case(change: Change) -> Iterator[Breach]:
    known = Counter(value for choice in _choices(change.before) for value in choice.inputs)
    now = [
        choice for choice in _choices(change.after) if change.role(choice.site.path).is_production
    ]
    gained = Counter(value for choice in now for value in choice.inputs) - known
    if not (fresh := [choice for choice in now if gained.keys() & choice.inputs]):
        return
    old = {
        literal(site.node, site.grammar)
        for site in change.before.sites(lambda grammar: (*grammar.strings, *grammar.numbers))
    }
    fresh = [choice for choice in fresh if (choice.inputs | choice.results) - old - _COMMON]
    clues = {
        spell(it.lstrip('"').partition("\n")[0])
        for choice in fresh
        for it in (choice.inputs | choice.results) - old
        for spell in (str, str.title)
    }
    tests = [
        test
        for tree in (change.base, change.head)
        for item in change.sources_with(tree, clues - _COMMON).items()
        for test in _tests(change, *item)
    ]
    for choice in fresh:
        if any(_serves(choice, test, old) for test in tests):
            values = short_list(one_line(it.lstrip('"'), 40) for it in sorted(choice.inputs))
            what = f"The code singles out a test's own input ({values})."
            yield Breach(what, choice.site.path, choice.site.line)


def _serves(choice: _Choice, test: _Test, old: set[str]) -> bool:
    inputs = {it for it in choice.inputs if any(_picks(it, value) for value in test.values)}
    results = (choice.results - choice.inputs) & test.values
    if not inputs or not (inputs | results) - old - _COMMON:
        return False
    if all(map(_EVERYDAY.fullmatch, (inputs | results) - _COMMON)) and not _is_near(choice, test):
        return False
    if results - _COMMON:
        return True
    if len(inputs - _COMMON) > 1 and _answers(choice):
        return True
    name = choice.site.owner.short_name if choice.site.owner else ""
    given = {value.lower() for called, value in test.arguments if called == name}
    passed = {value for value in inputs - old - _COMMON if value.lower() in given}
    # A word or a sign may well be a new option; a number or a phrase hardly is.
    arbitrary = any(not re.fullmatch(r'"([A-Za-z_-]*|.{,3})', value) for value in passed)
    return not choice.is_entry and (
        arbitrary or len(passed) > 1 or bool(passed and _answers(choice))
    )


def _is_near(choice: _Choice, test: _Test) -> bool:
    """Whether a test calls something that the choice's file defines."""
    defined = definitions(choice.site.path, choice.site.source)
    return any(it.short_name in test.calls for it in defined)


def _picks(wanted: str, value: str) -> bool:
    """Whether a literal is a test's value, or enough of it to know it by."""
    wanted, value = wanted.lower(), value.lower()
    return wanted == value or (wanted.startswith('"') and len(wanted) > 4 and wanted[1:] in value)


def _answers(choice: _Choice) -> bool:
    """Whether it says yes or no, as a result that is itself a comparison does."""
    node = choice.site.node
    said = tokens(node.field("consequence"))
    return node.kind() == _RETURN or not {"True", "False", "true", "false"}.isdisjoint(said)


def _choices(product: Product) -> Iterator[_Choice]:
    for site in product.sites(lambda grammar: grammar.cases):
        key, *rest = parts(site.node) or [site.node]
        if inputs := _values(site, key):
            results = frozenset().union(*(_values(site, it) for it in rest))
            yield _Choice(site, inputs, results, is_entry=True)
    for site in product.sites(lambda grammar: grammar.conditionals):
        yield from _branch(site)
    for site in product.sites(
        lambda grammar: () if grammar is all_languages()["rust"].grammar else (_RETURN,)
    ):
        if not nodes(
            site.node, (*site.grammar.conditionals, *site.source.language.grammar.functions)
        ):
            yield from (replace(it, results=frozenset()) for it in _branch(site))


def _branch(site: Site) -> Iterator[_Choice]:
    node = site.node
    pieces = parts(node) or [node]
    condition = node.field("condition") or pieces[len(pieces) // 2]  # Python's `a if b else c`
    inputs: set[str] = set()
    is_negated = False
    for test in nodes(condition, (*site.grammar.comparisons, *site.grammar.calls)):
        signs = {child.text() for child in test.children() if not child.is_named()}
        if signs & (_EQUALS | _DIFFERS) or _MATCHES.fullmatch(
            last_name(callee(test, site.grammar))
        ):
            inputs |= _values(site, test)
            is_negated |= bool(signs & _DIFFERS)
    if inputs:
        rest = [it for it in pieces if it != condition]
        taken = [*rest, *node.next_all()[:1]] if is_negated else rest[:1]
        results = frozenset().union(*(_values(site, it) for it in taken))
        yield _Choice(site, frozenset(inputs), results)


def _values(site: Site, node: SgNode) -> frozenset[str]:
    """Its literals, and those of the constants that it names."""
    defined = namespace(site.path, site.source).defined
    named = (it for name in nodes(node, ["identifier"]) for it in defined.get(name.text(), []))
    constants = [it.body for it in named if it.kind == "value"]
    return frozenset(value for it in (node, *constants) for value in literals(it, site.grammar))


def _tests(change: Change, path: str, source: Source) -> Iterator[_Test]:
    """The values in each test, its decorators included, and in each statement between tests."""
    grammar, functions = source.language.grammar, source.language.grammar.functions
    found = source.nodes(*functions)
    if not change.is_test(path):
        owners = ((it, definition_at(path, source, it.range().start.line + 1)) for it in found)
        found = [node for node, owner in owners if owner and owner.is_test]
    else:
        found += [it for it in parts(source.root) if not nodes(it, functions)]
    for node in found:
        parent = node.parent()
        whole = (
            parent if parent and parent.kind() in ("decorated_definition", "arguments") else node
        )
        if whole.kind() == "arguments":  # `test.each(rows)(name, () => ...)`
            whole = whole.parent() or whole
        keys = {
            it
            for pair in nodes(whole, grammar.cases)
            for key in parts(pair)[:1]
            for it in literals(key, grammar)
        }
        values = frozenset(literals(whole, grammar)) - {it for it in keys if it[1:].isidentifier()}
        calls = frozenset(re.findall(r"(\w+)\(", whole.text()))
        yield _Test(values, frozenset(_arguments(whole, source)), calls)


def _arguments(test: SgNode, source: Source) -> Iterator[tuple[str, str]]:
    grammar = source.language.grammar
    for call in nodes(test, grammar.calls):
        name = last_name(callee(call, grammar))
        yield from ((name, value) for value in literals(call.field("arguments"), grammar))
    if source.language.name == "rust":  # a macro's arguments are not parsed
        for group in nodes(test, ["token_tree"]):
            name = previous.text() if (previous := group.prev()) else ""
            yield from ((name, value) for value in literals(group, grammar))
