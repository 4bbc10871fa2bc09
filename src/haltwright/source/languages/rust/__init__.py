"""Rust."""

from haltwright.source.grammar import Grammar
from haltwright.source.languages import Language
from haltwright.source.languages.conventions import FileConventions
from haltwright.source.languages.rust.imports import RustImports
from haltwright.source.languages.rust.manifests import MANIFESTS


class Rust(Language):
    name = "rust"
    suffixes = (".rs",)
    grammar = Grammar(
        functions=("function_item",),
        containers=("impl_item", "trait_item", "mod_item"),
        branches=(
            *("if_expression", "match_arm", "for_expression"),
            *("while_expression", "loop_expression"),
        ),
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
        callee=("function", "macro"),
        decorators=("attribute_item",),
        raising_calls=r"Err|panic|bail|ensure|assert(_eq|_ne)?|.*\.ok_or(_else)?",
    )
    broken = 'compile_error!("{}");\n'

    imports = RustImports
    manifests = MANIFESTS
    files = FileConventions(
        build_scripts=r"(^|/)build\.rs$",
        test_declaration=r"#\[(\w+::)?(rs)?test\b",
        package_stem="mod",
    )


LANGUAGES = (Rust(),)
