"""At every kind of block, the last ruling stands, and a note or a permission overturns none."""

from dataclasses import dataclass

import pytest

from haltwright.ledger.answers import Answers, Approval, Revision, read_answers
from haltwright.model.events.campaign import Answered
from tests.support.project import predicate

APPROVE, NOTE, ALLOW = ["--approve"], ["--note", "Be brief"], ["--allow", "extra.txt"]
REVISE, OUTDATED = ["--revise", "Use metres"], ["--revise", "Use feet"]
SEQUENCES = {
    "approved": [OUTDATED, APPROVE, NOTE, ALLOW],
    "revised": [OUTDATED, APPROVE, REVISE, NOTE],
}

CHECK = '[checks.todos]\nrun = "grep -Hn TODO notes.txt"\nformat = "lines"\n'
LOOP = 'until = ["todos == 0"]'
PHASES = 'plan = "PLAN.md"\nprotocol = "phases"\nphases.refuters = 2\nmode = '
SPEC = 'protocol = "spec"'
TEAM = """
unrevised = not any("Use metres" in call["brief"] for call in [*_earlier, _call])
if role == "explorer":
    reply(files=[f"{task}.txt"], acceptance=["it exists"])
elif role == "partitioner":
    reply(items=[{"id": n, "files": [f"{n}.txt"]} for n in (1, 2)])
elif role in ("solver", "implementer", "engineer"):
    write(f"{task or 'notes'}.txt", "done" if unrevised else "metres")
elif role == "author":
    write("SPEC.md", "R1. Metres.")
"""
ESCALATE = 'reply(verdict="escalate")'


@dataclass
class Block:
    config: str
    script: str  # blocks the run, for as long as nothing has been revised
    reviser: str  # the role that a revision must reach
    calls_after_approval: int = 0  # of that role


BLOCKS = {
    "loop step": Block(LOOP, f'role == "skeptic" and turn == 1 and {ESCALATE}', "solver"),
    "loop step, silent skeptic": Block(
        LOOP, 'role == "skeptic" and turn < 3 and reply()', "solver"
    ),
    "final sweep": Block(
        LOOP,
        f"""(role, turn) == ("solver", 1) and write("notes.txt", "TODO one\\ngroundwork")
    "final sweep" in brief and {ESCALATE}""",
        "solver",
    ),
    "panel": Block(
        f'{PHASES}"autonomous"', f'(role, task) == ("architect", "1") and {ESCALATE}', "explorer"
    ),
    "refuter": Block(
        f'{PHASES}"autonomous"', f'(role, task) == ("refuter", "1") and {ESCALATE}', "explorer"
    ),
    "track": Block(
        f'{PHASES}"tracks"', f'role == "integrator" and "`2`" in brief and {ESCALATE}', "resolver"
    ),
    "spec audit": Block(
        SPEC,
        'role == "red_team" and reply(verdict="revise", findings=[{"tag": "SPEC", "text": "odd"}])',
        "author",
    ),
    "spec step": Block(
        f"{SPEC}\nscope.max_files = 1",
        f"""role == "implementer" and write("second.txt", "text")
    role == "auditor" and "too-large-" in brief and {ESCALATE}""",
        "implementer",
        calls_after_approval=1,  # which finds nothing left to do
    ),
}


def start(project, config, script):
    files = {
        "haltwright.toml": f"{config}\n{CHECK}",
        "notes.txt": "TODO one\n",
        "PLAN.md": "- [ ] 1. One\n  Files: 1.txt\n- [ ] 2. Two\n  Files: 2.txt\n",
        "SPEC.md": "R1. No note is left to do.\n",
    }
    agent = project.agent(f"{TEAM}if unrevised:\n    {script}\n")
    return project.create(files).run("--agent", agent)


def answer(project, sequence):
    """Gives the answers and runs again. Returns the result, and the calls that it made."""
    for flags in sequence:
        assert project.haltwright("answer", *flags).code == 0
    before = len(project.calls())
    return project.run(), project.calls()[before:]


def briefs(calls, role):
    return [call["brief"] for call in calls if call["role"] == role]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([], Answers()),
        ([Answered(approve=True), Answered(note="a")], Answers(Approval(), ("a",))),
        ([Answered(approve=True), Answered(revise="b")], Answers(Revision("b"))),
        ([Answered(revise="a", note="b"), Answered(approve=True)], Answers(Approval(), ("b",))),
        ([Answered(allow=("a", "b")), Answered(allow=("a", "c"))], Answers(None, (), (*"abc",))),
    ],
)
def test_answers_add_up_to_one(events, expected):
    assert read_answers(events) == expected


