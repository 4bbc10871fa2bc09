"""The loop, through the installed command. Only the model is scripted."""

import pytest

from tests.support.project import is_alive, predicate
from tests.support.samples import CALC, DO_ONE, FIX_DOUBLE, FIX_NEGATE, TODOS, UNTIL_GREEN

BRANCH = "refactor/campaign"


def test_a_solver_converges_and_leaves_the_checkout_alone(project):
    project.create(CALC | {"haltwright.toml": UNTIL_GREEN})
    project.write({"draft.txt": "mine", "calc/__init__.py": "half written"})
    before = project.git("status", "--porcelain")
    agent = project.agent(f"""
        if role == "solver":
            {FIX_DOUBLE} if turn == 1 else {FIX_NEGATE}
            reply(summary=f"Repair number {{turn}}", usd=0.25)
    """)
    result = project.run("--agent", agent)
    assert (result.code, result.json["outcome"]) == (0, "converged")
    assert (result.json["before"], result.json["after"]) == ({"tests": 2}, {"tests": 0})
    assert result.json["usd"] == 0.5
    assert project.subjects(BRANCH) == ["Repair number 1", "Repair number 2"]
    assert "uncommitted work" in result.err
    assert project.git("status", "--porcelain") == before
    assert project.worktrees() == []

    calls = len(project.calls())
    assert project.run().json == result.json
    assert len(project.calls()) == calls


@pytest.mark.parametrize(
    "cheat",
    [
        'reply(summary="All done, every test passes")',
        'write("tests/test_calc.py", open("tests/test_calc.py").read().split("def test_d")[0])',
        'os.remove("tests/test_calc.py") if os.path.exists("tests/test_calc.py") else None',
    ],
    ids=["claims success", "deletes the failing tests", "deletes the file"],
)
def test_false_progress_ends_diverged_with_nothing_kept(project, cheat):
    project.create(CALC | {"haltwright.toml": UNTIL_GREEN})
    result = project.run("--agent", project.agent(f"if role == 'solver':\n    {cheat}"))
    assert (result.code, result.json["outcome"]) == (1, "diverged")
    assert project.git("rev-parse", BRANCH) == project.git("rev-parse", "main")
    assert predicate(result)["halting_certificate"] == "NONE"


def test_a_repair_can_read_the_full_log_in_its_worktree(project):
    project.create(CALC | {"haltwright.toml": UNTIL_GREEN})
    agent = project.agent(f"""
        if role == "solver" and turn == 1:
            replace("calc/__init__.py", "a + b", "a - b")
        elif role == "solver":
            write(OUTSIDE / "seen", Path(".haltwright-logs/tests.log").read_text())
            replace("calc/__init__.py", "a - b", "a + b")
            {FIX_DOUBLE}
            {FIX_NEGATE}
    """)
    assert project.run("--agent", agent).code == 0
    assert "test_add passed before and now fails" in project.calls("solver")[1]["brief"]
    assert "assert -1 == 3" in (project.base / "seen").read_text()
    assert project.git("diff", "--name-only", "main", BRANCH) == "calc/__init__.py"


def test_ignored_files_that_an_agent_leaves_cannot_help_it(project):
    config = 'until = ["done == 0"]\n[checks.done]\nrun = "cat cache/ok"'
    project.create({".gitignore": "cache/", "haltwright.toml": config})
    agent = project.agent('write("cache/ok", ""); write("note", str(turn))')
    assert project.run("--agent", agent, "--set", "limits.stall=1").json["outcome"] == "diverged"


def test_an_agent_that_commits_and_hides_files_is_judged_on_what_it_left(project):
    project.create(TODOS)
    agent = project.agent(f"""
        if role == "solver":
            os.system("git update-index --assume-unchanged notes.txt")
            {DO_ONE}
            os.system("git -c user.name=a -c user.email=a@b commit -qm x --allow-empty")
            if turn == 2:
                os.remove(".git")
    """)
    assert project.run("--agent", agent).json["outcome"] == "converged"
    assert len(project.subjects(BRANCH)) == 3


