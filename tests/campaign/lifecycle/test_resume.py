"""Interruptions lose no finished step, and pay for none twice."""

import os
import signal

import pytest

from tests.support.project import is_alive, wait_for
from tests.support.samples import DO_ONE, TODOS

BRANCH = "refactor/campaign"
LEDGER = "refs/haltwright/campaign/ledger"
SOLVER = f"if role == 'solver':\n    {DO_ONE}; reply(usd=1)"
HANGS_ONCE = f"""
import time
if role == "solver":
    if turn == 2:
        time.sleep(999)
    {DO_ONE}
"""


def hanging(project):
    process = project.create(TODOS).spawn("run", "--agent", project.agent(HANGS_ONCE))
    wait_for(lambda: len(project.calls("solver")) == 2)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_agent_and_the_run_goes_on(project, number):
    process = hanging(project)
    os.killpg(process.pid, number)
    process.communicate()
    assert process.returncode == (-9 if number == signal.SIGKILL else 130)
    wait_for(lambda: not is_alive(project.calls("solver")[1]["pid"]))
    assert project.haltwright("status", "--json").json["campaigns"][0]["outcome"] == "stopped"

    assert project.run("--set", "limits.attempts=1", "--set", "limits.stall=1").code == 0
    assert len(project.calls("solver")) == 4  # three steps, and the call that was cut short
    assert len(project.subjects(BRANCH)) == 3
    assert project.worktrees() == []


def test_a_live_campaign_refuses_a_second_run_and_can_be_stopped(project):
    process = hanging(project)
    second = project.run()
    assert second.code == 2
    assert "already running" in second.err
    assert project.haltwright("status", "--json").json["campaigns"][0]["outcome"] == "running"
    assert project.haltwright("clean", "--campaign").code == 2

    assert project.haltwright("stop", "--json").json == {"stopped": ["campaign"]}
    process.communicate()
    assert process.returncode == 130
    assert project.run().code == 0


def test_the_ledger_wins_over_a_branch_that_fell_behind(project):
    head = project.create(TODOS).run("--agent", project.agent(SOLVER)).json["head"]
    project.git("branch", "--force", BRANCH, f"{BRANCH}~1")
    (project.path / f".git/refs/heads/{BRANCH}.lock").touch()
    assert project.run().json["head"] == project.git("rev-parse", BRANCH) == head


def test_a_checked_out_branch_is_never_moved(project):
    project.create(TODOS).run()
    project.git("switch", "--quiet", BRANCH)
    result = project.run("--agent", project.agent(SOLVER))
    assert result.code == 2
    assert project.git("status", "--porcelain") == ""
    project.git("switch", "--quiet", "main")
    assert project.run().json["usd"] == 3


def test_a_persons_commits_are_taken_in(project):
    project.create(TODOS).run()
    project.git("switch", "--quiet", BRANCH)
    theirs = project.commit({"notes.txt": "all done"})
    project.git("switch", "--quiet", "main")
    result = project.run()
    assert (result.json["outcome"], result.json["head"]) == ("converged", theirs)


def test_the_ledger_alone_carries_a_campaign_to_another_clone(project):
    project.create(TODOS).run("--agent", project.agent(SOLVER), "--set", "limits.iterations=1")
    project.git("clone", "--quiet", "--no-local", "--single-branch", ".", "../clone")
    project.path = project.base / "clone"
    project.git("fetch", "--quiet", "origin", f"{LEDGER}:{LEDGER}")
    assert project.run("--set", "limits.iterations=9").json["usd"] == 3
    assert len(project.subjects(BRANCH)) == 3


def test_a_newer_ledger_is_refused(project):
    project.create(TODOS).run()
    event = project.git("commit-tree", "HEAD^{tree}", "-p", LEDGER, "-m", 'x\n\n{"kind": "new"}')
    project.git("update-ref", LEDGER, event)
    assert "a newer Haltwright" in project.run().err


def test_dropping_a_campaign_keeps_its_unmerged_work(project):
    head = project.create(TODOS).run("--agent", project.agent(SOLVER)).json["head"]
    kept = project.haltwright("clean", "--campaign", "--json").json["kept"]
    assert project.git("rev-parse", kept) == head
    assert project.haltwright("status", "--json").json == {"campaigns": []}
    assert project.run().json["outcome"] == "partial"


def test_among_several_campaigns_the_configs_own_is_meant(project):
    project.create(TODOS).run("--name", "other")
    project.run()
    assert project.haltwright("answer", "--note", "hello", "--json").json == {"name": "campaign"}


def test_a_run_leaves_the_status_that_its_ledger_gives(project):
    cache = project.path / ".git/haltwright/cache/campaign.status"

    def status_from_the_runs_cache():
        written = cache.stat().st_ino, cache.stat().st_mtime_ns
        cached = project.haltwright("status", "--json").json
        assert (cache.stat().st_ino, cache.stat().st_mtime_ns) == written
        cache.unlink()
        assert project.haltwright("status", "--json").json == cached
        return cached["campaigns"][0]

    process = hanging(project)
    tip = project.git("rev-parse", LEDGER)
    wait_for(lambda: cache.exists() and cache.read_text().startswith(tip))
    assert "the solver is working" in status_from_the_runs_cache()["jobs"][0]
    process.terminate()
    process.communicate()
    project.run()
    assert status_from_the_runs_cache()["outcome"] == "converged"


def test_status_follows_the_ledger_whatever_its_cache_holds(project):
    def status():
        [campaign] = project.haltwright("status", "--json").json["campaigns"]
        return campaign["outcome"], campaign["after"]

    agent = project.create(TODOS).agent(f"if role == 'solver': {DO_ONE}")
    project.run("--agent", agent, "--set", "limits.iterations=1")
    assert status() == status() == ("exhausted", {"todos": 2})
    [kept] = project.path.glob(".git/haltwright/cache/*.status")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert status() == ("exhausted", {"todos": 2})
    project.run("--set", "limits.iterations=9")
    assert status() == ("converged", {"todos": 0})
