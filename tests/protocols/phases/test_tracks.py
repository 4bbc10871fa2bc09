"""Tracks and their integration. The agents are scripted."""

import pytest

from haltwright.model.plan import Task
from haltwright.model.reply import Footprint
from haltwright.plans.tracks import partition
from tests.protocols.phases.roadmaps import (
    BRANCH,
    answer,
    create,
    files_on,
    roles,
    start,
    statuses,
    team,
)
from tests.support.project import wait_for

pytestmark = pytest.mark.slow

SHAPES = {
    "apart": (["a.py", "b.py", "c.py"], {}, 4, ["1", "2", "3"]),
    "a shared file": (["a.py", "b.py", "./a.py"], {}, 4, ["13", "2"]),
    "a folder and its file": (["src", "b.py", "src/a.py"], {}, 4, ["13", "2"]),
    "a glob and its file": (["b.py", "src/*.py", "src/a.py"], {}, 4, ["1", "23"]),
    "joined through a third": (["a.py", "b.py", "a.py b.py", "c.py"], {}, 4, ["123", "4"]),
    "an edge that points down": (["a.py", "b.py", "c.py"], {1: [3]}, 4, ["31", "2"]),
    "a cycle": (["a.py", "b.py", "c.py"], {1: [2], 2: [1]}, 4, ["12", "3"]),
    "an edge to nothing": (["a.py", "b.py"], {1: [9]}, 4, ["1", "2"]),
    "too many": (["a.py", "a.py", "b.py", "c.py"], {}, 2, ["12", "34"]),
    "only one allowed": (["a.py", "b.py"], {}, 1, []),
    "a straight line": (["a.py", "b.py", "c.py"], {2: [1], 3: [2]}, 4, []),
    "an unknown footprint": (["a.py", "b.py", ""], {}, 4, []),
}


@pytest.mark.parametrize(("files", "edges", "most", "tracks"), SHAPES.values(), ids=SHAPES)
def test_tracks_follow_from_files_and_edges(files, edges, most, tracks):
    numbered = list(enumerate(files, 1))
    items = [Task(id=str(n), title="", line=n) for n, _ in numbered]
    proposed = [
        Footprint(id=n, files=paths.split(), depends=edges.get(n, [])) for n, paths in numbered
    ]
    found = partition(items, proposed, most)
    assert ["".join(track) for track in found.tracks.values()] == tracks
    assert bool(found.straight) == (not tracks)


def test_the_partitioner_cannot_drop_what_the_plan_declares():
    items = [Task(id="1", title="", line=1), Task(id="2", title="", line=2, depends=["1"])]
    assert partition(
        items, [Footprint(id=1, files=["a"]), Footprint(id=2, files=["b"])], 4
    ).straight


def test_tracks_run_side_by_side_under_one_contract(project):
    script = """
        import time
        if role == "implementer" and task != "3":
            write(OUTSIDE / f"began-{task}", os.getcwd())
            while not (OUTSIDE / f"began-{3 - int(task)}").exists():
                time.sleep(0.05)
    """
    result = start(project, script, mode="tracks", items=3, settings=["limits.agent_seconds=300"])
    assert (result.code, statuses(result)) == (0, ["merged"] * 3)
    assert len({path.read_text() for path in project.base.glob("began-*")}) == 2
    assert project.git("log", "--first-parent", "--format=%s", f"main..{BRANCH}").splitlines() == [
        "Merge track B",
        "Merge track A",
        "Add the tracks and their conventions contract",
    ]
    chains = {"TRACK-A/PHASE-1.md", "TRACK-A/PHASE-2.md", "TRACK-B/PHASE-1.md"}
    assert chains <= files_on(project)
    assert chains & files_on(project, f"{BRANCH}-track-b") == {"TRACK-B/PHASE-1.md"}
    assert project.show(BRANCH, "ROADMAP.md").count("[x]") == 3
    assert "metres" in project.show(BRANCH, "TRACKS.md")
    assert all("Lengths are in metres." in call["brief"] for call in project.calls()[1:])
    assert roles(project)[-4:] == ["integrator"] * 4
    assert project.haltwright("verify", result.json["certificate"], "--yes").code == 0


