"""What a certificate claims about a plan's tasks."""

import copy
import json

import pytest

from haltwright import plans
from tests.campaign.certificate.forging import certificate, extend, verify
from tests.support.campaigns import CAMPAIGNS
from tests.support.project import Project
from tests.support.task_lists import BRANCH, DO, PLAN, create, run, statuses, task

QUICK = 'pipeline = ["engineer"]\n'


def has_its_file(name, **fields):
    return task(name, verify=f"`test -f src/{name}.txt`", **fields)


def test_a_task_that_a_later_one_undoes_is_unticked_and_can_be_done_again(project):
    create(project, has_its_file("T1"), task("T2", depends="T1"), config=QUICK)
    result = run(project, f"{DO}if task == 'T2':\n    import os; os.remove('src/T1.txt')")
    assert (result.json["outcome"], statuses(result)) == (
        "partial",
        {"T1": "reverted", "T2": "merged"},
    )
    assert "T1 is undone" in result.json["reason"]
    assert "- [ ] T1 complete — ✗ REVERTED: it was done, but" in project.show(BRANCH, PLAN)
    assert verify(project, certificate(result)).code == 0

    project.haltwright("answer", "--note", "Put it back.")
    assert project.run(PLAN).json["outcome"] == "converged"
    assert "- [x] T1 complete\n" in project.show(BRANCH, PLAN)


def test_a_phase_that_a_later_one_undoes_is_unticked_until_a_person_repairs_it(project):
    files = CAMPAIGNS["phases"]
    command = "test ! -f item-2.txt -o -f fixed"
    plan = f"- [ ] 1. Write item 1\n  Verify: `{command}`\n\n- [ ] 2. Write item 2\n"
    result = project.create(files | {"PLAN.md": plan}).run()
    assert (result.json["outcome"], statuses(result)) == (
        "partial",
        {"1": "reverted", "2": "merged"},
    )
    assert "Phase 1 is undone" in result.json["reason"]
    branch = result.json["branch"]
    assert "- [ ] 1. Write item 1 — ✗ REVERTED" in project.show(branch, "PLAN.md")
    assert verify(project, certificate(result)).code == 0

    project.git("switch", "--quiet", branch)
    project.commit({"fixed": "yes\n"})
    project.git("switch", "--quiet", "main")
    repaired = project.run()
    assert repaired.json["outcome"] == "converged"
    assert project.show(branch, "PLAN.md") == plan.replace("[ ]", "[x]").strip()
    assert verify(project, certificate(repaired)).code == 0


def test_a_story_is_unticked_as_json():
    stories = json.dumps({"userStories": [{"id": "S1", "title": "Do it", "passes": True}]})
    unticked = plans.mark_tasks(stories.encode(), "prd.json", undone={"S1": "it fails"})
    assert unticked.decode() == stories.replace("true", "false")


@pytest.fixture(scope="module")
def half_done(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("half-done"))
    create(project, has_its_file("T1"), has_its_file("T2", manual="yes"), config=QUICK)
    return project, certificate(run(project, DO))


def called_done(document, *, every_task=True):
    document = copy.deepcopy(document)
    document["predicate"].update(outcome="converged", halting_certificate="EXACT")
    for listed in document["predicate"]["details"]["tasks"] if every_task else ():
        listed["status"] = "merged"
    return document


@pytest.mark.parametrize("stored_format", [1, 2])
def test_an_unfinished_plan_cannot_be_called_done(half_done, stored_format):
    project, honest = half_done
    honest = honest | {"predicate": honest["predicate"] | {"format": stored_format}}
    unlisted = called_done(honest)
    del unlisted["predicate"]["details"]["tasks"]
    ticked = {PLAN: project.show("main", PLAN).replace("[ ]", "[x]")}
    for forged, problem in [
        (called_done(honest, every_task=False), "these tasks are not done: T2"),
        (called_done(honest), "merged, but the plan does not: T2"),
        (unlisted, "these tasks are not done: T1, T2"),
        (extend(project, called_done(honest), ticked), "`test -f src/T2.txt`, exited with 1"),
    ]:
        assert problem in " ".join(verify(project, forged).json["problems"])


def test_a_plans_foreign_commands_run_only_with_consent(half_done):
    project, honest = half_done
    ran = project.base / "ran"
    plan = project.show(BRANCH, PLAN).replace("test -f src/T1.txt", f"touch {ran}")
    forged = extend(project, copy.deepcopy(honest), {PLAN: plan})
    refused = verify(project, forged)
    assert (refused.code, f"touch {ran}" in refused.err) == (2, True)
    as_earlier = forged | {"predicate": forged["predicate"] | {"format": 1}}
    assert "commands were NOT run" in verify(project, as_earlier).out
    assert not ran.exists()
    assert "`Verify` of T1 was changed on the branch" in verify(project, forged, "--yes").out
    assert ran.exists()
