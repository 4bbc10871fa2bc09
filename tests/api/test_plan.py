"""`haltwright plan`, and the real OpenSpec. Only the model is scripted."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.project import predicate
from tests.support.task_lists import DO, PLAN, create, run, task

CHANGE = "openspec/changes/refactor-work"
TASKS = f"{CHANGE}/tasks.md"
PLANNER = f"""
if role == "planner":
    write("{TASKS}", {task("T1", depends="T9")!r} if turn == 1 else {task("T1")!r})
    write("{CHANGE}/proposal.md", "## Why\\nIt is untidy.\\n")
    write("src/base.txt", "an edit that nobody asked for")
"""


def test_plan_shows_order_and_width(project):
    create(project, task("T1").replace("[ ]", "[~]"), task("T2"), task("T3", depends="T2"))
    shown = project.haltwright("plan", PLAN, "--json").json
    last = {
        "id": "T3",
        "title": "Tidy T3",
        "done": False,
        "depends": ["T2"],
        "files": ["src/T3.txt"],
    }
    assert (shown["tasks"][-1], shown["width"]) == (last, 2)
    assert shown["warnings"] == ["line 5: the mark [~] is unknown, so not done"]
    assert "Order: T2 | T1 -> T3" in project.haltwright("plan", PLAN).out


def test_a_draft_is_repaired_until_it_can_be_run_and_only_the_plan_is_kept(project):
    create(project)
    args = ["plan", TASKS, "--draft", "--goal", "Tidy up", "--agent", project.agent(PLANNER)]
    assert [each["id"] for each in project.haltwright(*args, "--json").json["tasks"]] == ["T1"]
    assert "unknown task `T9`" in project.calls("planner")[1]["brief"]
    written = project.git("status", "--porcelain", "-uall").splitlines()
    assert written == [f"?? {CHANGE}/{n}" for n in (".openspec.yaml", "proposal.md", "tasks.md")]
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert "never overwrites" in project.haltwright(*args).err


@pytest.fixture
def openspec(project):
    folder = tools.npm("openspec", {"@fission-ai/openspec": "1.13.2"}) / "node_modules/.bin"
    project.env["PATH"] += f":{folder}:{Path(shutil.which('node')).parent}"

    def command(*args):
        env = project.env | {"OPENSPEC_TELEMETRY": "0"}
        return subprocess.check_output(["openspec", *args], cwd=project.path, env=env)

    return command


@pytest.mark.slow
def test_counts_agree_with_openspec(project, openspec):
    texts = {
        "plain": "## 1. A\n- [x] 1.1 a\n  - [ ] 1.1.1 b\n* [X] 1.2 c\n3. [~] 1.3 d\n+ [ ] e\n",
        "sections": task("T1") + task("T2").replace("[ ]", "[x]"),
    }
    create(project, files={f"openspec/changes/{n}/tasks.md": text for n, text in texts.items()})
    changes = json.loads(openspec("list", "--json"))["changes"]
    assert {each["name"] for each in changes} == texts.keys()
    for each in changes:
        shown = project.haltwright("plan", f"openspec/changes/{each['name']}/tasks.md", "--json")
        done = [entry["done"] for entry in shown.json["tasks"]]
        assert (len(done), sum(done)) == (each["totalTasks"], each["completedTasks"])


@pytest.mark.slow
def test_a_draft_is_valid_and_runs_uncommitted(project, openspec):
    create(project)
    agent = project.agent(PLANNER)
    assert (
        project.haltwright("plan", TASKS, "--draft", "--goal", "Tidy", "--agent", agent).code == 0
    )
    openspec("validate", "refactor-work", "--strict", "--no-interactive")
    result = run(project, DO, plan=TASKS)
    assert result.json["outcome"] == "converged"
    assert "not installed" not in str(predicate(result)["unchecked"])


@pytest.mark.slow
def test_a_red_final_validation_blocks_until_a_person_accepts_it(project, openspec):
    create(project, files={TASKS: task("T1")})
    result = run(project, DO, plan=TASKS)
    assert (result.code, result.json["outcome"]) == (3, "blocked")
    assert "at least one delta" in result.json["reason"]
    assert "Status: blocked" in Path(result.json["folder"], "phase-handoff.md").read_text()
    assert project.haltwright("answer", "--note", "Is it?").code == 0
    assert project.run(TASKS).json["outcome"] == "blocked"

    assert project.haltwright("answer", "--approve").code == 0
    accepted = project.run(TASKS)
    assert (accepted.code, accepted.json["outcome"]) == (1, "partial")
    [waiver] = predicate(accepted)["waivers"]
    assert (waiver["by"], waiver["objection"]["rule"]) == ("person", "openspec")
    assert project.haltwright("verify", accepted.json["certificate"], "--yes").code == 0


def test_plan_warns_of_each_task_that_the_judge_will_refuse_and_of_no_other(project):
    config = """
    scope = {forbid = ["vendor/**", "db/0001.sql", "old"], max_files = 2}
    expect.config = ["ruff.toml"]
    rules.forbidden-path = {"old/ok.txt" = "off"}
    checks.build.run = "sh build.sh"
    """
    files = dict.fromkeys(["vendor/a.js", "db/0001.sql", "a.js", "b.js", "build.sh"], "\n")
    files |= {"pytest.ini": "[pytest]\naddopts = -x", "ruff.toml": "line-length = 80"}
    files |= {"package.json": '{"scripts": {"test": "jest"}}', "pyproject.toml": "[project]"}
    warned = {
        "vendor/new.js": "`scope.forbid` names it",
        "vendor/": "`scope.forbid` names it",
        "Vendor/*.js": "`scope.forbid` names it",
        "src/kept.txt": "its boundaries name it",
        "a.js, c.js, d.js": "lists 3 files, and `scope.max_files` is 2",
        "pytest.ini": "does not name: the judge refuses a looser setting for pytest",
        "package.json": "any change to its scripts for checking (test)",
        "build.sh": "this script, which the checks run",
    }
    fine = ["db", "db/*.sql", "old/ok.txt", "ruff.toml", "tsconfig.json", "a.js, a.ts, b.js, b.ts"]
    fine += ["pyproject.toml, uv.lock, a.js"]
    tasks = [task(f"T{n}", files=listed) for n, listed in enumerate([*warned, *fine])]
    tasks += [task("M", files="vendor/a.js", manual="yes")]
    tasks += [task("D", files="vendor/a.js").replace("[ ]", "[x]")]
    tasks += [task(name, group="all") for name in ("G1", "G2", "G3")]
    create(project, "Boundaries: src/kept.txt\n\n", *tasks, config=config, files=files)
    warnings = project.haltwright("plan", PLAN, "--json").json["warnings"]
    by_task = {warning.split()[1]: warning for warning in warnings}
    assert by_task.keys() == {"G1+G2+G3", *(f"T{n}" for n in range(len(warned)))}
    for number, reason in enumerate(warned.values()):
        assert reason in by_task[f"T{number}"]
    assert f"warning: {by_task['T0']}\n" in project.haltwright("plan", PLAN).out
