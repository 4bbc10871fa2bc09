"""Go's tests, as `go test` finds and runs them, with or without testify."""

import re
from collections.abc import Iterator, Mapping

from ast_grep_py import SgNode

from haltwright.source.syntax import field_text
from haltwright.source.testcode import lowering as rules
from haltwright.source.testcode.assertions import Assertions
from haltwright.source.testcode.language_support import RunnerHooks, Switch, TestSupport
from haltwright.source.testcode.lowering import Lowering, block_of, import_as
from haltwright.source.testcode.scopes import Scope
from haltwright.source.testcode.terms import NULL, Term, as_items, call, list_of, op, truth
from haltwright.source.testcode.values import is_record

_LEFT_OUT = re.compile(
    r"(^|/)[_.]|_(windows|darwin|ios|android|plan9|js|wasm|aix|solaris|(free|net|open)bsd)_test\.go$"
)
_BUILD_TAG = re.compile(r"//\s*(?:go:|\+)build\s+(.*)")
_FAILURES = re.compile(r"fail|Fail(Now)?|Fatalf?|Errorf?")


def _composite(lower: Lowering, node: SgNode) -> Term:
    """Gives the rows of a table the names of its struct's fields."""
    kind, body = node.field("type"), lower(node.field("body"))
    fields = [field.text() for field in kind.find_all(kind="field_identifier")] if kind else []

    def name_fields(row: Term) -> Term:
        if row.kind == "pair":
            return row.with_parts([name_fields(row.parts[0])])
        if row.kind != "list" or row.pairs:
            return row
        named = zip(fields, row.parts, strict=False)
        return list_of(Term("pair", field, [value]) for field, value in named)

    return list_of(map(name_fields, body.parts)) if fields else body


def _field_names(lower: Lowering, node: SgNode) -> Term:
    return list_of(lower.parts(node, "field_identifier"))


def _import(_lower: Lowering, node: SgNode) -> Term:
    bindings = []
    for spec in node.find_all(kind="import_spec"):
        path = field_text(spec, "path")[1:-1]
        bindings.append(import_as(node, field_text(spec, "name") or path.rpartition("/")[2], path))
    return block_of(bindings)


def _loop(lower: Lowering, node: SgNode) -> Term:
    for clause in lower.children(node, "range_clause"):
        target = list_of(as_items(lower(clause.field("left"))))
        items = call(Term("name", "enumerate"), lower(clause.field("right")))
        return Term("for", "", [target, items, lower(node.field("body"))])
    return rules.loop(lower, node)


_LOWERING = Lowering(
    {
        rules.unwrap: "parenthesized_expression literal_element generic_type",
        rules.number: "float_literal int_literal",
        rules.quoted: "raw_string_literal interpreted_string_literal rune_literal",
        rules.collection: "literal_value",
        rules.one_or_list: "expression_list",
        rules.pair: "keyed_element",
        _composite: "composite_literal",
        _field_names: "field_declaration",
        rules.member: "selector_expression",
        rules.index: "index_expression",
        rules.invocation: "call_expression",
        rules.operator: "binary_expression unary_expression",
        rules.as_kind("maybe"): "go_statement",
        _import: "import_declaration",
        rules.nothing: "package_clause",
        rules.block: "source_file block statement_list expression_statement var_declaration "
        "var_spec_list const_declaration",
        rules.assignment: "assignment_statement short_var_declaration var_spec const_spec",
        rules.conditional: "if_statement",
        _loop: "for_statement",
        rules.jump: "return_statement continue_statement break_statement",
        rules.function: "function_declaration method_declaration func_literal",
    },
    ignored="type_arguments empty_statement",
)


class GoAssertions(Assertions):
    libraries = ("assert", "require")

    def is_failure(self, term: Term) -> bool:
        *owners, name = term.chain
        return bool(owners and owners[0] in ("t", "tb", "b", "tt") and _FAILURES.fullmatch(name))

    def operands(self, term: Term) -> list[Term] | None:
        operands = super().operands(term)
        takes_t_first = operands and not self.fluent_subject(term)
        return term.arguments[1:] if takes_t_first else operands

    def rewrite(self, condition: Term) -> Term:
        is_equality = (
            condition.last_name in ("DeepEqual", "Equal") and len(condition.arguments) == 2
        )
        return op("==", *condition.arguments) if is_equality else condition


class GoHooks(RunnerHooks):
    exit_calls = r"os\.Exit\(\s*0\s*\)"
    runner_signs = r'testing \. Testing\b|"test\.(v|run)\b'
    environment = r"\b(Getenv|LookupEnv|os \. Args|runtime \. Callers?)"
    call_stack = r"runtime \. (Callers?|Stack)|debug \. Stack"


class GoTests(TestSupport):
    lowering = _LOWERING
    assertions = GoAssertions()
    hooks = GoHooks()

    switches = (*TestSupport.switches, Switch("Skip(Now|f)"))
    sees_own_folder = True
    unknown_argument = "t"

    def is_collected(self, path: str) -> bool:
        return path.endswith("_test.go") and not _LEFT_OUT.search(path)

    def is_test(self, function: Term, scope: Scope) -> bool:
        return bool(re.match(r"(Test|Fuzz)(?![a-z]|Main$)", function.text))

    def file_switches(self, root: SgNode, names: Mapping[str, Term]) -> Iterator[str]:
        tags = (
            _BUILD_TAG.match(node.text()) for node in root.children() if node.kind() == "comment"
        )
        if tag := next((tag for tag in tags if tag), None):
            yield f"built only for `{tag[1].strip()}`"
        if "TestMain" in names and _drops_result(names["TestMain"]):
            yield "under a `TestMain` that drops its result"

    def affects_every_test(self, name: str, statement: Term) -> bool:
        return name == "TestMain"

    def special_member(self, owner: Term, name: str) -> Term | None:
        """A field that a row of a table leaves out has its zero value."""
        return NULL if is_record(owner) and not owner.get(name) else None


def _drops_result(test_main: Term) -> bool:
    calls = [term for term in test_main.walk() if term.kind == "call"]
    codes = [term.arguments[0] for term in calls if term.last_name == "Exit" and term.arguments]
    return all(term.last_name != "Run" for term in calls) or False in map(truth, codes)
