"""The node kinds that the guards ask about, as one small table per language."""

from dataclasses import dataclass, replace

from ast_grep_py import SgNode

Kinds = tuple[str, ...]


@dataclass(frozen=True)
class Grammar:
    comments: Kinds
    strings: Kinds
    numbers: Kinds
    calls: Kinds
    imports: Kinds
    types: Kinds  # named types, beside the language's containers
    values: Kinds  # what binds a name to a value
    tables: Kinds
    comparisons: Kinds
    conditionals: Kinds
    cases: Kinds  # what chooses by value: an arm of a switch, an entry of a map
    decorators: Kinds = ()
    raises: Kinds = ()
    raising_calls: str = "(?!)"  # the calls that stand in for a `raise`
    handlers: Kinds = ()


_JAVASCRIPT = Grammar(
    comments=("comment",),
    strings=("string", "template_string"),
    numbers=("number",),
    calls=("call_expression", "new_expression"),
    imports=("import_statement",),
    types=(),
    values=("variable_declarator", "field_definition"),
    tables=("object", "array"),
    comparisons=("binary_expression",),
    conditionals=("if_statement", "ternary_expression"),
    cases=("switch_case", "pair"),
    decorators=("decorator",),
    raises=("throw_statement",),
    raising_calls=r"(Promise\.)?reject|assert|invariant",
    handlers=("catch_clause",),
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    types=("type_alias_declaration", "enum_declaration"),
    values=("variable_declarator", "public_field_definition"),
)
GRAMMARS = {
    "python": Grammar(
        comments=("comment",),
        strings=("string",),
        numbers=("integer", "float"),
        calls=("call",),
        imports=("import_statement", "import_from_statement", "future_import_statement"),
        types=("type_alias_statement",),
        values=("assignment",),
        tables=("dictionary", "list", "set", "tuple", "expression_list"),
        comparisons=("comparison_operator",),
        conditionals=("if_statement", "elif_clause", "conditional_expression"),
        cases=("case_clause", "pair"),
        decorators=("decorator",),
        raises=("raise_statement", "assert_statement"),
        raising_calls=r"abort",
        handlers=("except_clause",),
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "rust": Grammar(
        comments=("line_comment", "block_comment"),
        strings=("string_literal", "raw_string_literal", "char_literal"),
        numbers=("integer_literal", "float_literal"),
        calls=("call_expression", "macro_invocation"),
        imports=("use_declaration",),
        types=("struct_item", "enum_item", "type_item"),
        values=("const_item", "static_item"),
        tables=("array_expression",),
        comparisons=("binary_expression",),
        conditionals=("if_expression",),
        cases=("match_arm",),
        decorators=("attribute_item",),
        raising_calls=r"Err|panic|bail|ensure|assert(_eq|_ne)?|.*\.ok_or(_else)?",
    ),
    "go": Grammar(
        comments=("comment",),
        strings=("interpreted_string_literal", "raw_string_literal", "rune_literal"),
        numbers=("int_literal", "float_literal"),
        calls=("call_expression",),
        imports=("import_declaration",),
        types=("type_spec",),
        values=("var_spec", "const_spec"),
        tables=("literal_value",),
        comparisons=("binary_expression",),
        conditionals=("if_statement",),
        cases=("expression_case", "keyed_element"),
        raising_calls=r"panic|errors\.New|fmt\.Errorf",
    ),
    "java": Grammar(
        comments=("line_comment", "block_comment"),
        strings=("string_literal", "character_literal"),
        numbers=("decimal_integer_literal", "decimal_floating_point_literal"),
        calls=("method_invocation",),
        imports=("import_declaration", "package_declaration"),
        types=(),
        values=("variable_declarator",),
        tables=("array_initializer",),
        comparisons=("binary_expression",),
        conditionals=("if_statement", "ternary_expression"),
        cases=("switch_block_statement_group", "switch_rule"),
        decorators=("annotation", "marker_annotation"),
        raises=("throw_statement", "assert_statement"),
        raising_calls=r"(.*\.)?(requireNonNull|orElseThrow)",
        handlers=("catch_clause",),
    ),
}


def is_comment(node: SgNode) -> bool:
    """A comment, or a string that stands as a statement, which is how Python writes one."""
    kind = node.kind()
    if kind == "expression_statement":
        return [child.kind() for child in node.children()] == ["string"]
    return kind.endswith("comment")


def parts(node: SgNode | None) -> list[SgNode]:
    """A node's children, without punctuation and comments."""
    children = node.children() if node else []
    return [child for child in children if child.is_named() and not is_comment(child)]
