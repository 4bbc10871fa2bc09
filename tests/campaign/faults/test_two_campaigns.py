"""Campaigns that run in one repository at the same time."""

import pytest

from tests.support.project import wait_for
from tests.support.samples import DO_ONE, TODOS


@pytest.mark.parametrize("caches", [("one", "one"), ("one", "another")])
def test_they_get_different_slots_and_take_turns_at_the_tests(project, caches):
    port, clash = project.base / "port", project.base / "clash"
    tests = f"mkdir {port} || touch {clash}; sleep 0.2; rmdir {port}"
    project.create(TODOS | {"notes.txt": "TODO\n", "tests.sh": tests})
    agent = project.agent(f"""
        import time
        if role == "solver":
            write(OUTSIDE / f"slot-{{os.environ['HALTWRIGHT_SLOT']}}", "")
            for _ in range(1200):
                if not (OUTSIDE / "go").exists():
                    time.sleep(0.05)
            {DO_ONE}
    """)
    runs = []
    for name, cache in zip("xy", caches, strict=True):
        project.env["XDG_CACHE_HOME"] = str(project.base / cache)
        check = "checks.tests.run=sh tests.sh"
        runs.append(project.spawn("run", "--name", name, "--agent", agent, "--set", check))
    try:
        wait_for(lambda: len(list(project.base.glob("slot-*"))) == 2, 50)
    finally:
        (project.base / "go").touch()
        for run in runs:
            run.communicate(timeout=120)
    assert [run.returncode for run in runs] == [0, 0]
    assert not clash.exists()
