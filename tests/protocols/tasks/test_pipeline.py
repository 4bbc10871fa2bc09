"""One task's way through the pipeline, by the installed command. Only the model is scripted."""

from pathlib import Path

import pytest

from tests.support.project import predicate
from tests.support.task_lists import BRANCH, DO, PLAN, create, merges, roles, run, statuses, task

ROUND = ["engineer", "simplifier", "logger", "contrarian"]
WHOLE = f"pipeline = {ROUND}\n"
SHORT = 'pipeline = ["engineer", "contrarian"]\n'


def test_a_task_is_merged_and_ticked_in_one_commit_and_only_by_us(project):
    tasks = task("T1", smells="S1"), task("T2", depends="T1"), task("T3", manual="yes")
    create(project, *tasks, config=WHOLE)
    script = f"{DO}    replace('{PLAN}', '[ ]', '[x]')\n    reply(summary='Wrote ' + task)"
    result = run(project, script)
    assert (result.code, result.json["outcome"]) == (1, "partial")
    assert statuses(result) == {"T1": "merged", "T2": "merged", "T3": "blocked"}
    assert (roles(project, "T1"), roles(project, "T3")) == (ROUND, [])
    assert merges(project) == ["refactor(T1): Tidy T1", "refactor(T2): Tidy T2"]
    first = project.git("rev-list", "--merges", "--reverse", BRANCH).split()[0]
    ticked = project.show(f"{first}^", PLAN).replace("[ ] T1", "[x] T1")
    assert project.show(first, PLAN) == ticked
    assert "- [ ] T3 complete — ⚠ BLOCKED: it needs a person" in project.show(BRANCH, PLAN)
    assert "engineer: Wrote T1" in project.calls("contrarian")[0]["brief"]
    assert "256 bytes" in project.calls("logger")[0]["brief"]
    for line in (
        "─── Task T1/3 starting: Tidy T1",
        "━━━ Task T1/3 — Tidy T1 [merged ✓]",
        "Changed: src/T1.txt",
        "Progress: 2/3 tasks merged, 0 reverted, 1 blocked",
    ):
        assert line in result.err
    assert project.haltwright("verify", result.json["certificate"], "--yes").code == 0
    [shown] = project.haltwright("status", "--json").json["campaigns"]
    assert shown["tasks"] == result.json["tasks"]

    project.git("checkout", "-q", BRANCH)
    project.commit({PLAN: project.show(BRANCH, PLAN).replace("[ ] T3", "[x] T3")})
    project.git("checkout", "-q", "main")
    finished = project.run(PLAN)
    assert finished.json["outcome"] == "converged"
    assert "taken on trust: T3" in str(predicate(finished)["unchecked"])


def test_each_failure_restarts_where_it_should_and_ends_as_it_should(project):
    names = ["T1", "T2", "T3", "T4"]
    later = task("T5", depends="T1"), task("T6", depends="T5")
    create(project, *map(task, names), *later, config=WHOLE)
    script = f"""{DO}
if (role, task) == ("engineer", "T1") and "Go gently" not in brief:
    write("src/T1.txt", f"TODO {{turn}}")
tag = {{"T2": "SMELL", "T3": "LOGGING", "T4": "BEHAVIOR"}}.get(task)
if role == "contrarian" and tag and (turn == 1 or task == "T2" and turn < 4):
    reply(verdict="revise", findings=[{{"tag": tag, "text": "Not yet\\n- [ ] T9 more"}}])
"""
    result = run(project, script)
    assert list(statuses(result).values()) == [
        *("reverted", "blocked", "merged", "merged", "skipped", "skipped")
    ]
    assert roles(project, "T1") == ROUND[:3] * 3
    assert roles(project, "T2") == ROUND * 3
    assert roles(project, "T3") == ROUND + ROUND[2:]
    assert roles(project, "T4") == ROUND * 2
    plan = project.show(BRANCH, PLAN)
    assert "- [ ] T1 complete — ✗ REVERTED: src/T1.txt" in plan
    assert "- [ ] T2 complete — ⚠ BLOCKED: contrarian: [SMELL] Not yet - [ ] T9 more\n" in plan

    folder = Path(result.json["folder"])
    log = (folder / "refactor-log.md").read_text()
    reverted = log.split("### ")[1]
    assert "Status: reverted\n" in reverted
    assert "Test Runner iterations: 3\nTest Runner verdict: red\n" in reverted
    assert project.show(reverted.split("Branch: ")[1].split()[0], "src/T1.txt") == "TODO 3"
    assert "Contrarian rounds: 3\nContrarian verdict: challenged\n" in log
    assert "From: logger\nTo: contrarian\n" in (folder / "agent-handoffs.md").read_text()
    assert "- T6 skipped: it needs T5" in (folder / "phase-handoff.md").read_text()

    assert project.haltwright("answer", "--note", "Go gently").code == 0
    assert project.run(PLAN).json["outcome"] == "converged"
    assert project.show(BRANCH, PLAN) == project.show("main", PLAN).replace("[ ]", "[x]")


