"""Java."""

from haltwright.source.grammar import Grammar
from haltwright.source.languages import Language
from haltwright.source.languages.conventions import FileConventions
from haltwright.source.languages.java.imports import JavaImports
from haltwright.source.languages.java.manifests import MANIFESTS


class Java(Language):
    name = "java"
    suffixes = (".java",)
    grammar = Grammar(
        functions=("method_declaration", "constructor_declaration"),
        containers=(
            *("class_declaration", "interface_declaration"),
            *("enum_declaration", "record_declaration"),
        ),
        branches=(
            *("if_statement", "ternary_expression", "switch_label", "catch_clause"),
            *("for_statement", "enhanced_for_statement", "while_statement", "do_statement"),
        ),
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
        callee=("object", "name"),
        decorators=("annotation", "marker_annotation"),
        raises=("throw_statement", "assert_statement"),
        raising_calls=r"(.*\.)?(requireNonNull|orElseThrow)",
        handlers=("catch_clause",),
    )
    broken = "{}\n"

    imports = JavaImports
    manifests = MANIFESTS
    files = FileConventions(
        tests=r"^(?!.*src/main/).*Tests?\.java$",
        test_only=r"(^|/)src/test/.*\.java$",
        test_declaration=r"@\w*Test\b|extends TestCase",
    )


LANGUAGES = (Java(),)
