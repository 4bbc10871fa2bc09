"""How Python's syntax becomes terms, and which of its expressions say the same thing."""

import ast
import itertools
import re
import warnings
from collections.abc import Sequence

from ast_grep_py import SgNode

from haltwright.source.syntax import field_text
from haltwright.source.testcode import lowering as rules
from haltwright.source.testcode.lowering import Lowering, block_of, import_as
from haltwright.source.testcode.terms import NOTHING, NULL, Term, as_items, list_of, op, string
from haltwright.source.testcode.values import Module, concatenate, path_from_test_file

_PERCENT_FIELD = re.compile(r"%([\d.]*[srdifegx])")
_BRACE_FIELD = re.compile(r"\{(\w*)(?:![rs])?(?::([^{}]*))?\}")


def _string(lower: Lowering, node: SgNode) -> Term:
    if not lower.children(node, "interpolation"):
        return _literal(node.text())
    opening, *inner, closing = lower.children(node)
    pieces = []
    for child in inner:
        if child.kind() == "interpolation":
            spec = field_text(child, "format_specifier").removeprefix(":")
            pieces.append(_with_format(rules.unwrap(lower, child), spec))
        else:
            text = child.text().replace("{{", "{").replace("}}", "}")
            pieces.append(_literal(opening.text() + text + closing.text()))
    return Term("template", "", pieces)


def _literal(text: str) -> Term:
    try:
        with warnings.catch_warnings(action="ignore"):  # an invalid escape is not our concern
            value = ast.literal_eval(re.sub(r"^(r?)f", r"\1", text, flags=re.IGNORECASE))
        return string(value if isinstance(value, str) else repr(value))
    except (SyntaxError, ValueError):
        return string(text)


def _concatenated_string(lower: Lowering, node: SgNode) -> Term:
    pieces = lower.parts(node)
    is_literal = all(piece.string is not None for piece in pieces)
    return concatenate(pieces) if is_literal else Term("template", "", pieces)


def _import(lower: Lowering, node: SgNode) -> Term:
    module, bindings = field_text(node, "module_name"), []
    for child in lower.children(node)[1 if module else 0 :]:
        name, alias = field_text(child, "name") or child.text(), field_text(child, "alias")
        if module:
            bindings.append(import_as(node, alias or name, module, name))
        else:
            bound = name if alias else name.partition(".")[0]  # `import a.b` binds `a`
            bindings.append(import_as(node, alias or bound, bound))
    return block_of(bindings)


def _decorated(lower: Lowering, node: SgNode) -> Term:
    return lower(node.field("definition"))


def _as_pattern(lower: Lowering, node: SgNode) -> Term:
    return Term("assign", "", reversed(lower.parts(node)))


def _try(lower: Lowering, node: SgNode) -> Term:
    catches = []
    for clause in lower.children(node, "except_clause"):
        *types, body = lower.parts(clause) or [NOTHING]
        name = NOTHING
        if types and types[0].kind == "assign":
            name, *types = types[0].parts
        catches.append(Term("catch", "", [list_of(types), body, name]))
    body, otherwise = lower(node.field("body")), block_of(lower.parts(node, "else_clause"))
    return rules.try_of(node, body, catches, otherwise, lower.parts(node, "finally_clause"))


def _with(lower: Lowering, node: SgNode) -> Term:
    items = [lower(item.field("value")) for item in lower.children(lower.children(node)[0])]
    return Term("with", "", [list_of(items), lower(node.field("body"))], node)


