"""Tasks side by side, and the merge queue. Only the model is scripted."""

import os
import re
import signal

import pytest

from tests.support.project import is_alive, wait_for
from tests.support.task_lists import BRANCH, DO, PLAN, create, merges, roles, run, statuses, task

ALONE = 'pipeline = ["engineer"]\n'
LEDGER = "refs/haltwright/work/ledger"
EIGHT = [f"T{number}" for number in range(1, 9)]
WAIT = """
import time
def wait_for(path):
    while not (OUTSIDE / path).exists():
        time.sleep(0.05)
def meet(names):
    write(OUTSIDE / task, "")
    [wait_for(name) for name in names]
"""


@pytest.mark.parametrize(
    ("resolution", "second"),
    [
        ('write("src/base.txt", "both")', "merged"),
        ("pass", "reverted"),
        ('write("src/base.txt", "TODO")', "reverted"),
        ('os.system("git checkout -q HEAD^1 -- src")', "reverted"),
    ],
    ids=["resolved", "markers left", "resolved but red", "one side dropped"],
)
def test_a_conflict_goes_to_the_resolver_and_through_the_judge(project, resolution, second):
    create(project, task("T1"), task("T2"), config=ALONE)
    script = f"""{WAIT}
if role == "engineer":
    meet(["T1", "T2"])
    write("src/base.txt", task)
else:
    {resolution}
"""
    result = run(project, script, "--set", "limits.attempts=1")
    assert sorted(statuses(result).values()) == ["merged", second]
    assert "- src/base.txt" in project.calls("resolver")[0]["brief"]
    assert project.show(BRANCH, "src/base.txt") in (["both"] if second == "merged" else EIGHT[:2])


def test_a_red_batch_is_halved_until_the_task_that_breaks_it_is_found(project):
    # T1's `Verify:` runs again in the queue, where it waits until the others stand behind it.
    hold = f"""#!/bin/sh
        [ -f {project.base}/once ] || exec touch {project.base}/once
        touch {project.base}/merging
        cd {project.path}
        until [ $(git log {LEDGER} | grep -c '"queued"') -ge 8 ]; do sleep 0.5; done
    """
    pair = "[ -f src/T4.txt -a -f src/T6.txt ] && echo src/T4.txt:1: clashes; true"
    config = f'{ALONE}[checks.pair]\nrun = "{pair}"\nformat = "lines"\n'
    tasks = [task("T1", verify="`./hold`"), *map(task, EIGHT[1:])]
    create(project, *tasks, config=config, files={"hold": hold})
    script = f"{WAIT}{DO}    meet({EIGHT}) if task == 'T1' else meet(['merging'])"
    result = run(project, script, "--set", "limits.jobs=8", "--set", "limits.attempts=2")
    failed = [name for name, status in statuses(result).items() if status == "reverted"]
    assert failed in (["T4"], ["T6"])
    assert len(merges(project)) == project.show(BRANCH, PLAN).count("[x]") == 7
    assert roles(project, failed[0]) == ["engineer", "engineer"]
    assert "clashes" in project.calls("engineer")[-1]["brief"]
    batches = re.findall(r'"merge/(.*?)"', project.git("log", "--first-parent", LEDGER))
    assert max(len(batch.split()) for batch in batches) == 7


def test_a_task_sees_what_it_depends_on_and_never_runs_beside_one_on_its_files(project):
    tasks = [task("T1", files="src/*.txt"), task("T2"), task("T3", depends="T1")]
    create(project, *tasks, config=ALONE)
    script = 'write(f"src/{task}.txt", " ".join(sorted(os.listdir("src"))))'
    assert run(project, script, "--set", "limits.jobs=3").code == 0
    assert "T1.txt" in project.show(BRANCH, "src/T2.txt")
    assert "T1.txt" in project.show(BRANCH, "src/T3.txt")


def test_what_was_paid_for_is_merged_when_the_money_runs_out(project):
    create(project, "- [ ] First\n- [ ] Second\n", config=ALONE)
    result = run(project, f"{DO}    reply(usd=1)", "--set", "limits.usd=1")
    assert (result.json["outcome"], statuses(result)) == ("exhausted", {"1": "merged", "2": "open"})
    assert project.run(PLAN, "--set", "limits.usd=5").json["outcome"] == "converged"
    assert len(project.calls()) == 2


def test_after_a_kill_with_eight_in_flight_each_task_is_merged_exactly_once(project):
    create(project, *map(task, EIGHT), config='pipeline = ["engineer", "contrarian"]\n')
    agent = project.agent(f"{WAIT}{DO}else:\n    wait_for('go')")
    process = project.spawn("run", PLAN, "--agent", agent, "--set", "limits.jobs=8")
    try:
        wait_for(lambda: len(project.calls("contrarian")) == 8)
    finally:
        os.kill(process.pid, signal.SIGKILL)
        process.communicate()
    wait_for(lambda: not any(is_alive(call["pid"]) for call in project.calls()))
    (project.base / "go").touch()
    assert project.run(PLAN).json["outcome"] == "converged"
    assert sorted(merges(project)) == [f"refactor({name}): Tidy {name}" for name in EIGHT]
    assert len(project.calls("engineer")) == 8
    assert project.worktrees() == []
    assert not any(is_alive(call["pid"]) for call in project.calls())
