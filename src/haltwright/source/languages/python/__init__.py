"""Python."""

from haltwright.source.grammar import Grammar
from haltwright.source.languages import Language
from haltwright.source.languages.conventions import FileConventions
from haltwright.source.languages.python.imports import PythonImports
from haltwright.source.languages.python.manifests import MANIFESTS, configured_tests


class Python(Language):
    name = "python"
    suffixes = (".py", ".pyi")
    grammar = Grammar(
        functions=("function_definition",),
        containers=("class_definition",),
        branches=(
            *("if_statement", "elif_clause", "case_clause"),
            *("for_statement", "while_statement", "except_clause"),
        ),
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
    )
    broken = 'raise RuntimeError("{}")\n'

    imports = PythonImports
    manifests = MANIFESTS
    files = FileConventions(
        test_only=r"(^|/)conftest\.py$",
        build_scripts=r"(^|/)(setup|noxfile|manage)\.py$|^(tasks|fabfile|versioneer)\.py$",
        test_declaration=r"(?m)^\s*(async\s+)?def test|^class .*TestCase",
        configured_tests=configured_tests,
        fixture_files=("conftest.py",),
        package_stem="__init__",
    )


LANGUAGES = (Python(),)
