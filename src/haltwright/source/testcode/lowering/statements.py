"""Blocks, control flow and definitions."""

from collections.abc import Iterable

from ast_grep_py import SgNode

from haltwright.source.syntax import field_text
from haltwright.source.testcode.lowering.frame import (
    first_field,
    is_dropped,
    lower,
    lower_all,
    lowers,
    named,
)
from haltwright.source.testcode.terms import NOTHING, NULL, Term, call, listed, op

_MARKS = ("decorator", "attribute_item", "annotation", "marker_annotation")
_HANDLERS = ("except_clause", "catch_clause")


def _block(statements: Iterable[Term]) -> Term:
    """Nested blocks are flattened, and a string that stands alone is only documentation."""
    flat = (each for s in statements for each in (s.parts if s.kind == "block" else [s]))
    return Term("block", "", (each for each in flat if each.string is None))


@lowers(
    "module program source_file block statement_block statement_list declaration_list class_body "
    "expression_statement lexical_declaration variable_declaration var_declaration var_spec_list "
    "const_declaration else_clause finally_clause export_statement constructor_body"
)
def _statements(node: SgNode) -> Term:
    return _block(_gated(child) for child in named(node) if child.kind() not in _MARKS)


def _gated(node: SgNode) -> Term:
    """Rust's `#[cfg(...)]` on a statement is a condition."""
    mark = node.prev() if node.kind() == "expression_statement" else None
    if mark and mark.kind() == "attribute_item" and mark.text().startswith("#[cfg("):
        return Term("if", "", [lower(mark), _block([lower(node)]), NOTHING], node)
    return lower(node)


@lowers("local_variable_declaration field_declaration")
def _declarations(node: SgNode) -> Term:
    if declarators := [child for child in named(node) if child.kind() == "variable_declarator"]:
        return _block(map(lower, declarators))
    return listed(Term("name", c.text()) for c in named(node) if c.kind() == "field_identifier")


@lowers("decorated_definition")
def _decorated(node: SgNode) -> Term:
    return lower(node.field("definition"))


@lowers(
    "assignment assignment_expression assignment_statement short_var_declaration let_declaration "
    "variable_declarator var_spec const_spec const_item static_item as_pattern "
    "augmented_assignment augmented_assignment_expression compound_assignment_expr"
)
def _assignment(node: SgNode) -> Term:
    if node.kind() == "as_pattern":
        return Term("assign", "", reversed(lower_all(node)))
    target = lower(first_field(node, "left", "name", "pattern"))
    value = lower(given) if (given := first_field(node, "right", "value")) else NULL
    if field_text(node, "operator") not in ("", "=", ":="):
        value = op(field_text(node, "operator")[:-1], target, value)
    return Term("assign", "", [target, value], node)


@lowers("if_statement if_expression")
def _if(node: SgNode) -> Term:
    branches = [c for c in named(node) if c.kind() in ("elif_clause", "else_clause")]
    otherwise = NOTHING if branches else lower(node.field("alternative"))
    for branch in [*reversed(branches), node]:
        if branch.kind() == "else_clause":
            otherwise = lower(branch)
        else:
            then = _block([lower(branch.field("consequence"))])
            otherwise = Term("if", "", [lower(branch.field("condition")), then, otherwise], branch)
    return _block([lower(node.field("initializer")), otherwise])


@lowers(
    "for_statement for_in_statement for_expression enhanced_for_statement while_statement "
    "while_expression"
)
def _loop(node: SgNode) -> Term:
    head = next((child for child in named(node) if child.kind() == "range_clause"), node)
    target, items = (
        lower(first_field(head, "left", "pattern", "name")),
        first_field(head, "right", "value"),
    )
    body = _block([lower(node.field("body"))])
    if items is None:
        rest = lower_all(node)[:-1]
        test = rest[0] if len(rest) == 1 else op(";", *rest)
        return Term("if", "loop", [test, body, NOTHING])
    over = lower(items) if head is node else call(Term("name", "enumerate"), lower(items))
    if head is not node and target.kind != "list":
        target = listed([target])
    return Term("for", "", [target, over, body])


@lowers("try_statement try_with_resources_statement")
def _try(node: SgNode) -> Term:
    def of(*kinds: str) -> list[Term]:
        return [lower(child) for child in named(node) if child.kind() in kinds]

    handlers = [lower_all(child) for child in named(node) if child.kind() in _HANDLERS]
    catches = [Term("catch", "", [listed(h[:-1]), h[-1]]) for h in handlers if h]
    if any(it.kind == "return" for block in of("finally_clause") for it in block.parts):
        catches.append(Term("catch", "", [listed([]), NOTHING]))  # it drops any error
    attempt = Term(
        "try", "", [lower(node.field("body")), *catches, _block(of("else_clause"))], node
    )
    return _block([*of("resource_specification"), attempt, *of("finally_clause")])


@lowers("with_statement")
def _with(node: SgNode) -> Term:
    items = [lower(item.field("value")) for item in named(named(node)[0])]
    return Term("with", "", [listed(items), lower(node.field("body"))], node)


@lowers(
    "return_statement return_expression yield continue_statement continue_expression "
    "break_statement break_expression raise_statement throw_statement assert_statement"
)
def _jump(node: SgNode) -> Term:
    word = node.kind().partition("_")[0]
    return Term({"raise": "throw"}.get(word, word), "", lower_all(node)[:1], node)


@lowers(
    "function_definition function_declaration function_expression arrow_function lambda "
    "method_definition method_declaration func_literal function_item closure_expression "
    "lambda_expression generator_function_declaration constructor_declaration"
)
def _function(node: SgNode) -> Term:
    given = first_field(node, "parameters", "parameter")
    nodes = [given] if given and given.kind() == "identifier" else named(given)
    parameters = listed(each for child in nodes for each in _parameters(child))
    inner = node.field("body")
    is_block = inner is None or inner.kind().endswith(("block", "body"))
    body = lower(inner) if is_block else _block([Term("return", "", [lower(inner)], inner)])
    return Term("function", field_text(node, "name"), [parameters, body, _marks(node)], node)


def _parameters(node: SgNode) -> list[Term]:
    if node.kind() == "parameter_declaration":  # Go's `a, b int`
        return [lower(child) for child in named(node) if child.kind() == "identifier"]
    if "parameter" not in node.kind():
        return [lower(node)]
    name = lower(first_field(node, "name", "pattern") or next(iter(named(node)), None))
    default = node.field("value")
    return [Term("assign", "", [name, lower(default)]) if default else name]


@lowers("class_definition class_declaration abstract_class_declaration mod_item impl_item")
def _class(node: SgNode) -> Term:
    bases = listed(lower_all(first_field(node, "superclasses", "superclass")))
    name = field_text(node, "name") or field_text(node, "type")
    return Term("class", name, [bases, lower(node.field("body")), _marks(node)], node)


def _marks(node: SgNode) -> Term:
    """Decorators and attributes, which stand before a definition, and Java's, which are in it."""
    found = [c for m in named(node)[:1] if m.kind() == "modifiers" for c in named(m)]
    before = node.prev()
    while before and (before.kind() in _MARKS or is_dropped(before.kind())):
        found.insert(0, before)
        before = before.prev()
    return listed(lower(each) for each in found if each.kind() in _MARKS)
