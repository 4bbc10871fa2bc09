"""Each kind of bad input gets one message and exit 2, and changes nothing."""

import pytest

from tests.support.samples import CALC, TODOS, UNTIL_GREEN

CHECK = '[checks.a]\nrun = "true"\n'
UNTIL = 'until = ["a == 0"]\n'


def refused(project, *args, saying):
    refs = project.git("for-each-ref")
    result = project.run(*args)
    assert (result.code, result.json["outcome"]) == (2, "failed")
    assert saying in result.err
    assert "Traceback" not in result.err
    assert project.git("for-each-ref") == refs
    assert project.worktrees() == []


@pytest.mark.parametrize(
    ("config", "saying"),
    [
        (CHECK, 'until = ["tests == 0"]'),
        ('untill = ["a == 0"]\n' + CHECK, "Did you mean `until`?"),
        (UNTIL + CHECK + "[limits]\nstal = 1", "limits: unknown key `stal`. Did you mean `stall`?"),
        ('until = ["a = 0"]\n' + CHECK, "`a = 0` is not a comparison"),
        ('until = ["b == 0"]\n' + CHECK, "needs a table [checks.b]"),
        (UNTIL + CHECK + "[limits]\nstall = 0", "limits.stall"),
        (UNTIL + CHECK + 'format = "junti"', "Did you mean `junit`?"),
        (UNTIL + "[checks.a", "not valid TOML"),
        ('name = "a b"\n' + UNTIL + CHECK, "cannot name a branch"),
        ('protocol = "lop"\n' + UNTIL + CHECK, "Did you mean `loop`?"),
        ('copy = ["../secret"]\n' + UNTIL + CHECK, "inside the project"),
        ('setup = "exit 4"\n' + UNTIL + CHECK, "exited with 4"),
        (UNTIL + '[checks.a]\nrun = "no-such-tool"', "`no-such-tool` was not found"),
        (UNTIL + '[checks.a]\nrun = "sleep 99"\ntimeout = 0.2', "timed out"),
        (UNTIL + '[checks.a]\nlanguage = "python"\npattern = "f("', "do not pair up"),
        (UNTIL + '[checks.a]\nmeasure = "size"\npaths = ["typo/**"]', "no committed source file"),
        (UNTIL + CHECK + '[agents.builder]\nrun = "no-such-agent"', "`no-such-agent`"),
    ],
)
def test_a_bad_config(project, config, saying):
    refused(project.create(CALC | {"haltwright.toml": config}), saying=saying)


def test_not_a_repository(project):
    project.write(TODOS)
    result = project.run()
    assert result.code == 2
    assert "not in a git repository" in result.err


def test_no_commits(project):
    project.write(TODOS)
    project.git("init", "--quiet")
    refused(project, saying="no commits")


@pytest.mark.parametrize("branch", ["refactor/campaign", "refactor", "refactor/campaign/old"])
def test_a_branch_that_is_not_ours(project, branch):
    project.create(TODOS).git("branch", branch)
    refused(project, saying="is not Haltwright's")


def test_tests_that_never_run_the_code_stop_the_run_before_an_agent_is_paid(project):
    detached = {"tests/test_calc.py": "def test_a():\n    pass\ndef test_b():\n    assert 0"}
    project.create(CALC | detached | {"haltwright.toml": UNTIL_GREEN})
    refused(project, "--agent", project.agent(""), saying="canary")
    assert project.calls() == []


def test_the_frozen_criterion_cannot_be_weakened(project):
    assert project.create(TODOS).run().json["outcome"] == "partial"
    refused(project, "--until", "todos <= 5", saying="froze its config")
    project.write({"haltwright.toml": TODOS["haltwright.toml"].replace("== 0", "<= 5")})
    refused(project, saying="froze its config")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it(project, encoding):
    saved = TODOS["haltwright.toml"].strip().replace("\n", "\r\n").encode(encoding)
    result = project.create(TODOS | {"haltwright.toml": saved}).run()
    assert result.json["before"] == {"todos": 3}


def test_a_command_that_the_locale_cannot_hold(project):
    project.create({"haltwright.toml": UNTIL + '[checks.a]\nrun = "echo é"'})
    project.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    refused(project, saying="LC_ALL=C.UTF-8")
