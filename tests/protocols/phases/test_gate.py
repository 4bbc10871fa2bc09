"""The scope gate, held by a person or by a panel of scripted agents."""

import itertools
import os
import pty
import select
import subprocess
from pathlib import Path

import pytest

from haltwright.protocols.phases.panel import route
from tests.protocols.phases.roadmaps import (
    BRANCH,
    answer,
    create,
    roadmap,
    roles,
    start,
    statuses,
    team,
)
from tests.support.project import HALTWRIGHT


def test_with_no_terminal_each_scope_waits_for_an_answer(project):
    told = project.base / "told"
    notify = f"notify=echo $HALTWRIGHT_MESSAGE >> {told}"
    result = start(project, mode="gated", items=2, settings=[notify])
    assert (result.code, roles(project)) == (3, ["explorer"])
    scope = Path(result.json["folder"], "SCOPE-1.md")
    assert str(scope) in result.json["reason"] and str(scope) in told.read_text()
    assert all(text in scope.read_text() for text in ("src/1.txt", "part 1 exists", "polish"))

    assert project.run().code == answer(project, "--note", "No hurry").code == 3
    assert roles(project) == ["explorer"]

    assert answer(project, "--revise", "Keep it small").code == 3
    assert "Keep it small" in project.calls("explorer")[-1]["brief"]
    assert project.calls("implementer") == []

    result = answer(project, "--approve")
    assert (result.code, statuses(result)) == (3, ["merged", "blocked"])
    assert len(project.calls("implementer")) == 1
    assert answer(project, "--approve").code == 0
    assert "Approved by the person" in project.show(BRANCH, "SCOPE-2.md")
    assert project.calls("architect") == []


def test_on_a_terminal_it_shows_the_scope_and_asks(project):
    create(project, items=2)
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [HALTWRIGHT, "run", "--agent", team(project)],
        cwd=project.path,
        env=project.env | {"TERM": "xterm"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)

    def shown_before(prompt, typed=""):
        shown = b""
        while prompt.encode() not in shown:
            assert select.select([ours], [], [], 300)[0], shown
            shown += os.read(ours, 4096)
        os.write(ours, typed.encode())
        return shown.decode(errors="replace")

    try:
        assert "part 1 exists" in shown_before("Go ahead?", "revise\n")
        shown_before("What should change?", "Keep it small\n")
        shown_before("Go ahead?", "approve\n")
        assert "part 2 exists" in shown_before("Go ahead?", "later\n")
        shown_before("--approve")
        assert process.wait(300) == 3
    finally:
        process.kill()
        os.close(ours)
    assert project.subjects(BRANCH) == ["Phase 1: Greet people"]
    assert "Keep it small" in project.calls("explorer")[1]["brief"]


def test_routing_over_every_combination_of_verdicts():
    for seats, panel in itertools.product((1, 2, 3), (1, 2)):
        for verdicts in itertools.product(["approve", "revise", "escalate", None], repeat=seats):
            if "escalate" in verdicts or None in verdicts:
                expected = "block"
            elif "revise" in verdicts:
                expected = "revise" if panel == 1 else "block"
            else:
                expected = "approve"
            assert route(verdicts, panel) == expected, (verdicts, panel)
    assert route([], 1) == "block"


FULL_PANEL = {"ROADMAP.md": roadmap(["Parse each row of the database"])}
PANELS = {
    "a revision satisfies it": (["revise", "approve"], 2, ""),
    "a second revision is not allowed": (["revise", "revise"], 2, "not unanimous"),
    "a malformed verdict, then none": (["looks good", None], 1, "failed twice"),
}


@pytest.mark.parametrize(("verdicts", "scopes", "blocked"), PANELS.values(), ids=PANELS)
def test_the_panel_holds_the_gate(project, verdicts, scopes, blocked):
    script = f'role == "systems" and reply(verdict={verdicts}[turn - 1], summary="No rollback")'
    result = start(project, script, files=FULL_PANEL)
    assert result.code == (3 if blocked else 0) and blocked in result.json["reason"]
    assert len(project.calls("explorer")) == len(project.calls("pentester")) == scopes
    assert len(project.calls("implementer")) == (not blocked)
    assert ("No rollback" in project.calls("explorer")[-1]["brief"]) == (scopes == 2)


def test_a_person_overrules_a_panel_whose_seats_saw_different_evidence(project):
    script = 'role == "architect" and reply(verdict="escalate")'
    assert start(project, script, files=FULL_PANEL | {"Dockerfile": "FROM scratch\n"}).code == 3
    for seat, evidence in {
        "architect": "# Roadmap",
        "pentester": '"parse"',
        "systems": "Dockerfile",
    }.items():
        assert [call["role"] for call in project.calls()[1:] if evidence in call["brief"]] == [seat]
    assert project.run("--set", "limits.attempts=5").code == 3
    assert len(project.calls("architect")) == 1
    assert answer(project, "--approve").code == 0


def test_a_revision_cannot_unseat_its_critic(project):
    script = """
        if role == "explorer" and turn == 1:
            reply(files=["src/1.txt"], dependencies=["left"], acceptance=["ok"])
        if role == "pentester":
            reply(verdict="revise")
    """
    assert (start(project, script).code, len(project.calls("pentester"))) == (3, 2)


def test_a_vague_item_blocks_with_no_panel_until_it_is_explained(project):
    script = 'role == "explorer" and "in French" not in brief and reply(files=["src/1.txt"])'
    result = start(project, script, settings=["phases.pentester=true"])
    assert (result.code, roles(project)) == (3, ["explorer"])
    assert "too vague" in result.json["reason"]
    assert answer(project, "--revise", "Say hello in French").code == 0
    assert len(project.calls("pentester")) == 1
    assert all("in French" in call["brief"] for call in project.calls()[1:])
