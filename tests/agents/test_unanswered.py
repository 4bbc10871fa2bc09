"""An agent that cannot work stops the run early, is quoted, and goes on once it is repaired."""

import pytest

from tests.support.agents.real_tools import ONE_TODO
from tests.support.samples import DO_ONE

COMPLAINT = "No such model: tiny-9"
PLAN = "".join(f"### Task T{n}: f{n}\nFiles: f{n}.txt\n- [ ] T{n} complete\n\n" for n in range(3))
CONFIG = """
    pipeline = ["engineer", "tests", "contrarian"]
    replays = 0
    limits = {jobs = 1, attempts = 1, stall = 2}
    checks.tests.run = "true"
"""
TASKS = {"PLAN.md": PLAN, "haltwright.toml": CONFIG}


def agent_that_fails(project, condition, ending="os._exit(0)"):
    return project.agent(f"""
        if {condition} and not (OUTSIDE / "repaired").exists():
            print({COMPLAINT!r}, file=sys.stderr, flush=True)
            {ending}
        elif role == "solver":
            {DO_ONE}
        elif role == "explorer":
            reply(files=["a.txt"], acceptance=["It is there"])
        elif role in ("engineer", "implementer"):
            write(f"f{{task[1:]}}.txt" if role == "engineer" else "a.txt", "x")
    """)


@pytest.mark.parametrize(
    ("role", "ending"),
    [
        ("engineer", "os._exit(1)"),
        ("engineer", "reply(summary='Done')"),
        ("contrarian", "os._exit(0)"),
    ],
)
def test_a_task_list_stops_early_and_loses_no_task(project, role, ending):
    arguments = ["PLAN.md", "--agent", agent_that_fails(project, f"role == {role!r}", ending)]
    stopped = project.create(TASKS).run(*arguments)
    assert (stopped.code, stopped.json["outcome"]) == (3, "blocked")
    assert COMPLAINT in stopped.json["reason"]
    assert {call["task"] for call in project.calls()} == {"T0", "T1"}
    assert project.haltwright("verify", stopped.json["certificate"]).code == 0
    (project.base / "repaired").touch()
    assert project.run(*arguments).json["outcome"] == "converged"
    assert "REVERTED" not in project.show(stopped.json["branch"], "PLAN.md")


def test_tasks_on_which_an_agent_always_fails_do_not_hold_up_the_rest(project):
    arguments = ["PLAN.md", "--agent", agent_that_fails(project, "task in ('T0', 'T1')")]
    assert project.create(TASKS).run(*arguments).json["outcome"] == "blocked"
    statuses = [task["status"] for task in project.run(*arguments).json["tasks"]]
    assert statuses == ["reverted", "reverted", "merged"]


@pytest.mark.parametrize("role", ["solver", "skeptic", "implementer", "refuter"])
def test_a_loop_or_a_phase_goes_on_once_its_agent_is_repaired(project, role):
    arguments = ["--agent", agent_that_fails(project, f"role == {role!r}")]
    if role in ("solver", "skeptic"):
        project.create(ONE_TODO)
        arguments += ["--set=limits.attempts=1", "--set=limits.stall=1"]
    else:
        project.create(TASKS | {"PLAN.md": "- [ ] Write a.txt\n"})
        arguments += ["PLAN.md", "--mode=autonomous"]
    assert COMPLAINT in project.run(*arguments).json["reason"]
    (project.base / "repaired").touch()
    assert project.run(*arguments).json["outcome"] == "converged"