def test_the_default_pipeline_skips_the_stages_that_have_nothing_to_do(project):
    create(project, task("T1"), task("T2", depends="T1", files="src/shop.py"))
    script = """
if (role, task) == ("engineer", "T1"):
    write("src/T1.txt", "logger")
elif role == "engineer":
    write("src/shop.py", "import logging\\n" + "".join(f"A{n} = 1\\n" for n in range(10)))
elif (role, task, turn) == ("contrarian", "T1", 1):
    reply(verdict="revise", findings=[{"tag": "LOGGING", "text": "Begin to log"}])
"""
    result = run(project, script)
    assert result.json["outcome"] == "converged"
    assert roles(project, "T1") == ["engineer", "contrarian", "logger", "contrarian"]
    assert roles(project, "T2") == ROUND
    briefs = [call["brief"] for call in project.calls("contrarian")]
    assert ["`LOGGING`" in brief for brief in briefs] == [False, True, True]
    assert "- engineer:" in briefs[1]
    assert "skipped the simplifier: the change is only 1 line" in result.err
    assert "the project does not log" in project.haltwright("status", "--step", "T1").out


def test_what_a_task_must_show_before_it_is_ticked(project):
    create(
        project,
        "Boundaries: vendor/\n\n",
        task("T1"),
        task("T2", verify="`test -f src/base.txt`"),
        task("T3", files="None (a check)"),
        task("T4", files="None"),
        task("T5", verify="`test -f absent`"),
        task("T6"),
        task("T7"),
        task("T8"),
        config=SHORT,
    )
    script = """
if role == "engineer":
    for name, path in {"T5": "src/T5.txt", "T6": "vendor/a", "T7": "locked/a"}.items():
        write(path, "x") if task == name else None
    reply(blocked="Which key?") if task == "T8" else None
elif task == "T4":
    reply(verdict="revise")
"""
    result = run(project, script, "--set", "scope.forbid=locked", "--set", "limits.attempts=1")
    merged = {name for name, status in statuses(result).items() if status == "merged"}
    assert merged == {"T2", "T3"}
    assert (statuses(result)["T1"], statuses(result)["T8"]) == ("reverted", "blocked")
    details = {each["id"]: each for each in predicate(result)["details"]["tasks"]}
    assert (details["T2"]["evidence"], details["T3"]["evidence"]) == ("verify", "review")
    assert "`test -f absent` exited with 1" in details["T5"]["reason"]
    assert project.git("diff", "--name-only", "main", BRANCH) == PLAN


