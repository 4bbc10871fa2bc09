"""The examples, with real pytest and real cargo. Their agent is scripted."""

from pathlib import Path

import pytest

from examples.task_lists.__main__ import HERE, agent
from tests.support.task_lists import statuses
from tests.support.toolchains import use_cargo


@pytest.mark.slow
@pytest.mark.parametrize("language", ["python", "rust"])
def test_the_example_shows_every_way_in_which_a_task_can_end(project, language):
    root = HERE / language
    paths = [path for path in root.rglob("*") if path.is_file()]
    project.create({str(path.relative_to(root)): path.read_bytes() for path in paths})
    if language == "rust":
        use_cargo(project)
    result = project.run("PLAN.md", "--agent", agent(language))
    found = statuses(result)
    assert {found.pop("T6"), found.pop("T7")} == {"merged", "reverted"}
    merged = dict.fromkeys(["T1", "T2", "T8", "T9"], "merged")
    assert found == merged | {"T3": "reverted", "T4": "skipped", "T5": "blocked"}
    assert (result.json["outcome"], result.json["after"]) == ("partial", {"tests": 0})
    assert "conflict in CHANGES.md" in result.err
    folder = Path(result.json["folder"])
    final = (folder / "final-tests.txt").read_text()
    assert "test_rounding passed" in final
    assert final == (folder / "baseline-tests.txt").read_text()
    assert project.haltwright("verify", result.json["certificate"], "--yes").code == 0