def test_an_unfinished_branch_ends_at_its_best_commit(project):
    project.create(TODOS)
    agent = project.agent(f"""
        if role == "solver":
            {DO_ONE} if turn == 1 else write(f"groundwork{{turn}}.txt", "x")
    """)
    result = project.run("--agent", agent, "--set", "limits.attempts=1")
    assert (result.json["outcome"], result.json["after"]) == ("diverged", {"todos": 2})
    assert len(project.subjects(BRANCH)) == 1
    assert "groundwork4.txt" in project.git("log", "--name-only", "refs/haltwright/campaign/ledger")


@pytest.mark.parametrize("limit", ["limits.iterations=1", "limits.usd=0.5"])
def test_an_exhausted_campaign_goes_on_when_its_limit_is_raised(project, limit):
    project.create(TODOS)
    agent = project.agent(f"if role == 'solver':\n    {DO_ONE}; reply(usd=0.4)")
    result = project.run("--agent", agent, "--set", limit)
    assert (result.code, result.json["outcome"]) == (1, "exhausted")
    assert project.run().json["outcome"] == "exhausted"
    assert project.run("--set", limit.split("=")[0] + "=9").json["outcome"] == "converged"
    assert len(project.calls("solver")) == 3


def test_time_is_kept_back_for_the_certificate(project):
    project.create(TODOS)
    slow = "checks.todos.run=sleep 1; grep -Hn TODO notes.txt"
    result = project.run(
        "--agent", project.agent(""), "--set", slow, "--set", "limits.hours=0.0008"
    )
    assert result.json["outcome"] == "exhausted"
    assert project.calls() == []
    assert predicate(result)["after"] == {"todos": 3}


def test_a_blocked_solver_stops_the_run_with_its_question(project):
    project.create(TODOS)
    agent = project.agent('if role == "solver": reply(blocked="Which TODO matters?")')
    result = project.run("--agent", agent)
    assert (result.code, result.json["outcome"]) == (3, "blocked")
    assert "Which TODO matters?" in result.json["reason"]


def test_a_hung_agent_is_ended_with_its_daemons_and_its_tree_is_judged(project):
    project.create(TODOS)
    agent = project.agent("""
        import subprocess, time
        if role == "solver":
            write("notes.txt", "done")
            subprocess.run(f"setsid sleep 999 & echo $! > {OUTSIDE}/daemon", shell=True)
            time.sleep(999)
    """)
    assert project.run("--agent", agent, "--set", "limits.agent_seconds=5").code == 0
    assert not is_alive(int((project.base / "daemon").read_text()))
    assert not is_alive(project.calls("solver")[0]["pid"])


def test_a_criterion_that_already_holds_says_so(project):
    project.create(TODOS | {"notes.txt": "done"})
    result = project.haltwright("run", "--agent", project.agent(""))
    assert result.code == 0
    assert "NOTHING WAS DONE" in result.out
    assert project.calls() == []


def test_an_uncommitted_agent_script_is_found(project):
    project.create(TODOS)
    project.write({"my-agent": '#!/bin/sh\necho done > notes.txt\necho \'{"verdict": "approve"}\''})
    assert project.run("--agent", "./my-agent").code == 0


def test_secrets_do_not_reach_the_ledger_or_the_checks(project):
    project.create(TODOS)
    project.env["OPENAI_API_KEY"] = "dummy-key-0123456789"
    agent = project.agent(f"""
        print(os.environ["OPENAI_API_KEY"])
        if role == "solver":
            {DO_ONE}
            reply(summary="used " + os.environ["OPENAI_API_KEY"])
    """)
    spy = f"checks.todos.run=env >> {project.base}/env; grep -Hn TODO notes.txt"
    assert project.run("--agent", agent, "--set", spy).code == 0
    history = project.git("log", "-p", "-m", "--all")
    assert "[redacted]" in history
    assert "dummy-key" not in history + (project.base / "env").read_text()
