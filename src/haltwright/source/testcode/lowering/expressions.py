"""Literals, calls and operators."""

import ast
import re
import warnings

from ast_grep_py import SgNode, SgRoot

from haltwright.source.syntax import field_text
from haltwright.source.testcode.folding import formatted
from haltwright.source.testcode.lowering.frame import (
    first_field,
    lower,
    lower_all,
    lowers,
    named,
)
from haltwright.source.testcode.terms import NOTHING, Term, call, listed, op, string

_SIGNS = {"===": "==", "&&": "and", "||": "or", "!": "not"}
_DENIALS = {"!=": "==", "!==": "==", "not in": "in", "is not": "is"}


@lowers(
    "parenthesized_expression await await_expression as_expression satisfies_expression "
    "non_null_expression reference_expression try_expression generic_function literal_element "
    "as_pattern_target class_literal decorator attribute_item reference_pattern generic_type"
)
def _transparent(node: SgNode) -> Term:
    return lower(next(iter(named(node)), None))


@lowers(
    "integer float number integer_literal float_literal int_literal decimal_integer_literal "
    "hex_integer_literal decimal_floating_point_literal"
)
def _number(node: SgNode) -> Term:
    text = node.text().lower().replace("_", "")
    digits = text if text[:2] == "0x" else re.sub(r"([iuf](\d+|size)|[lfdn])$", "", text)
    try:
        value = int(digits, 0) if re.fullmatch(r"0x.*|[^.e]*", digits) else float(digits)
        return Term("value", str(int(value) if value == int(value) else value))
    except (ValueError, OverflowError):
        return Term("value", text)


@lowers("boolean_literal null_literal undefined regex")
def _constant(node: SgNode) -> Term:
    return Term("value", node.text())


@lowers(
    "string template_string string_literal raw_string_literal interpreted_string_literal "
    "char_literal character_literal rune_literal"
)
def _string(node: SgNode) -> Term:
    children = named(node)
    if any(child.kind() in ("interpolation", "template_substitution") for child in children):
        return Term("template", "", map(_piece, children))
    text = node.text()
    if children and children[0].kind() == "string_start":
        return _python_string(text)
    inner = re.sub(r"""^\w?#*("{3}|["'`])(.*)\1#*$""", r"\2", text, flags=re.DOTALL)
    return string(re.sub(r"""\\(["'`])""", r"\1", inner))


def _python_string(text: str) -> Term:
    try:
        with warnings.catch_warnings(action="ignore"):  # an invalid escape is not our concern
            value = ast.literal_eval(re.sub(r"^(r?)f", r"\1", text, flags=re.IGNORECASE))
        return string(value if isinstance(value, str) else repr(value))
    except (SyntaxError, ValueError):
        return string(text)


def _piece(node: SgNode) -> Term:
    if node.kind() in ("interpolation", "template_substitution"):
        return formatted(_transparent(node), field_text(node, "format_specifier")[1:])
    if node.kind() != "string_content":
        return NOTHING if node.kind() in ("string_start", "string_end") else string(node.text())
    opening, *_, closing = named(node.parent())
    text = node.text().replace("{{", "{").replace("}}", "}")
    return _python_string(opening.text() + text + closing.text())


@lowers("concatenated_string")
def _concatenated(node: SgNode) -> Term:
    pieces = lower_all(node)
    if any(piece.string is None for piece in pieces):
        return Term("template", "", pieces)
    return string("".join(piece.string or "" for piece in pieces))


@lowers(
    "list tuple set dictionary array object array_expression tuple_expression literal_value "
    "pattern_list tuple_pattern list_pattern array_pattern object_pattern array_initializer "
    "element_value_array_initializer field_initializer_list token_tree"
)
def _items(node: SgNode) -> Term:
    items = lower_all(node)
    is_record = all(item.kind == "pair" for item in items)
    return listed(sorted(items, key=lambda pair: pair.text) if is_record else items)


@lowers("expression_list")
def _one_or_more(node: SgNode) -> Term:
    items = lower_all(node)
    return items[0] if len(items) == 1 else listed(items)


