"""What differs between languages, as one small table each. Kinds are tree-sitter's node names."""

import posixpath
import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Language:
    name: str  # as ast-grep knows it
    suffixes: tuple[str, ...]
    functions: tuple[str, ...]
    containers: tuple[str, ...]  # what qualifies the name of a definition inside it
    branches: tuple[str, ...]
    broken: str  # a whole file that cannot be loaded; `{}` takes a message


PYTHON = Language(
    "python",
    (".py", ".pyi"),
    functions=("function_definition",),
    containers=("class_definition",),
    branches=(
        *("if_statement", "elif_clause", "case_clause"),
        *("for_statement", "while_statement", "except_clause"),
    ),
    broken='raise RuntimeError("{}")\n',
)
JAVASCRIPT = Language(
    "javascript",
    (".js", ".mjs", ".cjs", ".jsx"),
    functions=(
        *("function_declaration", "generator_function_declaration", "method_definition"),
        *("function_expression", "arrow_function"),
    ),
    containers=("class_declaration",),
    branches=(
        *("if_statement", "ternary_expression", "switch_case", "catch_clause"),
        *("for_statement", "for_in_statement", "while_statement", "do_statement"),
    ),
    broken='throw new Error("{}");\n',
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    suffixes=(".ts", ".mts", ".cts"),
    containers=("class_declaration", "abstract_class_declaration", "interface_declaration"),
)
TSX = replace(TYPESCRIPT, name="tsx", suffixes=(".tsx",))
RUST = Language(
    "rust",
    (".rs",),
    functions=("function_item",),
    containers=("impl_item", "trait_item", "mod_item"),
    branches=(
        *("if_expression", "match_arm"),
        *("for_expression", "while_expression", "loop_expression"),
    ),
    broken='compile_error!("{}");\n',
)
GO = Language(
    "go",
    (".go",),
    functions=("function_declaration", "method_declaration"),
    containers=(),
    branches=(
        *("if_statement", "for_statement"),
        *("expression_case", "type_case", "communication_case"),
    ),
    broken="{}\n",
)
JAVA = Language(
    "java",
    (".java",),
    functions=("method_declaration", "constructor_declaration"),
    containers=(
        *("class_declaration", "interface_declaration"),
        *("enum_declaration", "record_declaration"),
    ),
    branches=(
        *("if_statement", "ternary_expression", "switch_label", "catch_clause"),
        *("for_statement", "enhanced_for_statement", "while_statement", "do_statement"),
    ),
    broken="{}\n",
)

LANGUAGES = {lang.name: lang for lang in (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, RUST, GO, JAVA)}
_BY_SUFFIX = {suffix: lang for lang in LANGUAGES.values() for suffix in lang.suffixes}
_TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|testdata|unit_?tests|[\w-]+_tests)/"
    r"|(^|/)(test_[^/]*|[^/]*_tests?|tests?|conftest)\.\w+$"
    r"|\.(test|spec)\.\w+$|Tests?\.java$"
)


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def is_test_path(path: str) -> bool:
    """Whether a file holds tests or their fixtures, going by the usual names."""
    return bool(_TEST_PATH.search(path))
