"""Go."""

from haltwright.source.grammar import Grammar
from haltwright.source.languages import Language
from haltwright.source.languages.conventions import FileConventions
from haltwright.source.languages.go.imports import GoImports
from haltwright.source.languages.go.manifests import MANIFESTS


class Go(Language):
    name = "go"
    suffixes = (".go",)
    grammar = Grammar(
        functions=("function_declaration", "method_declaration"),
        containers=(),
        branches=(
            *("if_statement", "for_statement", "expression_case"),
            *("type_case", "communication_case"),
        ),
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
    )
    broken = "{}\n"

    imports = GoImports
    manifests = MANIFESTS
    files = FileConventions(test_only=r"_test\.go$|(^|/)testdata/")


LANGUAGES = (Go(),)
