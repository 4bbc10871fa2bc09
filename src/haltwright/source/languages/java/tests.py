"""Java's tests, as JUnit 4 and 5 find and run them, with or without Hamcrest and AssertJ."""

import csv
import re

from ast_grep_py import SgNode

from haltwright.source.testcode import lowering as rules
from haltwright.source.testcode.assertions import Assertions, near
from haltwright.source.testcode.language_support import RunnerHooks, Switch, Table, TestSupport
from haltwright.source.testcode.lowering import Lowering, block_of
from haltwright.source.testcode.scopes import Scope
from haltwright.source.testcode.terms import NOTHING, Term, call, list_of, op, string

_TEST_MARKS = ("Test", "ParameterizedTest", "RepeatedTest", "TestFactory")


def _declarators(lower: Lowering, node: SgNode) -> Term:
    return block_of(lower.parts(node, "variable_declarator"))


def _try(lower: Lowering, node: SgNode) -> Term:
    catches = []
    for clause in lower.children(node, "catch_clause"):
        parameter = lower.children(clause)[0]
        types = list_of(lower.parts(parameter.find(kind="catch_type")))
        parts = [types, lower(clause.field("body")), lower(parameter.field("name"))]
        catches.append(Term("catch", "", parts))
    body, cleanup = lower(node.field("body")), lower.parts(node, "finally_clause")
    return block_of(
        [lower(node.field("resources")), rules.try_of(node, body, catches, NOTHING, cleanup)]
    )


_LOWERING = Lowering(
    {
        rules.unwrap: "parenthesized_expression class_literal generic_type",
        rules.number: "decimal_integer_literal hex_integer_literal decimal_floating_point_literal",
        rules.constant: "null_literal",
        rules.quoted: "string_literal character_literal",
        rules.collection: "array_initializer element_value_array_initializer",
        rules.pair: "element_value_pair",
        rules.member: "field_access",
        rules.scoped_name: "scoped_identifier",
        rules.index: "array_access",
        rules.invocation: "object_creation_expression method_invocation annotation "
        "marker_annotation",
        rules.operator: "binary_expression unary_expression",
        rules.as_kind("maybe"): "ternary_expression",
        rules.nothing: "import_declaration package_declaration",  # names are compared as written
        rules.block: "program block class_body expression_statement finally_clause "
        "constructor_body",
        _declarators: "local_variable_declaration field_declaration",
        rules.assignment: "assignment_expression variable_declarator",
        rules.conditional: "if_statement",
        rules.loop: "for_statement enhanced_for_statement while_statement",
        _try: "try_statement try_with_resources_statement",
        rules.jump: "return_statement continue_statement break_statement throw_statement "
        "assert_statement",
        rules.function: "method_declaration lambda_expression constructor_declaration",
        rules.class_: "class_declaration",
    },
    marks="annotation marker_annotation",
    ignored="type_arguments type_parameters",
)


class JavaAssertions(Assertions):
    libraries = ("Assert", "Assertions")

    def read(self, term: Term) -> Term | None:
        arguments = term.arguments
        if term.last_name == "assertThat" and len(arguments) > 1 and arguments[-1].kind == "call":
            return self._match(*arguments[-2:])
        return super().read(term)

    def _match(self, subject: Term, matcher: Term) -> Term:
        """Hamcrest's `assertThat(x, is(not(2)))`."""
        if matcher.kind != "call":
            return op("==", subject, matcher)
        name, arguments = matcher.last_name, matcher.arguments
        if name in ("is", "equalTo", "not") and len(arguments) == 1:
            inner = self._match(subject, arguments[0])
            return op("not", inner) if name == "not" else inner
        return self.condition(call(Term("name", name.removesuffix("Value"))), [subject, *arguments])

    def error_operands(self, term: Term, operands: list[Term]) -> list[Term]:
        return list(reversed(operands[:2]))

    def compare_extra(self, term: Term, name: str, operands: list[Term]) -> Term | None:
        """JUnit 4 takes a message first and JUnit 5 last. A number after the two is a margin."""
        if operands[-1].string is not None or operands[-1].kind in ("closure", "op"):
            return self.compare(term, name, operands[:-1])
        if operands[0].string is not None:
            return self.compare(term, name, operands[1:])
        return near(term, *operands)


class JavaHooks(RunnerHooks):
    exit_calls = r"System\.exit\(\s*0\s*\)"
    environment = r"\b(getenv|getStackTrace|getProperty|forName)"
    call_stack = r"getStackTrace|StackWalker"


class JavaTests(TestSupport):
    lowering = _LOWERING
    assertions = JavaAssertions()
    hooks = JavaHooks()

    switches = (
        *TestSupport.switches,
        Switch(r"(Dis|En)abled\w*(If|On\w+|For\w+)|assumeFalse", when=True),
        Switch(r"(Dis|En)abled\w*"),
        Switch("assume(True|That)", when=False),
    )
    runner_names = ("Assumptions", "Assume")
    set_up_hooks = ("BeforeEach", "BeforeAll", "Before", "BeforeClass")
    fields_are_variables = True
    failure_types = ("AssertionError", "AssertionFailedError", "Error", "Throwable")
    detaching_calls = ("Thread", "Timer")
    patch_calls = (*TestSupport.patch_calls, "mockStatic")
    patch_owners = ("Mockito",)
    loop_methods = ("forEach",)
    sees_own_folder = True

    def is_test(self, function: Term, scope: Scope) -> bool:
        return any(mark.last_name in _TEST_MARKS for mark in function.marks)

    def table(self, mark: Term, function: Term) -> Table | None:
        given = [*mark.arguments, *(pair.parts[0] for pair in mark.pairs)]
        parameters = function.parts[0]
        if mark.last_name == "ValueSource" and given and parameters.parts:
            return parameters.parts[0], given[0]
        if mark.last_name == "CsvSource" and given:
            lines = [line.string or "" for line in given[0].parts or given[:1]]
            rows = csv.reader(lines, skipinitialspace=True, quotechar="'")
            return parameters, list_of(list_of(_cell(text.strip()) for text in row) for row in rows)
        return None

    def is_runner_call(self, term: Term) -> bool:
        is_static_import = len(term.chain) == 1 and term.last_name.startswith("assume")
        return is_static_import or super().is_runner_call(term)

    def error_expected_by(self, mark: Term) -> Term | None:
        return mark.get("expected") if mark.last_name == "Test" else None


def _cell(text: str) -> Term:
    is_literal = re.fullmatch(r"-?\d+(\.\d+)?|true|false", text)
    return Term("value", text.removesuffix(".0")) if is_literal else string(text)