@lowers("pair keyword_argument keyed_element element_value_pair field_initializer pair_pattern")
def _pair(node: SgNode) -> Term:
    parts = lower_all(node)
    key = parts[0].string or (parts[0].text if not parts[0].parts else repr(parts[0]))
    return Term("pair", key, parts[-1:])


@lowers("shorthand_property_identifier shorthand_property_identifier_pattern")
def _shorthand(node: SgNode) -> Term:
    return Term("pair", node.text(), [Term("name", node.text())])


@lowers("composite_literal")
def _composite(node: SgNode) -> Term:
    """Go. The rows of a table get the names of its struct's fields."""
    kind, body = node.field("type"), lower(node.field("body"))
    fields = [n.text() for n in kind.find_all(kind="field_identifier")] if kind else []

    def record(row: Term) -> Term:
        if row.kind == "pair":
            return row.having([record(row.parts[0])])
        if row.kind != "list" or any(part.kind == "pair" for part in row.parts):
            return row
        return listed(Term("pair", k, [v]) for k, v in zip(fields, row.parts, strict=False))

    return listed(map(record, body.parts)) if fields else body


@lowers("attribute member_expression selector_expression field_expression field_access")
def _member(node: SgNode) -> Term:
    first, *rest = named(node)
    if not any(child.kind() in (".", "?.", "optional_chain") for child in node.children()):
        return call(lower(first), *(lower(rest[0]).parts if rest else ()))  # Rust's `#[name(...)]`
    return Term("member", rest[-1].text(), [lower(first)])


@lowers("scoped_identifier")
def _scoped(node: SgNode) -> Term:
    """In Rust, `a::b::f` is `f` wherever it lives, while `Type::f` is a member."""
    owner, name = field_text(node, "path").rpartition("::")[2], field_text(node, "name")
    return (
        Term("member", name, [Term("name", owner)]) if owner[:1].isupper() else Term("name", name)
    )


@lowers("subscript subscript_expression index_expression array_access")
def _index(node: SgNode) -> Term:
    owner, *keys = lower_all(node)
    return Term("index", "", [owner, listed(keys)] if keys[1:] else [owner, *keys])


@lowers(
    "call call_expression new_expression object_creation_expression method_invocation "
    "annotation marker_annotation"
)
def _call(node: SgNode) -> Term:
    callee = lower(first_field(node, "function", "constructor", "type", "name"))
    if owner := node.field("object"):
        callee = Term("member", callee.text, [lower(owner)])
    given = node.field("arguments")
    bare = given and given.kind() in ("generator_expression", "template_string")
    arguments = [lower(given)] if bare else lower_all(given)
    return Term("call", "", call(callee, *arguments).parts, node)


@lowers("macro_invocation")
def _macro(node: SgNode) -> Term:
    """Rust leaves a macro's arguments unparsed; most are those of a call."""
    name, tokens = lower(node.field("macro")), named(node)[-1]
    again = SgRoot(f"fn f() {{ f({tokens.text()[1:-1]}\n); }}", "rust").root()
    arguments = lower_all(tokens if again.find(kind="ERROR") else again.find(kind="arguments"))
    whole = Term("call", "", call(name, *arguments).parts, node)
    return listed(arguments) if name.text == "vec" else whole


@lowers(
    "binary_operator comparison_operator boolean_operator not_operator unary_operator "
    "binary_expression unary_expression"
)
def _operator(node: SgNode) -> Term:
    written = " ".join(" ".join(c.text() for c in node.children() if not c.is_named()).split())
    sign, operands = _SIGNS.get(written, written), lower_all(node)
    if len(operands) == 1 and sign in ("&", "*", "+"):
        return operands[0]
    if len(operands) == 1 and sign == "-" and operands[0].kind == "value":
        return Term("value", f"-{operands[0].text}")
    return op("not", op(_DENIALS[sign], *operands)) if sign in _DENIALS else op(sign, *operands)
