"""What a person commits is kept, and what they drop stays dropped."""

import pytest

from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import Locations
from haltwright.model.events.calls import OutsideChanged
from haltwright.system.repository import Repository
from tests.support.project import wait_for
from tests.support.samples import DO_ONE, TODOS

BRANCH = "refactor/campaign"
ONE = TODOS | {"notes.txt": "TODO\n"}
SOLVER = f"if role == 'solver': {DO_ONE}"


def commit_on_the_branch(project):
    project.git("switch", "--quiet", BRANCH)
    commit = project.commit({"mine.txt": "mine"})
    project.git("switch", "--quiet", "main")
    return commit


def branches_with(project, commit):
    return project.git("branch", "--format=%(refname:short)", "--contains", commit).split()


@pytest.mark.parametrize("done", [2, 1], ids=["certifying", "solving"])
def test_a_commit_made_during_a_run_survives_it_a_resume_an_update_and_clean(project, done):
    project.create(TODOS | {"notes.txt": "TODO\nTODO\n"})
    waiting, go = project.base / "waiting", project.base / "go"
    agent = project.agent(f"""
        import time
        is_due = Path("notes.txt").read_text().count("done") == {done}
        if is_due and not os.system("git diff --quiet {BRANCH}"):
            (OUTSIDE / "waiting").touch()
            for _ in range(1200):
                if not (OUTSIDE / "go").exists():
                    time.sleep(0.05)
        {SOLVER}
    """)
    run = project.spawn("run", "--agent", agent)
    wait_for(waiting.exists, 60)
    mine = commit_on_the_branch(project)
    go.touch()
    _, said = run.communicate(timeout=60)
    assert (run.returncode, project.git("rev-parse", BRANCH)) == (2, mine)
    assert "run again to take them in" in said

    assert project.run().json["outcome"] == "converged"
    project.commit({"later.txt": "later"})
    assert project.haltwright("update").code == 0
    assert branches_with(project, mine) == [BRANCH]
    project.git("switch", "--quiet", "--detach", BRANCH)
    kept = project.haltwright("clean", "--campaign", "--json").json["kept"]
    project.git("switch", "--quiet", "main")
    assert branches_with(project, mine) == [kept]


def test_clean_keeps_a_commit_that_an_earlier_release_took_off_the_branch(project):
    project.create(ONE).run("--agent", project.agent(SOLVER))
    project.git("merge", "--quiet", BRANCH)
    mine = commit_on_the_branch(project)
    project.git("branch", "--force", BRANCH, "main")
    message = f"It is put back, and what it pointed at is kept as {mine[:12]}."
    event = OutsideChanged(role="solver", place="refs", names=(BRANCH,), message=message)
    Ledger(Locations(Repository.discover(project.path), "campaign")).append(event, keep_local=mine)
    kept = project.haltwright("clean", "--campaign", "--json").json["kept"]
    assert branches_with(project, mine) == [kept]


def test_update_does_not_bring_back_a_commit_that_was_dropped_from_the_base(project):
    oops = project.create(ONE).commit({"private.txt": "customers"}, "Oops")
    head = project.run("--agent", project.agent(SOLVER)).json["head"]

    def refused():
        result = project.haltwright("update")
        is_unchanged = project.git("rev-parse", BRANCH) == head
        return result.code == 2 and f"{oops[:7]} (Oops)" in result.err and is_unchanged

    project.git("branch", "backup")
    project.git("reset", "--quiet", "--hard", "HEAD~")
    assert refused()
    project.commit({"later.txt": "later"})
    assert refused()
    project.git("cherry-pick", oops)  # the same change under another id, as after a rebase
    result = project.haltwright("update")
    assert (result.code, "warning: main no longer holds" in result.err) == (0, True)


def test_update_goes_onto_another_branch_while_the_first_still_holds_the_base(project):
    project.create(ONE).git("switch", "--quiet", "--create", "feature")
    project.commit({"feature.txt": "feature"})
    project.run("--agent", project.agent(SOLVER))
    project.git("switch", "--quiet", "main")
    project.commit({"later.txt": "later"})
    result = project.haltwright("update", "--onto", "main")
    assert (result.code, "no longer holds" in result.err) == (0, False)
