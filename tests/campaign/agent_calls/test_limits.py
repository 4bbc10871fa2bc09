"""Limits, budgets, sleep. `claude` here is our script, which prints the real one's events."""

import json
import os
import signal
import sys
import time
from datetime import datetime
from textwrap import dedent

import pytest

from haltwright.agents.prices import token_cost
from haltwright.agents.replies import reply_schema
from haltwright.agents.tools.codex import reset_time
from tests.support.agents.real_tools import ONE_TODO, events
from tests.support.project import PRELUDE, is_alive, wait_for
from tests.support.samples import DO_ONE, TODOS

pytestmark = pytest.mark.slow

ONE_CHANCE = ["--set", "limits.attempts=1", "--set", "limits.stall=1"]
SOLVER = f"if role == 'solver':\n    {DO_ONE}"
EVENTS = """
import time

def emit(**event):
    print(json.dumps(event), flush=True)

def result(usd=0.5, **more):
    used = {"inputTokens": 100, "cacheReadInputTokens": 800, "outputTokens": 100}
    emit(type="result", total_cost_usd=usd, modelUsage={"m": used}, **more)

def limit(seconds):
    emit(rate_limit_info={"status": "rejected", "resetsAt": time.time() + seconds})
    emit(type="assistant", error="rate_limit", message={"content": [{"text": "Limit reached"}]})
    result(is_error=True)
"""


def as_builder(project, script, files=ONE_TODO, tool="claude"):
    """The arguments that make this script the builder."""
    program = project.base / tool
    program.write_text(f"#!{sys.executable} -S\n{PRELUDE.read_text()}{EVENTS}{dedent(script)}")
    program.chmod(0o755)
    project.env["PATH"] = f"{project.base}:{project.env['PATH']}"
    project.create(files)
    return ["--agent", tool, "--set", f"agents.reviewer.run={project.agent('')}"]


def status(project):
    return project.haltwright("status", "--json").json["campaigns"][0]


def test_a_limit_is_slept_through_and_what_it_interrupted_is_paid_for(project):
    script = f"""
        if turn == 1:
            write("half-done.txt", "x")
            limit(3)
        else:
            {DO_ONE}
            result()
    """
    result = project.run(*as_builder(project, script), *ONE_CHANCE)
    assert (result.json["outcome"], result.json["usd"]) == ("converged", 1)
    [paused] = events(project, "paused")
    starts = [call["at"] for call in events(project, "call-started") if call["role"] == "solver"]
    assert starts[1] >= paused["until"]
    assert project.git("diff", "--name-only", "main", "refactor/campaign") == "notes.txt"


def test_a_long_wait_shows_in_status_is_announced_and_survives_a_restart(project):
    told = project.base / "told"
    arguments = [*as_builder(project, "limit(7200)"), "--set", f"notify=cat > {told}"]
    process = project.spawn("run", *arguments)
    wait_for(lambda: told.exists() and "waiting for claude sonnet until" in told.read_text())
    assert status(project)["outcome"] == "running"
    assert "Limit reached" in status(project)["reason"]
    project.haltwright("stop")
    process.communicate()
    assert process.returncode == 130

    result = project.run("--set", "limits.hours=1")
    assert result.json["outcome"] == "exhausted"
    assert "would run out while waiting" in result.json["reason"]
    assert len(project.calls("solver")) == 1


def test_the_fallback_works_while_the_builder_rests(project):
    spare = f"agents.fallback.run={project.agent(SOLVER, 'spare')}"
    result = project.run(*as_builder(project, "limit(7200)", TODOS), "--set", spare, *ONE_CHANCE)
    assert result.json["outcome"] == "converged"
    assert [call["model"] for call in project.calls("solver")] == ["sonnet", "", "", ""]


def test_a_command_asks_for_a_pause_with_75_and_prose_never_does(project):
    agent = project.agent(f"""
        print("429 Too Many Requests: rate limit, usage limit. 401 Unauthorized")
        if role == "solver":
            sys.exit(75) if turn == 1 else {DO_ONE}
    """)
    assert project.create(ONE_TODO).run("--agent", agent, *ONE_CHANCE).code == 0
    assert len(events(project, "paused")) == 1


@pytest.mark.parametrize(
    ("usd", "limit", "calls", "said"),
    [
        (0.5, "limits.tokens=1500", 2, "2000 tokens are used"),
        (0, "limits.usd=100", 1, "price of the solver's model is unknown"),
    ],
)
def test_budgets_count_cached_tokens_and_never_take_unknown_for_free(
    project, usd, limit, calls, said
):
    arguments = as_builder(project, f"{DO_ONE}; result({usd})", TODOS)
    result = project.run(*arguments, "--set", limit)
    assert (result.json["outcome"], result.json["usd"]) == ("exhausted", usd * calls or None)
    assert said in result.json["reason"]
    assert len(project.calls("solver")) == calls


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ('result(permission_denials=[{"tool_name": "Edit"}])', "nothing: it was refused Edit"),
        ('print("[1]\\n{}\\nnoise"); emit(type="assistant", message=7)', "before it had finished"),
    ],
)
def test_exit_0_with_nothing_done_is_a_failure_that_says_why(project, script, said):
    result = project.run(*as_builder(project, script), *ONE_CHANCE)
    assert result.json["outcome"] == "diverged"
    assert said in result.json["reason"]


