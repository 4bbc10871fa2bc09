"""What calls cost, and how far they can carry the total past a limit."""

import pytest

from haltwright.agents.replies import stated_cost
from tests.campaign.agent_calls.test_limits import as_builder
from tests.support.agents.real_tools import ONE_TODO, events
from tests.support.project import predicate
from tests.support.samples import DO_ONE, TODOS

TASK = "### Task T{0}: f{0}\nFiles: f{0}.txt\nParallel-safe: yes\n- [ ] T{0} complete\n\n"
PLAN = "".join(map(TASK.format, range(6)))
WRITE = 'write(f"f{task[1:]}.txt", "x")'


def task_list(pipeline):
    config = f'pipeline = {pipeline}\n[checks.tests]\nrun = "true"\n[limits]\njobs = 4\n'
    return {"PLAN.md": PLAN, "haltwright.toml": config}


@pytest.mark.parametrize(
    ("printed", "usd"),
    [
        ('{"usd": 1.5, "findings": "none"}', 1.5),
        ('{"usd": 2, "summary": "cut sho', 2),
        ("{'summary': 'a Python dict', 'usd': 0.25}", 0.25),
        ('{"usd": "3"}', 3),
        ('{"usd": 0}', 0),
        ('{"usd": 9} is what I read. {"summary": "done"}', None),
        ('{"usd": -1}', None),
        ('{"usd": NaN}', None),
        ("done", None),
    ],
)
def test_the_cost_is_read_whatever_else_is_wrong_with_a_reply(printed, usd):
    assert stated_cost(printed) == usd


@pytest.mark.parametrize("ending", ["", "; exit 1", "; exit 127", "; sleep 60"])
def test_a_command_that_fails_is_still_paid_for(project, ending):
    agent = """echo '{"usd": 1, "findings": "none"}'""" + ending
    limits = ["--set=limits.usd=1", "--set=limits.agent_seconds=2"]
    result = project.create(ONE_TODO).run("--agent", agent, *limits)
    assert (result.json["outcome"], result.json["usd"]) == ("exhausted", 1)
    assert len(events(project, "call-started")) == 1


def test_a_tool_that_crashes_costs_what_its_messages_used(project):
    script = """
        usage = {"input_tokens": 1000, "output_tokens": 500}
        message = {"id": "1", "model": "claude-sonnet-4-5", "usage": usage, "content": []}
        emit(type="assistant", message=message)
        emit(type="result", is_error=True, total_cost_usd=0, modelUsage={})
    """
    result = project.run(*as_builder(project, script), "--set=limits.tokens=1")
    assert result.json["usd"] == pytest.approx(0.0105)


@pytest.mark.parametrize(
    ("pipeline", "limit"),
    [(["engineer", "tests"], 2.5), (["engineer", "tests", "skeptic", "contrarian"], 7)],
)
def test_parallel_calls_pass_the_limit_by_less_than_one_call(project, pipeline, limit):
    agent = project.agent(f"""
        import time
        time.sleep(0.5)
        {WRITE}
        reply(verdict="approve", usd=1)
    """)
    project.create(task_list(pipeline))
    result = project.run("PLAN.md", "--agent", agent, f"--set=limits.usd={limit}")
    assert result.json["outcome"] == "exhausted"
    assert limit <= len(project.calls()) == result.json["usd"] < limit + 1


def test_a_panel_passes_the_limit_by_less_than_one_call(project):
    agent = project.agent('reply(verdict="approve", files=["a.txt"], acceptance=["done"], usd=1)')
    project.create(task_list(["engineer"]) | {"PLAN.md": "- [ ] Write a.txt\n"})
    result = project.run("PLAN.md", "--mode=autonomous", "--agent", agent, "--set=limits.usd=2")
    assert (result.json["outcome"], result.json["usd"]) == ("exhausted", 2)
    assert [call["role"] == "explorer" for call in project.calls()] == [True, False]


def test_tokens_are_reserved_like_dollars(project):
    script = f"time.sleep(0.5); {WRITE}; result(result='{{}}')"
    arguments = as_builder(project, script, task_list(["engineer", "tests"]))
    result = project.run("PLAN.md", *arguments, "--set=limits.tokens=2500")
    assert "3000 tokens are used" in result.json["reason"]
    assert len(project.calls()) == 3


def test_jobs_still_run_side_by_side_while_there_is_room(project):
    agent = project.agent(f"""
        import time
        while _earlier and len((OUTSIDE / "calls.jsonl").read_text().splitlines()) < 4:
            time.sleep(0.05)
        {WRITE}
        reply(usd=1)
    """)
    project.create(task_list(["engineer", "tests"]))
    limits = ["--set=limits.usd=100", "--set=limits.agent_seconds=15"]
    assert project.run("PLAN.md", "--agent", agent, *limits).json["outcome"] == "converged"
    assert [call.get("failure") for call in events(project, "call-finished")] == [None] * 6


def test_a_cost_that_is_not_reported_is_unknown_and_does_not_stop_the_run(project):
    agent = project.agent(f"if role == 'solver':\n    {DO_ONE}; reply(usd=None)")
    result = project.create(TODOS).run("--agent", agent, "--set=limits.usd=5")
    assert result.json["outcome"] == "converged"
    assert (result.json["usd"], predicate(result)["usd"]) == (None, None)
    assert result.err.count("`limits.usd` cannot hold for that agent") == 1
    assert "cost unknown" in project.haltwright("status").out