LOWERING = Lowering(
    {
        rules.unwrap: "parenthesized_expression await as_pattern_target decorator generic_type",
        rules.number: "integer float",
        _string: "string",
        _concatenated_string: "concatenated_string",
        rules.collection: "list tuple set dictionary pattern_list tuple_pattern list_pattern",
        rules.one_or_list: "expression_list",
        rules.pair: "pair keyword_argument",
        rules.member: "attribute",
        rules.index: "subscript",
        rules.invocation: "call",
        rules.operator: "binary_operator comparison_operator boolean_operator not_operator "
        "unary_operator",
        rules.as_kind("spread"): "list_splat dictionary_splat list_splat_pattern "
        "dictionary_splat_pattern",
        rules.as_kind("maybe"): "conditional_expression",
        rules.as_kind("clause"): "for_in_clause",
        rules.as_kind("delete"): "delete_statement",
        _import: "import_statement import_from_statement",
        rules.nothing: "future_import_statement",
        rules.block: "module block expression_statement else_clause finally_clause",
        rules.assignment: "assignment augmented_assignment",
        _as_pattern: "as_pattern",
        rules.conditional: "if_statement",
        rules.loop: "for_statement while_statement",
        _try: "try_statement",
        _with: "with_statement",
        rules.jump: "return_statement yield continue_statement break_statement raise_statement "
        "assert_statement",
        _decorated: "decorated_definition",
        rules.function: "function_definition lambda",
        rules.class_: "class_definition",
    },
    marks="decorator",
    ignored="pass_statement keyword_separator positional_separator line_continuation",
)


def fold(term: Term) -> Term:
    """Gives one spelling to formatted strings, paths, collections and records."""
    if term.kind == "class":
        return _dataclass_fields(term) or term
    if term.kind == "op" and term.text == "%" and term.parts[0].string is not None:
        pieces = _PERCENT_FIELD.split(term.parts[0].string)
        return _fill(pieces[::2], as_items(term.parts[-1]), pieces[1::2]) or term
    return path_from_test_file(term, "__file__") or (
        _fold_call(term) if term.kind == "call" else term
    )


def _fold_call(term: Term) -> Term:
    callee, *arguments = term.parts
    if callee.kind == "record_type":
        return _record(callee, term)
    if callee.last_name == "namedtuple":
        written = " ".join(list_of(term.arguments[1:2]).values)
        fields = (Term("pair", name, [NULL]) for name in re.findall(r"\w+", written))
        return Term("record_type", "", fields)
    is_conversion = callee.kind == "name" and callee.text in ("set", "list", "tuple")
    if is_conversion and [argument.kind for argument in arguments] == ["list"]:
        return arguments[0]
    if callee.text == "format" and callee.parts and callee.parts[0].string:
        return _format_call(callee.parts[0].string, term) or term
    if "raises" in callee.last_name.lower():  # it calls one of its arguments
        arguments = list(map(_as_function, arguments))
    return term.with_parts([_as_function(callee), *arguments])


def _as_function(term: Term) -> Term:
    """A package may export a function under the name of the module that holds it."""
    return Term("name", term.name.rpartition(".")[2]) if isinstance(term, Module) else term


def _dataclass_fields(definition: Term) -> Term | None:
    """The fields and defaults of a named tuple or a dataclass that has no methods."""
    bases, body, marks = definition.parts
    names = {term.last_name for term in (*bases.parts, *marks.parts)}
    if not names & {"NamedTuple", "dataclass"} or any(part.kind != "assign" for part in body.parts):
        return None
    fields = (Term("pair", part.parts[0].text, part.parts[1:]) for part in body.parts)
    return Term("record_type", "", fields)


def _record(record_type: Term, term: Term) -> Term:
    given = dict(zip((field.text for field in record_type.parts), term.arguments, strict=False))
    return list_of(
        field.with_parts([given.get(field.text) or term.get(field.text) or field.parts[0]])
        for field in record_type.parts
    )


def _format_call(template: str, term: Term) -> Term | None:
    pieces, numbers = _BRACE_FIELD.split(template), itertools.count()
    by_number = {str(number): argument for number, argument in enumerate(term.arguments)}
    values = [term.get(key) or by_number.get(key or str(next(numbers))) for key in pieces[1::3]]
    return _fill(pieces[::3], [value for value in values if value], pieces[2::3])


def _fill(texts: list[str], values: Sequence[Term], specs: list[str]) -> Term | None:
    """The template with a value, in its format, between each two texts."""
    if not values or len(specs) != len(values):
        return None
    pieces = [string(texts[0])]
    for value, spec, text in zip(values, specs, texts[1:], strict=True):
        pieces += [_with_format(value, spec), string(text)]
    return concatenate(pieces)


def _with_format(value: Term, spec: str | None) -> Term:
    """Keeps a width or a precision, which is part of what is compared."""
    spec = (spec or "").rstrip("srdi")
    return op("format", value, string(spec)) if spec else value