def test_a_tool_that_refuses_its_arguments_stops_the_run(project):
    result = project.run(*as_builder(project, "os.write(2, b'unknown option'); os._exit(1)"))
    assert (result.code, len(project.calls("solver"))) == (2, 1)
    assert "unknown option" in result.json["reason"]


def test_a_tool_that_finishes_and_never_exits_is_ended_and_not_blamed(project):
    result = project.run(*as_builder(project, f"{DO_ONE}; result(); time.sleep(999)"))
    assert result.code == 0
    assert not any(call.get("failure") for call in events(project, "call-finished"))
    assert not is_alive(project.calls("solver")[0]["pid"])


def test_suspended_time_counts_for_nothing_and_the_call_that_it_broke_is_free(project):
    agent = project.agent(f"""
        import time
        if role == "solver" and turn == 1:
            while not (OUTSIDE / "awake").exists():
                time.sleep(0.05)
            sys.exit("connection lost")
        elif role == "solver":
            {DO_ONE}
    """)
    began = time.monotonic()
    process = project.create(ONE_TODO).spawn("run", "--json", "--agent", agent, *ONE_CHANCE)
    wait_for(lambda: project.calls("solver"))
    os.kill(process.pid, signal.SIGSTOP)
    time.sleep(7)
    os.kill(process.pid, signal.SIGCONT)
    (project.base / "awake").touch()
    summary = json.loads(process.communicate()[0])
    assert summary["outcome"] == "converged"
    assert summary["seconds"] < time.monotonic() - began - 6


def test_idle_sleep_is_held_off_for_as_long_as_the_run_lasts(project):
    holder, log = project.base / "systemd-inhibit", project.base / "held"
    holder.write_text(f'#!/bin/sh\necho "$1" > {log}\nshift 3\n"$@"\necho released >> {log}\n')
    holder.chmod(0o755)
    project.env |= {"PATH": f"{project.base}:{project.env['PATH']}", "XDG_SESSION_TYPE": "tty"}
    project.create(ONE_TODO).run()
    assert log.read_text().split() == ["--what=idle", "released"]


@pytest.mark.parametrize(
    ("said", "reset"),
    [
        ("Try again at 1:05 PM.", datetime(2030, 3, 1, 13, 6)),
        ("or try again at Mar 3rd, 2030 12:59 AM.", datetime(2030, 3, 3, 1, 0)),
        ("Try again at 77:05 PM.", None),
        ("Try again later.", None),
    ],
)
def test_codex_names_its_reset_as_a_clock_time(said, reset):
    assert reset_time(said, datetime(2030, 3, 1, 9)) == (reset and reset.timestamp())


def test_many_small_requests_are_not_priced_as_one_huge_one():
    one = token_cost("claude-sonnet-4-5", fresh=10_000, cached=40_000, output=1_000)
    many = token_cost(
        "claude-sonnet-4-5", fresh=400_000, cached=1_600_000, output=40_000, summed=True
    )
    assert many.usd == pytest.approx(40 * one.usd, rel=0.001)


def test_the_strict_schema_closes_every_object_and_requires_every_key():
    def objects(node):
        if isinstance(node, dict):
            yield from [node] * (node.get("type") == "object")
            for inner in node.values():
                yield from objects(inner)

    found = list(objects(json.loads(reply_schema(strict=True))))
    assert len(found) == 4
    for each in found:
        assert (each["required"], each["additionalProperties"]) == (list(each["properties"]), False)


def test_an_overflow_is_heard_even_if_opencode_has_begun_to_compact(project):
    """Both events come in one write, as they can from the real tool on a busy machine."""
    overflow = {"type": "error", "error": {"name": "ContextOverflowError"}}
    step = {"reason": "stop", "cost": 1, "tokens": {"input": 1, "output": 1, "reasoning": 0}}
    step["tokens"]["cache"] = {"read": 0, "write": 0}
    script = f"""
        if turn == 1:
            print(json.dumps({overflow}), json.dumps({{"type": "step_start"}}), sep="\\n")
        else:
            {DO_ONE}
            emit(type="step_finish", part={step})
    """
    result = project.run(*as_builder(project, script, tool="opencode"), *ONE_CHANCE)
    assert result.json["outcome"] == "converged"
    assert [call.get("void") for call in events(project, "call-finished")].count(True) == 1
