"""JavaScript and TypeScript."""

from dataclasses import replace

from haltwright.source.grammar import Grammar
from haltwright.source.languages import Language
from haltwright.source.languages.conventions import FileConventions
from haltwright.source.languages.javascript.imports import JavaScriptImports
from haltwright.source.languages.javascript.manifests import MANIFESTS, configured_tests


class JavaScript(Language):
    name = "javascript"
    suffixes: tuple[str, ...] = (".js", ".mjs", ".cjs", ".jsx")
    grammar = Grammar(
        functions=(
            *("function_declaration", "generator_function_declaration", "method_definition"),
            *("function_expression", "arrow_function"),
        ),
        containers=("class_declaration",),
        branches=(
            *("if_statement", "ternary_expression", "switch_case", "catch_clause"),
            *("for_statement", "for_in_statement", "while_statement", "do_statement"),
        ),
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
        callee=("function", "constructor"),
        decorators=("decorator",),
        raises=("throw_statement",),
        raising_calls=r"(Promise\.)?reject|assert|invariant",
        handlers=("catch_clause",),
    )
    broken = 'throw new Error("{}");\n'

    imports = JavaScriptImports
    manifests = MANIFESTS
    files = FileConventions(
        test_only=r"(^|/)__(tests|mocks|fixtures)__/",
        build_scripts=r"(^|/)gulpfile\.\w+$",
        test_declaration=r"(?<![\w.])(it|test|describe)(\.\w+)*\s*\(",
        configured_tests=configured_tests,
        package_stem="index",
    )


class TypeScript(JavaScript):
    name = "typescript"
    suffixes: tuple[str, ...] = (".ts", ".mts", ".cts")
    grammar = replace(
        JavaScript.grammar,
        containers=("class_declaration", "abstract_class_declaration", "interface_declaration"),
        types=("type_alias_declaration", "enum_declaration"),
        values=("variable_declarator", "public_field_definition"),
    )


class Tsx(TypeScript):
    name = "tsx"
    suffixes = (".tsx",)


JAVASCRIPT, TYPESCRIPT, TSX = LANGUAGES = (JavaScript(), TypeScript(), Tsx())
