"""A retry after a person's answer starts from the work so far, and is told what was said."""

import os
import signal

import pytest

from tests.support.project import wait_for

CHECK = '[checks.todos]\nrun = "grep -Hn TODO notes.txt"\nformat = "lines"\n'
LOOP = 'until = ["todos == 0"]'
PHASES = 'plan = "PLAN.md"\nprotocol = "phases"\nphases.refuters = 2\nmode = '
PROTOCOLS = {
    "loop": (LOOP, "solver", "skeptic"),
    "tasks": ('plan = "PLAN.md"', "engineer", "contrarian"),
    "phases": (f'{PHASES}"autonomous"', "implementer", "refuter"),
    "spec": ('protocol = "spec"', "implementer", None),
}
BUILDERS = ("solver", "engineer", "implementer")
TEAM = f"""
builds = role in {BUILDERS}
if role == "explorer":
    reply(files=["notes.txt", "half.txt"], acceptance=["no note is left"])
"""
ASKS = """
if builds and turn == 1:
    write("half.txt", "first half")
    reply(summary="Write both halves", blocked="Metres or feet?")
elif builds:
    write(OUTSIDE / f"saw-{turn}", Path("half.txt").read_text())
    write("notes.txt", "done")
    reply(summary="Apply the answer")
"""


def start(project, config, script):
    files = {
        "haltwright.toml": f'name = "work"\n{config}\n{CHECK}',
        "notes.txt": "TODO one\n",
        "PLAN.md": "- [ ] 1. One\n  Files: notes.txt, half.txt\n",
        "SPEC.md": "R1. No note is left to do.\n",
    }
    return project.create(files).run("--agent", project.agent(TEAM + script))


def answer(project, *flags):
    assert project.haltwright("answer", *flags).code == 0
    return project.run()


def commit_on_branch(project, files):
    project.git("switch", "--quiet", "refactor/work")
    project.commit(files)
    project.git("switch", "--quiet", "main")


@pytest.mark.parametrize(
    "protocol", ["loop", *(pytest.param(name, marks=pytest.mark.slow) for name in [*PROTOCOLS][1:])]
)
def test_edits_left_with_a_question_are_carried_onto_a_moved_head(project, protocol):
    config, builder, reviewer = PROTOCOLS[protocol]
    assert start(project, config, ASKS).code
    commit_on_branch(project, {"theirs.txt": "by hand"})
    result = answer(project, "--note", "Metres")
    assert result.json["outcome"] == "converged"
    assert project.show("refactor/work", "half.txt") == "first half"
    assert project.show("refactor/work", "theirs.txt") == "by hand"
    told = [project.calls(builder)[1], *(project.calls(reviewer)[:1] if reviewer else [])]
    for call in told:
        assert "The question was: Metres or feet?\n- A person answered: Metres" in call["brief"]
    assert "already in the files" in told[0]["brief"]
    assert "given up" not in told[0]["brief"]
    assert "Apply the answer" not in project.git("log", "--format=%s", "refactor/work")


def test_work_that_conflicts_with_the_head_is_given_as_a_diff(project):
    script = f"""{ASKS}
    write(OUTSIDE / "diff", Path(".haltwright-logs/earlier.diff").read_text())
"""
    start(project, LOOP, script)
    commit_on_branch(project, {"half.txt": "by hand"})
    result = answer(project, "--note", "Metres")
    assert result.code == 0
    assert "conflicts with it in half.txt" in result.err
    assert "conflicts with it in half.txt" in project.calls("solver")[1]["brief"]
    assert "+first half" in (project.base / "diff").read_text()
    assert project.show("refactor/work", "half.txt") == "by hand"


def test_earlier_work_is_judged_whole_and_outlasts_a_kill(project):
    script = """
if builds and turn == 1:
    write("half.txt", "first half")
    write("locked.txt", "forbidden")
    reply(blocked="Metres or feet?")
elif builds and turn == 2:
    write("notes.txt", "done")
elif builds and turn == 3:
    import time
    time.sleep(300)
elif builds:
    os.remove("locked.txt")
"""
    start(project, f'{LOOP}\nscope.forbid = ["locked.txt"]', script)
    project.haltwright("answer", "--note", "Metres")
    process = project.spawn("run")
    wait_for(lambda: len(project.calls("solver")) == 3)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert project.run().code == 0
    _, _, killed, resumed = project.calls("solver")
    assert resumed["brief"] == killed["brief"]
    assert "- locked.txt: " in resumed["brief"]
    assert project.git("diff", "--name-only", "main", "refactor/work") == "half.txt\nnotes.txt"


@pytest.mark.slow
def test_green_work_that_was_sent_back_does_not_land_unchanged_or_go_with_a_broken_agent(project):
    script = """
if builds and turn == 1:
    write("half.txt", "first half")
    write("notes.txt", "feet")
elif builds and turn == 2:
    sys.exit(1)
elif builds and turn == 4:
    write("notes.txt", "metres")
elif role == "skeptic" and turn == 1:
    reply(verdict="escalate", findings=[{"text": "Are feet right?"}])
"""
    start(project, f"{LOOP}\nlimits.attempts = 1", script)
    result = answer(project, "--revise", "Use metres")
    # The broken call lost nothing. The idle one failed its step, and the next began anew.
    _, _, idle, last = project.calls("solver")
    assert "already in the files" in idle["brief"] and "Are feet right?" in idle["brief"]
    assert "changed nothing" in last["brief"] and "Use metres" in last["brief"]
    assert (result.code, project.show("refactor/work", "notes.txt")) == (0, "metres")


@pytest.mark.slow
def test_a_permission_after_divergence_lets_the_refused_work_through(project):
    script = 'if builds and turn == 1:\n    write("half.txt", "x")\n    write("notes.txt", "")'
    limits = "limits = {attempts = 1, stall = 1}"
    assert start(project, f'{LOOP}\n{limits}\nscope.allow = ["notes.txt"]', script).code == 3
    assert answer(project, "--allow", "half.txt").code == 0
    assert "A person allowed: half.txt" in project.calls("solver")[1]["brief"]
    assert project.show("refactor/work", "half.txt") == "x"


@pytest.mark.slow
def test_a_resolver_goes_on_from_its_repair_of_a_track(project):
    script = """
if role == "explorer":
    reply(files=[f"{task}.txt"], acceptance=["it exists"])
elif role == "partitioner":
    reply(items=[{"id": n, "files": [f"{n}.txt"]} for n in (1, 2)])
elif builds:
    write(f"{task}.txt", "built")
elif role == "integrator" and "`2`" in brief and "reviewed this work before" not in brief:
    reply(verdict="revise", findings=[{"text": "The units differ"}])
elif role == "resolver" and turn == 1:
    write("2.txt", "half repaired")
    reply(blocked="Metres or feet?")
elif role == "resolver":
    replace("2.txt", "half", "all")
"""
    plan = "- [ ] 1. One\n  Files: 1.txt\n- [ ] 2. Two\n  Files: 2.txt\n"
    config = f'name = "work"\n{PHASES}"tracks"\n{CHECK}'
    project.create({"haltwright.toml": config, "notes.txt": "", "PLAN.md": plan})
    assert project.run("--agent", project.agent(TEAM + script)).code == 3
    assert answer(project, "--note", "Metres").code == 0
    assert "The question was: Metres or feet?" in project.calls("resolver")[1]["brief"]
    assert project.show("refactor/work", "2.txt") == "all repaired"