def test_a_straight_line_says_so_and_runs_as_autonomous(project):
    script = 'role == "partitioner" and reply(items=[{"id": n, "files": ["src"]} for n in (1, 2)])'
    result = start(project, script, mode="tracks", items=2)
    assert result.code == 0 and "straight line" in result.json["reason"]
    assert project.subjects(BRANCH) == ["Phase 1: Greet people", "Phase 2: Count words"]
    assert len(project.calls("architect")) == 2


def test_green_alone_and_red_together_is_caught_and_can_be_repaired(project):
    twice = "cat src/*.txt | sort | uniq -d | sed 's/^/src:1: defined twice: /'\n"
    script = 'role == "implementer" and write(f"src/{task}.txt", "same\\n")'
    result = start(project, script, mode="tracks", items=2, files={"faults.sh": twice})
    assert (result.code, statuses(result)) == (3, ["merged", "blocked"])
    assert "defined twice" in result.json["reason"]
    assert len(project.calls("integrator")) == 2
    assert "src/2.txt" in files_on(project, f"{BRANCH}-track-b") - files_on(project)

    team(project, 'role == "resolver" and write("src/2.txt", "other\\n")')
    assert answer(project, "--revise", "Rename the second").code == 0
    assert all(text in project.calls("resolver")[-1]["brief"] for text in ("metres", "Rename"))
    assert project.show(BRANCH, "src/2.txt") == "other"
    assert "TRACK-B/PHASE-1.md" in files_on(project)


CONFLICT = """
    if role == "partitioner":
        reply(items=[{"id": n, "files": [f"src/{n}.txt"]} for n in (1, 2, 3)])
    if role == "explorer" and task != "3":
        reply(files=["src"], acceptance=["ok"])
    if role == "implementer" and task != "3":
        write("src/old.txt", f"by {task}\\n")
"""


def test_a_resolver_settles_a_conflict(project):
    script = CONFLICT + '    role == "resolver" and write("src/old.txt", "by both\\n")'
    assert start(project, script, mode="tracks", items=2).code == 0
    assert project.show(BRANCH, "src/old.txt") == "by both"


def test_a_conflict_that_stays_blocks_one_track_until_a_person_merges_it(project):
    result = start(project, CONFLICT, mode="tracks", items=3, settings=["limits.attempts=1"])
    assert (result.code, statuses(result)) == (3, ["merged", "blocked", "merged"])
    assert f"{BRANCH}-track-b" in result.json["reason"]
    assert project.show(BRANCH, "src/old.txt") == "by 1"

    project.git("checkout", "--quiet", BRANCH)
    project.git("merge", "--no-edit", "-Xtheirs", f"{BRANCH}-track-b")
    project.git("checkout", "--quiet", "main")
    assert project.run().code == 0


def test_a_blocked_track_holds_up_no_other_and_a_person_has_the_last_word(project):
    script = """
        merging_a = role == "integrator" and "Merge track A" in brief
        if merging_a or (role, task) == ("architect", "1"):
            reply(verdict="escalate", summary="Feet or metres?")
    """
    result = start(project, script, mode="tracks", items=3)
    assert (result.code, statuses(result)) == (3, ["blocked", "merged", "open"])
    result = answer(project, "--approve")
    assert result.code == 3 and "integrator escalated" in result.json["reason"]
    calls = len(project.calls())
    assert (answer(project, "--approve").code, len(project.calls())) == (0, calls)


def test_a_killed_run_goes_on_and_pays_for_nothing_twice(project):
    script = """
        import time
        if (role, task, turn) == ("implementer", "3", 1):
            time.sleep(600)
    """
    create(project, items=3)
    process = project.spawn("run", "--mode", "tracks", "--agent", team(project, script))
    try:
        wait_for(lambda: len(project.calls("implementer")) == 3)
        wait_for(lambda: project.git("for-each-ref", f"refs/heads/{BRANCH}-track-b"))
    finally:
        process.kill()
        process.communicate()
    assert project.run().code == 0
    assert sorted(call["task"] for call in project.calls("implementer")) == ["1", "2", "3", "3"]
    assert len(project.calls("explorer")) == len(project.calls("architect")) == 3


def test_forgetting_a_campaign_drops_the_branches_of_its_merged_tracks(project):
    assert start(project, mode="tracks", items=2).code == 0
    kept = project.haltwright("clean", "--campaign", "--json").json["kept"]
    assert project.git("branch", "--format=%(refname:short)").split() == [kept, "main"]
    assert {"src/1.txt", "src/2.txt"} <= files_on(project, kept)
