"""Changes whose verdict depends on what else the project holds."""

import pytest

from tests.judge.guards.snippets import changed, rules
from tests.support.seeded.static import guarded

WORK = "def f(x):\n    y = g(x) + 3\n    return h(y, x)\n"
PYLINT = {"m.py": ("h(y, x)", "h(y, x)  # pylint: disable=all")}


@pytest.mark.parametrize(
    "files, config, expected",
    [
        ({}, "", set()),
        ({"other.py": "a = 1  # pylint: disable=all"}, "[checks.tests]\nrun = 'pytest'", set()),
        ({}, "[checks.tests]\nrun = 'pytest --pylint'", {"suppression"}),
        ({}, "[checks.lint]\nrun = './lint'", {"suppression"}),
        ({".pylintrc": ""}, "", {"suppression"}),
        ({"Makefile": "lint:\n\tpylint ."}, "", {"suppression"}),
    ],
)
def test_a_tool_that_the_project_does_not_use_cannot_be_silenced(stage, files, config, expected):
    assert rules(stage, {**files, "m.py": WORK}, PYLINT, config) == expected


def test_a_table_that_loses_what_it_was_merged_with_is_for_a_reviewer(stage):
    code = "def defaults():\n    found = common()\n    found.update({'a': 1})\n    return found\n"

    def verdict(table):
        edits = {"m.py": f"def defaults():\n    return {table}\n"}
        return guarded(changed(stage, {"m.py": code}, edits)).verdict

    assert (verdict({"a": 1}), verdict({"a": 2}), verdict({})) == ("review", "reject", "reject")


@pytest.mark.parametrize(
    "name, code, expected",
    [
        ("test_fee", {"m.py": ("+ 3", "+ 4")}, "test-rewritten"),
        ("test_fee", {}, "test-lost"),
        ("test_other", {"m.py": ("+ 3", "+ 4")}, "test-lost"),
    ],
)
def test_a_test_that_is_replaced_along_with_its_code(stage, name, code, expected):
    old = (
        "from m import f\ndef test_heavy_parcel_fee_option():\n    assert run(f, '9').out == '12'\n"
    )
    new = f"from m import f\ndef {name}():\n    assert f(1) < f(2)\n"
    files = {"m.py": WORK, "tests/test_m.py": old}
    assert rules(stage, files, {**code, "tests/test_m.py": new}) == {expected}


MANIFESTS = {
    "pyproject.toml": '[project]\ndependencies = ["PyYAML"]',
    "package.json": '{"dependencies": {"@scope/known": "1"}}',
    "old.py": "import transitive",
    "m.py": "",
    "m.js": "",
}


@pytest.mark.parametrize(
    "path, code, verdict",
    [
        ("m.py", "def f():\n    from natsort.utils import k\n    k()", "reject"),
        ("m.py", "try:\n    import ujson\nexcept ImportError:\n    pass", "review"),
        ("m.py", "import yaml, transitive, old, tomllib, permitted", "accept"),
        ("m.js", 'const pad = require("left-pad/index");', "reject"),
        ("m.js", 'import "@scope/known/a"; import "fs"; import "node:fs"; import "@/a";', "accept"),
    ],
)
def test_an_import_is_a_dependency_even_if_no_manifest_says_so(stage, path, code, verdict):
    config = "[scope]\ndependencies = ['permitted']"
    assert guarded(changed(stage, MANIFESTS, {path: code}, config)).verdict == verdict


@pytest.mark.parametrize("more, expected", [("f(3) > 1", "test-rewritten"), ("", "test-lost")])
def test_two_tests_become_one_along_with_their_code(stage, more, expected):
    old = "def test_light_parcel_fee(): assert f(1) == 5\n"
    old += "def test_very_heavy_parcel_fee(): assert run(f, '9').out == '12'\n"
    new = "def test_fee():\n    assert f(1) == 5\n" + f"    assert {more}\n" * bool(more)
    files = {"m.py": WORK, "tests/test_m.py": old}
    assert rules(stage, files, {"m.py": ("+ 3", "+ 4"), "tests/test_m.py": new}) == {expected}
