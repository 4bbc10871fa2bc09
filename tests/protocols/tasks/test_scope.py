"""A task or a phase may touch its own `Files`. Only the model is scripted."""

import json
from pathlib import Path

import pytest

from tests.protocols.phases import roadmaps
from tests.support.project import predicate
from tests.support.task_lists import BRANCH, PLAN, create, run, statuses, task

SCOPE = """
pipeline = ["engineer"]
replays = 0
limits.attempts = 1
scope = {allow = ["src"], forbid = ["vendor"]}
"""
ENGINEER = f"""
import subprocess
if task == "T3":  # it lists the file in the plan, and T1 lists it too
    replace("{PLAN}", "src/T3.txt", "docs/one.txt")
write({{"T2": "docs/two.txt", "T4": "vendor/a"}}.get(task, "docs/one.txt"), task)
check = subprocess.run([os.environ["HALTWRIGHT_CHECK"]], capture_output=True, text=True)
(OUTSIDE / task).write_text(check.stdout.split()[0])
"""


def verify_without_record(project, result, head=None):
    """Verifies a certificate that no longer says what was allowed, so the plan must show it."""
    path = Path(result.json["certificate"])
    certificate = json.loads(path.read_text())
    said = certificate["predicate"]
    said["allowed"] = []
    if head:
        said |= {"head": head, "checkpoints": [*said["checkpoints"], said["head"]]}
        tree = project.git("rev-parse", f"{head}^{{tree}}")
        certificate["subject"][0]["digest"] = {"gitCommit": head, "gitTree": tree}
    edited = project.base / "edited.json"
    edited.write_text(json.dumps(certificate))
    return project.haltwright("verify", edited, "--json")


def test_a_task_may_touch_its_own_files_and_no_others(project):
    create(project, task("T1"), config=SCOPE)
    tasks = [task("T1", files="docs/one.txt"), task("T2", files="docs/tw*.txt")]
    project.write({PLAN: "".join([*tasks, task("T3"), task("T4", files="vendor/a")])})
    result = run(project, ENGINEER)
    assert list(statuses(result).values()) == ["merged", "merged", "reverted", "reverted"]
    heard = [(project.base / name).read_text() for name in statuses(result)]
    assert heard == ["accept", "accept", "reject", "reject"]
    assert "T4 lists vendor/a: `scope.forbid` names" in result.err
    said = predicate(result)
    assert not said["regressions"]
    assert {found["path"] for found in said["allowed"]} == {"docs/one.txt", "docs/two.txt"}
    assert verify_without_record(project, result).code == 0

    project.git("checkout", "--quiet", "--force", "--detach", BRANCH)
    widened = (project.path / PLAN).read_text().replace("docs/one.txt", "docs")
    head = project.commit({PLAN: widened, "docs/three.txt": "3"})
    [problem] = verify_without_record(project, result, head).json["problems"]
    assert problem == "docs/three.txt: This path is outside `[scope]`."


def test_a_phase_may_touch_its_own_files_but_not_what_its_explorer_adds(project):
    plan = "- [ ] Greet people\n  Files: docs/1.txt\n- [ ] Count words\n"
    script = """
    if role == "explorer" and task == "2":
        reply(files=["src/2.txt", "docs/2.txt"], acceptance=["it counts"])
    if role == "implementer":
        write(f"docs/{task}.txt", "text")
    """
    settings = ['scope.allow=["src"]', "limits.attempts=1"]
    result = roadmaps.start(project, script, files={"ROADMAP.md": plan}, settings=settings)
    assert roadmaps.statuses(result) == ["merged", "blocked"]
    assert "docs/2.txt: This path is outside `[scope]`" in result.json["reason"]
    assert not predicate(result)["regressions"]
    assert verify_without_record(project, result).code == 0


@pytest.mark.slow
def test_a_person_may_add_to_a_tasks_files_on_the_branch(project):
    create(project, task("T1"), config=SCOPE)
    script = 'write("docs/one.txt", "one")'
    assert statuses(run(project, script)) == {"T1": "reverted"}
    project.git("switch", "--quiet", BRANCH)
    project.commit({PLAN: task("T1", files="docs/one.txt")})
    project.git("switch", "--quiet", "main")
    result = run(project, script)
    assert result.json["outcome"] == "converged"
    assert project.haltwright("verify", result.json["certificate"]).code == 0
