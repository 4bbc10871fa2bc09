import pytest

import haltwright
from tests.support.samples import TODOS


def test_run_check_and_verify(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.base / "cache"))
    project.create(TODOS)
    lines = []
    settings = {"checks.todos.fix": "sed -i s/TODO/done/ notes.txt"}
    summary = haltwright.run(project.path, settings=settings, progress=lines.append)
    assert (summary.outcome, summary.after) == ("converged", {"todos": 0})
    assert any(line.startswith("kept") for line in lines)
    assert haltwright.verify(summary.certificate, project.path).holds
    assert haltwright.check(project.path, base=summary.head, head="main").verdict == "reject"
    with pytest.raises(haltwright.HaltwrightError, match="not a commit"):
        haltwright.check(project.path, base="nothing")