@pytest.mark.slow
@pytest.mark.parametrize("ruling", SEQUENCES)
@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
def test_the_last_ruling_stands(project, block, ruling):
    assert start(project, block.config, block.script).json["outcome"] == "blocked"
    result, calls = answer(project, SEQUENCES[ruling])
    assert result.json["outcome"] == "converged"
    assert not any("Use feet" in call["brief"] for call in calls)
    if ruling == "revised":
        assert "Use metres" in briefs(calls, block.reviser)[0]
    else:
        redone = [call for call in calls if call["role"] == block.reviser and call["task"] != "2"]
        assert len(redone) == block.calls_after_approval
    if block.reviser == "author":
        amendments = predicate(result)["details"]["spec"]["amendments"]
        assert amendments == ["Use metres"] * (ruling == "revised")


@pytest.mark.parametrize(
    ("config", "builder", "reviewer"),
    [(LOOP, "solver", "skeptic"), (f'{PHASES}"autonomous"', "implementer", "refuter")],
    ids=["loop", "phases"],
)
def test_the_question_names_the_findings_that_an_approval_would_waive(
    project, config, builder, reviewer
):
    files = {
        "haltwright.toml": f'{config}\nchecks.tests.run = "sh run.sh"\n{CHECK}',
        "run.sh": 'for test in tests/*.sh; do sh "$test" || exit 1; done\n',
        "tests/test_notes.sh": "grep -q TODO notes.txt\n",
        "tests/test_other.sh": "true\n",
        "notes.txt": "TODO one\n",
        "PLAN.md": "- [ ] 1. One\n",
    }
    agent = project.agent(f"""
if role == "explorer":
    reply(files=["notes.txt", "tests/**"], acceptance=["no note is left"])
elif role == "{builder}":
    write("notes.txt", "done")
    write("tests/test_notes.sh", "true")
elif role == "{reviewer}":
    reply(verdict="escalate", summary="Not sure. " * 500)
""")
    summary = project.create(files).run("--agent", agent).json
    assert summary["outcome"] == "blocked"
    assert "`test-rewritten` needs a review: tests/test_notes.sh" in summary["reason"]


def test_a_failed_task_is_tried_again_with_the_revision_that_stands(project):
    script = f'(role, task) == ("contrarian", "1") and {ESCALATE}'
    assert start(project, 'plan = "PLAN.md"', script).json["outcome"] == "partial"
    result, calls = answer(project, [OUTDATED, APPROVE])
    assert (result.json["outcome"], calls) == ("partial", [])
    result, calls = answer(project, [APPROVE, REVISE])
    assert result.json["outcome"] == "converged"
    assert "Use metres" in briefs(calls, "engineer")[0]


def test_a_red_final_validation_is_accepted_only_while_the_approval_stands(project):
    # The judge never sees a tick, so only the final validation does.
    check = "[checks.unticked]\nrun = '! grep -q x..2 PLAN.md'"
    assert start(project, f'plan = "PLAN.md"\n{check}', "pass").json["outcome"] == "blocked"
    assert answer(project, SEQUENCES["revised"])[0].json["outcome"] == "blocked"
    assert "A person accepted" in answer(project, SEQUENCES["approved"])[0].json["reason"]


@pytest.mark.slow
def test_allowed_files_add_up_and_outlast_a_rescoping(project):
    assert start(project, f'{PHASES}"gated"', "pass").json["outcome"] == "blocked"
    for sequence in [ALLOW], [APPROVE, ["--allow", "more.txt"], REVISE]:
        result, calls = answer(project, sequence)
        assert (result.json["outcome"], briefs(calls, "implementer")) == ("blocked", [])
    _, calls = answer(project, [APPROVE, NOTE])
    [told] = briefs(calls, "implementer")
    assert "extra.txt" in told and "more.txt" in told


def test_an_approval_does_not_cover_work_that_was_made_after_it(project):
    script = f'reply(usd=1) if role == "scout" else role == "skeptic" and {ESCALATE}'
    config = f"{LOOP}\nlimits.usd = 1\nagents.scout.model = 'own'"
    assert start(project, config, script).json["outcome"] == "exhausted"
    assert project.haltwright("answer", *APPROVE).code == 0
    result = project.run("--set", "limits.usd=9")
    assert (result.json["outcome"], project.subjects(result.json["branch"])) == ("blocked", [])
