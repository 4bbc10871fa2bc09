"""What it costs to find the harmful edits of a wide fix, and that only those are set aside."""

import pytest

CONFIG = """
    until = ["old == 0"]
    replays = 0
    [checks.tests]
    run = "python -m pytest"
    [checks.old]
    language = "python"
    pattern = "int($X)"
    rewrite = "round($X)"
"""
COUNTER = """
    import os
    def pytest_runtest_call():
        with open(os.environ["TESTS_RUN"], "a") as log:
            log.write(".")
"""
OWN_FILE = "from lib import m{0}\ndef test_it():\n    assert m{0}.f() == 1\n"
# Neither its imports nor its failures say which module a case is about.
ONE_FILE = """
    import importlib, pytest
    @pytest.mark.parametrize("number", range({}))
    def test_it(number):
        result = importlib.import_module("lib.m" + str(number)).f()
        assert result == 1
"""


def modules(size, wrong):
    code = "def f():\n    return int({})\n"
    return {f"lib/m{n}.py": code.format(1.9 if n in wrong else 1.1) for n in range(size)}


def run(project, files):
    """The paths that were set aside, the findings that are left, and how many tests ran."""
    log = project.base / "tests-run"
    project.env["TESTS_RUN"] = str(log)
    result = project.create({"haltwright.toml": CONFIG, "conftest.py": COUNTER} | files).run()
    aside = {fix["path"]: fix["reason"] for fix in result.json["set_aside"]}
    assert result.json["after"]["tests"] == 0
    return aside, result.json["after"]["old"], len(log.read_text())


@pytest.mark.parametrize(
    "tests",
    [
        {f"test_{n}.py": OWN_FILE.format(n) for n in range(40)},
        {"test_all.py": ONE_FILE.format(40)},
    ],
    ids=["a test file each", "one for all"],
)
@pytest.mark.slow
def test_a_few_wrong_sites_cost_a_few_suites(project, tests):
    wrong = (3, 4, 38)
    aside, left, tests_run = run(project, modules(40, wrong) | tests)
    assert (sorted(aside), left) == (sorted(f"lib/m{n}.py" for n in wrong), 3)
    assert all("assert 2 == 1" in reason for reason in aside.values())
    # The base, all the edits, the good edits, the certificate's two, and the search.
    assert tests_run <= 6.5 * 40


@pytest.mark.slow
def test_an_edit_that_fails_a_test_only_outside_the_whole_suite_is_kept(project):
    files = {
        "lib/a.py": "def f(warm):\n    return 1 if warm else int(1.9)\n",
        "lib/b.py": "def g():\n    return int(1.9)\n",
        "lib/c.py": "def h():\n    return int(1.1)\n",
        "test_it.py": """
            from lib import a, b
            WARM = []
            def test_first():
                WARM.append(True)
            def test_second():
                total = a.f(WARM) + b.g()
                assert total == 2
        """,
    }
    aside, left, _ = run(project, files)
    assert (list(aside), left) == (["lib/b.py"], 1)


def test_files_that_a_guard_objects_to_are_set_aside_with_no_run_of_the_tests(project):
    log = project.base / "runs"
    config = f"""
        until = ["todos == 0"]
        scope.forbid = ["b.txt", "e.txt"]
        checks.tests.run = "grep -l done *.txt | tr -d '[:space:]' >> {log}; echo >> {log}"
        [checks.todos]
        run = "grep -Hn TODO *.txt"
        format = "lines"
        fix = "sed -i s/TODO/done/ *.txt"
    """
    project.create({"haltwright.toml": config} | {f"{name}.txt": "TODO" for name in "abcde"})
    assert [fix["path"] for fix in project.run().json["set_aside"]] == ["b.txt", "e.txt"]
    assert set(log.read_text().split()) == {"a.txtc.txtd.txt"}
