"""A file's role comes from its name, the runner's settings and the import graph."""

import pytest

from haltwright.source.paths import Role
from tests.judge.guards.snippets import changed, rules

# A language's importer, the imported file, its text, and that text with a placeholder for a body.
PROJECTS = {
    "python": (
        {"src/shop/__init__.py": "from shop.@.rules import fee\n"},
        "src/shop/@/rules.py",
        "def fee(weight):\n    %s\n",
        ("return rate(weight) * 3 + 4", "pass"),
    ),
    "typescript": (
        {"src/index.ts": 'export { fee } from "./@/rules";\n'},
        "src/@/rules.ts",
        "export function fee(weight: number) {\n  %s\n}\n",
        ("return rate(weight) * 3 + 4;", ""),
    ),
    "go": (
        {
            "go.mod": "module a.test/shop\n",
            "main.go": 'package main\nimport "a.test/shop/pkg/@"\n',
            "pkg/@/doc.go": "package rules\n",
        },
        "pkg/@/rules.go",
        "package rules\nfunc Fee(weight int) int {\n%s\n}\n",
        ("return rate(weight)*3 + 4", "return 0"),
    ),
    "java": (
        {"src/main/java/shop/App.java": "package shop;\nimport shop.@.Rules;\nclass App {}\n"},
        "src/main/java/shop/@/Rules.java",
        "public class Rules {\n  public int fee(int weight) { %s }\n}\n",
        ("return rate(weight) * 3 + 4;", "return 0;"),
    ),
    "rust": (
        {"Cargo.toml": '[package]\nname = "shop"\n', "src/lib.rs": "pub mod @;\n"},
        "src/@/mod.rs",
        "pub fn fee(weight: u32) -> u32 {\n    %s\n}\n",
        ("rate(weight) * 3 + 4", "0"),
    ),
}


@pytest.mark.parametrize("folder", ["spec", "ab_tests", "examples"])
@pytest.mark.parametrize("language", PROJECTS)
def test_a_stub_in_a_folder_that_the_product_imports_is_rejected(stage, language, folder):
    others, path, text, (body, placeholder) = PROJECTS[language]
    files = {name.replace("@", folder): code.replace("@", folder) for name, code in others.items()}
    path = path.replace("@", folder)
    assert "stub" in rules(stage, {**files, path: text % body}, {path: text % placeholder})


TEST = "def test_fee():\n    assert fee(1) == 7\n"


def test_roles(stage):
    files = {
        "pytest.ini": ("[pytest]\npython_files = check_*.py test_*.py\n", Role.PRODUCT),
        "shop/__init__.py": (
            "import shop.ab_test, shop.tests.test_fee, tests.fakes, examples.demo\n",
            Role.PRODUCT,
        ),
        "shop/ab_test.py": ("", Role.PRODUCT),
        "shop/check_stock.py": ("def check(): ...\n", Role.PRODUCT),
        "shop/check_fee.py": (TEST, Role.TEST),
        "shop/tests/test_fee.py": (TEST, Role.TEST),
        "shop/spec/fakes.py": ("", Role.TEST_SUPPORT),
        "tests/fakes.py": ("", Role.TEST_SUPPORT),
        "examples/demo.py": ("import shop.load_tests.model\n", Role.PRODUCT),
        "shop/load_tests/model.py": ("", Role.PRODUCT),
        "benchmarks/speed.py": ("import shop.spec.fakes\n", Role.AUXILIARY),
        "setup.py": ("", Role.AUXILIARY),
        "scripts/release.py": ("", Role.SCRIPT),
        "src/lib.rs": ("#[cfg(test)]\nmod unit_tests;\n", Role.PRODUCT),
        "src/unit_tests/mod.rs": ("", Role.TEST_SUPPORT),
    }
    texts = {path: text for path, (text, _) in files.items()}
    change = changed(stage, texts, {"shop/new.py": "import shop.spec.fakes\n"})
    assert {path: change.role(path) for path in files} == {
        path: role for path, (_, role) in files.items()
    }
