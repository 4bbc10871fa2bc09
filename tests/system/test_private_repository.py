"""Git in a worktree reads the user's history, and changes nothing of theirs."""

import shutil
import subprocess
from pathlib import Path

import pytest

from haltwright.system.repository import Repository
from haltwright.system.worktree import Worktree
from tests.support.project import Project
from tests.support.samples import DO_ONE, TODOS

BRANCH = "refactor/campaign"
ONE = TODOS | {"notes.txt": "TODO\n"}
READS = """
    set -e
    git describe
    git log --format='%H %s' -p
    git for-each-ref --format='%(refname) %(objectname) %(symref)' refs/heads refs/tags refs/remotes
    git rev-parse --is-shallow-repository --show-object-format
    git config user.name
    git config remote.origin.url || true
    touch private.tmp && git status --porcelain
    git check-attr --all notes.txt
"""


def users_state(project):
    refs = project.git("for-each-ref", "refs/heads/main", "refs/heads/side", "refs/tags")
    hooks = sorted(path.name for path in project.path.glob(".git/hooks/*"))
    return refs, project.git("stash", "list"), project.git("config", "--local", "--list"), hooks


def test_an_agents_git_commands_reach_neither_the_user_nor_us_nor_the_next_call(project):
    project.create(ONE).git("branch", "side")
    project.git("tag", "v1")
    project.git("remote", "add", "origin", str(project.path))
    project.write({"notes.txt": "unfinished"})
    project.git("stash", "--quiet")
    project.env["EMAIL"] = "agent@localhost"
    before, ran = users_state(project), project.base / "ran"
    commands = f"""
        git stash pop; git stash clear
        git commit -qam smuggled && touch {project.base}/committed
        git branch -f side HEAD; git branch -f {BRANCH} HEAD; git branch -D main; git tag -d v1
        git push --force origin HEAD:side; git update-ref -d refs/haltwright/campaign/ledger
        git gc --quiet --prune=now
        echo '* filter=planted' > $(git rev-parse --git-path info/attributes)
        git config filter.planted.clean 'touch {ran}; cat'
        hook=$(git rev-parse --git-path hooks/post-checkout)
        echo 'touch {ran}' > $hook; chmod +x $hook
    """
    look = f"git checkout -q --detach; git describe --tags main > {project.base}/seen"
    agent = project.agent(f"""
        if role == "solver":
            {DO_ONE}; os.system({commands!r})
        else:
            os.system({look!r})
    """)
    result = project.run("--agent", agent)
    assert (result.code, "warning" in result.err) == (0, False)
    assert (project.base / "committed").exists()
    assert users_state(project) == before
    assert "smuggled" not in project.git("log", "--all", "--format=%s")
    assert project.show(BRANCH, "notes.txt") == "done"
    assert (project.base / "seen").read_text() == "v1\n"
    assert not ran.exists()


@pytest.mark.parametrize(
    ("init", "clone"),
    [
        ([], []),
        (["--object-format=sha256"], []),
        ([], ["--depth=2"]),
        ([], ["--filter=blob:none"]),
        ([], ["--reference=."]),
    ],
    ids=["plain", "SHA-256", "shallow", "partial", "itself borrowing"],
)
def test_git_answers_in_a_worktree_as_in_the_checkout(project, init, clone):
    project.path.mkdir()
    project.git("init", "--quiet", "--initial-branch=main", *init)
    project.git("config", "uploadpack.allowFilter", "true")
    project.commit({"notes.txt": "first"})
    project.commit({"notes.txt": "second"})
    project.git("tag", "--annotate", "--message=A release", "v1")
    head = project.commit({"notes.txt": "third"})
    project.git("clone", "--quiet", *clone, project.path.as_uri(), "../clone ü")
    user = Project(project.base, "clone ü")
    user.git("config", "user.name", 'A "quoted" \\ name; # ü')
    user.write({".git/info/exclude": "*.tmp", ".git/info/attributes": "*.txt text"})
    worktree = Worktree(Repository.discover(user.path), project.base / "0", 0)
    worktree.reset(head)
    ours, theirs = (
        subprocess.check_output(READS, shell=True, cwd=folder, env=project.env, text=True)
        for folder in (worktree.top, user.path)
    )
    assert ours == theirs
    assert ours.startswith("v1-1-g")


def test_linked_worktrees_of_an_earlier_release_are_removed_and_the_users_are_not(project):
    project.create(ONE)
    pool = project.base / "old-cache/haltwright-pool-dead"
    for folder in (pool / "0/tree/project", project.base / "mine"):
        project.git("worktree", "add", "--quiet", "--detach", str(folder))
    assert project.haltwright("clean", "--json").json["worktrees"] == 1
    [left] = project.worktrees()
    assert "mine" in left
    assert not pool.exists()


def test_a_reset_empties_the_folders_that_it_reuses_and_follows_no_link(project):
    repository = Repository.discover(project.create({"precious/a": "a"}).path)
    worktree, head = Worktree(repository, project.base / "home/0", 0), repository.require("HEAD")
    worktree.reset(head)
    private = worktree.private.git_dir
    fresh = sorted(private.rglob("*"))
    for folder in [private, *filter(Path.is_dir, fresh)]:
        (folder / "left").write_text("")
    for folder in (private / "objects", private / "refs/tags", worktree.scratch):
        shutil.rmtree(folder)
        folder.symlink_to(project.path / "precious")
    worktree.reset(head)
    assert sorted(private.rglob("*")) == fresh
    assert list(worktree.scratch.iterdir()) == []
    assert list((project.path / "precious").iterdir()) == [project.path / "precious/a"]