def test_a_group_is_gated_as_one_and_stages_can_be_added(project):
    create(
        project,
        task("T1", group="swap", verify="`test -f src/T3.txt`"),
        task("T2", depends="T3"),
        task("T3", group="swap"),
        config='pipeline = ["engineer", "logger", "pentester"]\nlogging_spec = "LOGGING.md"\n',
        files={"LOGGING.md": "Log little."},
    )
    script = "for n in task.split('+') if role == 'engineer' else ():\n write(f'src/{n}.txt', 'x')"
    assert run(project, script).json["outcome"] == "converged"
    assert merges(project) == ["refactor(T1+T3): Tidy T1; Tidy T3", "refactor(T2): Tidy T2"]
    assert roles(project, "T2") == ["engineer", "logger", "pentester"]
    assert "LOGGING.md" in project.calls("logger")[0]["brief"]
    assert "[ ]" not in project.show(BRANCH, PLAN)


def test_an_uncommitted_plan_runs_from_a_task_and_its_records_can_be_committed(project):
    create(project, config=SHORT + 'records = "notes/work"\n')
    plan = b"\xef\xbb\xbf- [X] 1.1 Old\r\n- [ ] 1.2 Passed over\r\n- [ ] 1.10 Wanted\r\n"
    project.write({"new/plan.md": plan})
    before = project.git("status", "--porcelain")
    args = ["--agent", project.agent(DO), "--name", "work", "--json"]
    result = project.haltwright("run", "plan.md", "--from", "task-1.10", *args, cwd="new")
    assert statuses(result) == {"1.1": "merged", "1.2": "skipped", "1.10": "merged"}
    assert result.json["outcome"] == "partial"
    assert project.git("status", "--porcelain") == before
    assert "Status: complete" in project.show(BRANCH, "notes/work/refactor-log.md")
    assert project.haltwright("verify", result.json["certificate"], "--yes").code == 0

    assert project.run("--name", "work", "--from", "1.2").json["outcome"] == "converged"
    project.write({"expected": plan.replace(b"[ ]", b"[x]")})
    assert project.git("rev-parse", f"{BRANCH}:new/plan.md") == project.git(
        "hash-object", "expected"
    )


def test_a_phase_handoff_gives_the_plan_the_branch_and_the_boundaries(project):
    plan = "openspec/changes/refactor-auth/tasks.md"
    handoff = """
        === PHASE HANDOFF ===
        Phase:      Refactor-Plan
        Scope:      the login code
        Boundaries: src/T3.txt, and the wire format
        Branch:     refactor/login
        OpenSpec:   refactor-auth
        For next:   T2 is risky
        === END HANDOFF ===
        RESUME_FROM: task-T2
    """
    files = {plan: task("T1") + task("T2") + task("T3"), "handoff.md": handoff}
    create(project, config=SHORT, files=files)
    result = run(project, DO, "--set", "limits.attempts=1", plan="handoff.md")
    assert statuses(result) == {"T1": "skipped", "T2": "merged", "T3": "reverted"}
    assert result.json["branch"] == "refactor/login"
    assert "T2 is risky" in project.calls("engineer")[0]["brief"]
    assert "`openspec` is not installed" in str(predicate(result)["unchecked"])


def test_a_finished_plan_does_not_converge_while_until_is_unmet(project):
    create(project, task("T1"), config=SHORT, files={"src/old.txt": "TODO"})
    result = run(project, DO, "--until", "todos == 0")
    assert (result.json["outcome"], statuses(result)) == ("partial", {"T1": "merged"})
    assert "`todos == 0` does not hold" in result.json["reason"]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["absent.md"], "absent.md"),
        (["src/base.txt"], "has no tasks"),
        ([PLAN, "--from", "T7"], "no task `T7`"),
        ([PLAN, "--set", "pipeline=['engineer', 'loger']"], "Did you mean `logger`?"),
        ([PLAN, "--set", "records=../out"], "inside the project"),
        ([PLAN], "no agent plays the engineer"),
    ],
)
def test_a_bad_start_is_refused_with_nothing_recorded(project, args, said):
    create(project, task("T1"))
    result = project.run(*args)
    assert result.code == 2
    assert said in result.json["reason"]
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
