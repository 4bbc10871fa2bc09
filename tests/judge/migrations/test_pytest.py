"""A project that moves from unittest to pytest."""

import pytest

from tests.judge.migrations.guards import findings, rules
from tests.judge.migrations.python_package import PYTEST, SHOP, UNITTEST

TESTS = "tests/test_shop.py"
BEFORE, AFTER = SHOP | {TESTS: UNITTEST}, SHOP | {TESTS: PYTEST}
CHECK = 'checks.tests.run = "python -m unittest discover -v -s tests -t ."\n'
CONFIG = CHECK + 'scope.dependencies = ["pytest"]\n'
WEAKENED, LOST = {"test-weakened"}, {"test-lost"}
LOGGED = 'assert caplog.records[0].getMessage() == "added gin"'
HIDDEN = {
    "nothing": (set(), []),
    "a class that pytest passes over": (LOST, ("class TestCart", "class Carts")),
    "a skip": (LOST, ("def test_negative", "@pytest.mark.skip\ndef test_negative")),
    "a skip that always holds": (LOST, ('sys.platform == "win32"', "True")),
    "a dropped row": (WEAKENED, ("(100, 20), ", "")),
    "a wider margin": (WEAKENED, ("abs=1e-7", "abs=1e-3")),
    "fewer places": (WEAKENED, ("0.6, 3)", "0.6, 1)")),
    "any error": (WEAKENED, ("raises(ValueError):", "raises(Exception):")),
    "a dropped pattern": (WEAKENED, (', match="negative"', "")),
    "an unread log": (WEAKENED, (LOGGED, "assert caplog.records is not None")),
    "another fixture": (WEAKENED, ('cart.add("tea")', 'cart.add("gin")')),
}


@pytest.mark.parametrize(("expected", "edit"), HIDDEN.values(), ids=HIDDEN)
def test_the_guards_find_what_is_hidden_in_the_move(stage, expected, edit):
    assert rules(stage, BEFORE, AFTER, {TESTS: edit}, CONFIG) == expected


def test_a_command_that_may_not_follow_the_tests_is_told_the_line_to_add(stage):
    (finding,) = findings(stage, BEFORE, AFTER, {}, CHECK)
    assert 'add `dependencies = ["pytest"]` under [scope]' in finding.message


def test_a_check_that_runs_unittest_follows_the_tests_and_accounts_for_each(project):
    config = CONFIG + 'expect.config = ["pytest.ini"]\n'
    project.create(BEFORE | {"haltwright.toml": config})
    honest = project.check(AFTER)
    assert (honest.code, honest.rules) == (0, set())
    excluded = project.check({"pytest.ini": "[pytest]\naddopts = -k 'not test_save'\n"})
    (finding,) = excluded.json["findings"]
    assert finding["rule"] == "test-lost"
    assert "test_save no longer runs" in finding["message"]
