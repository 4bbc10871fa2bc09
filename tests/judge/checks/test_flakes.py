"""Flaky tests, and stopping early. A test's results come from a script of passes and failures."""

import sys

import pytest

from tests.support.project import predicate

TESTS = """
    import unittest
    from pathlib import Path

    import calc

    SCRIPT = Path({script!r})


    class CalcTest(unittest.TestCase):
        def test_steady(self):
            self.assertEqual(calc.ONE, 1)

        def test_moody(self):
            results = SCRIPT.read_text()
            SCRIPT.write_text(results[1:] + results[0])
            self.assertEqual(results[0], "P")
"""
MOODY = "tests.test_calc.CalcTest.test_moody"
CONFIG = '[checks.tests]\nrun = "python -m unittest"\ncanary = false\n'
HARMLESS = {"calc.py": "ONE = 2 - 1\n"}


def create(project, results, config=CONFIG, **more):
    script = project.base / "script"
    script.write_text(results)
    tests = {"tests/__init__.py": "", "tests/test_calc.py": TESTS.format(script=str(script))}
    project.create({"calc.py": "ONE = 1\n", "haltwright.toml": config, **tests, **more})


@pytest.mark.parametrize(
    "results",
    ["PF" + "P" * 20, "PF", "PFPP", "PFFF" + "P" * 20, "F" + "P" * 20, "FP"],
    ids=["once", "every other", "every fourth", "on both sides", "once at the base", "base first"],
)
def test_a_flake_earns_neither_blame_nor_credit(project, results):
    create(project, results)
    result = project.check(HARMLESS)
    assert (result.code, result.json["flaky"]) == (0, [MOODY])
    assert result.json["before"] == result.json["after"] == {"tests": 0}


def test_one_lucky_pass_is_no_repair(project):
    create(project, "FP" + "F" * 20)
    assert project.check(HARMLESS).json["after"] == {"tests": 1}


def test_a_real_loss_is_blamed_without_running_the_other_tests_again(project):
    create(project, "PPxxxxxx")
    result = project.check({"calc.py": "ONE = 2\n"})
    assert (result.rules, result.json["flaky"]) == ({"test-failed"}, [])
    assert (project.base / "script").read_text() == "xxxxxxPP"


def test_a_failure_that_is_gone_when_the_base_runs_again_does_not_hide_a_real_one(project):
    broken = "import calc, unittest\nclass T(unittest.TestCase):\n    def test(self): calc.use()\n"
    once = f"""
        import os
        def use():
            if not os.path.exists({str(project.base / "once")!r}):
                os.mkdir({str(project.base / "once")!r})
                raise OSError("address in use")
        ONE = 1
    """
    create(project, "P", **{"tests/test_a.py": broken, "calc.py": once})
    result = project.check({"calc.py": "ONE = 1\ndef use():\n    return 1 / (ONE - 1)\n"})
    assert "test-failed" in result.rules


def test_a_failure_that_needs_the_other_tests_is_no_flake(project):
    first = "import calc, unittest\nclass T(unittest.TestCase):\n    def test(self): calc.use()\n"
    create(project, "P", **{"tests/test_a.py": first, "calc.py": "ONE = 1\ndef use(): return 1\n"})
    result = project.check({"calc.py": "ONE = 1\ndef use():\n    global ONE\n    ONE += 1\n"})
    assert (result.rules, result.json["flaky"]) == ({"test-failed"}, [])


def test_a_declared_flake_spoils_neither_the_metric_nor_a_replay_nor_verify(project):
    todos = '[checks.todos]\nrun = "grep -Hn TODO notes"\nformat = "lines"\nfix = ": > notes"\n'
    until = 'until = ["tests == 0", "todos == 0"]\nreplays = 1\n'
    create(project, "FP", f'{until}{CONFIG}flaky = ["{MOODY}"]\n{todos}', notes="TODO\n")
    result = project.run()
    assert (result.json["outcome"], predicate(result)["flaky"]) == ("converged", [MOODY])
    assert project.haltwright("verify", result.json["certificate"], "--yes").code == 0


SLOW = {
    # It only says that it was slow, so nothing here waits or depends on the clock.
    "tests/conftest.py": """
        import os, pytest

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport(item, call):
            report = (yield).get_result()
            report.duration = 10
            if call.when == "call":
                with open(os.environ["RAN"], "a") as log:
                    print(item.name, file=log)
    """,
    "haltwright.toml": f'[checks.tests]\nrun = "{sys.executable} -m pytest"\ncanary = false',
    **{f"{name}.py": "VALUE = 1\n" for name in "abcde"},
    **{
        f"tests/test_{name}.py": f"import {name}\ndef test_{name}(): assert {name}.VALUE == 1\n"
        for name in "abcde"
    },
}


def test_a_slow_suite_stops_at_the_likeliest_loss_and_is_run_whole_before_a_yes(project):
    project.create(SLOW)
    log = project.base / "ran"
    project.env["RAN"] = str(log)

    def ran(files):
        log.write_text("")
        result = project.check(files)
        return result, "".join(name[-1] for name in log.read_text().split())

    result, order = ran({"e.py": "VALUE = 2\n"})
    assert (result.rules, result.json["after"]) == ({"test-failed"}, {})
    assert (order[:5], set(order[5:])) == ("abcde", {"e"})
    assert ran({})[0].json["after"] == {}, "part of a run was kept as a measurement"

    result, order = ran({"e.py": "VALUE = 2 - 1\n"})
    assert (result.code, result.json["after"], order) == (0, {"tests": 0}, "eabcde")


def test_a_test_that_fails_only_without_the_others_is_not_blamed_by_a_part_of_the_suite(project):
    leaning = {
        "tests/test_a.py": "import os\ndef test_a(): os.environ['READY'] = '1'\n",
        "tests/test_e.py": "import e, os\ndef test_e(): assert os.environ['READY']\n",
    }
    project.create(SLOW | leaning)
    project.env["RAN"] = str(project.base / "ran")
    assert project.check({"e.py": "VALUE = 2 - 1\n"}).json["findings"] == []
