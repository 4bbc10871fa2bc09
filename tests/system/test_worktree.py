"""A reused worktree loses nothing that was written in it, and passes nothing on."""

import os
import subprocess
import sys

import pytest

from haltwright.system.repository import Repository
from haltwright.system.worktree import Worktree

FILES = {"tool": "a", "pkg/a.txt": "a", "pkg/deep/b.txt": "b", ".gitignore": "*.log\nbuild/\n"}
EDITS = [
    "rm tool; mkdir tool; echo x > tool/main",
    "rm -r pkg; echo x > pkg",
    "rm pkg/deep/b.txt; echo x > pkg/deep/c.txt; echo x > pkg/deep/c.log",
    "mv pkg moved; ln -s moved pkg; chmod +x tool",
    "mkdir -p new/build empty; echo x > new/build/x; echo x > new/kept; echo x > 'a [*].txt'",
    "echo x > ':(top)x'; echo x > ./-f; echo x > ü.log",
    "echo '*.txt' > .gitignore; echo x > now.txt; echo x > now.log",
    "echo x >> tool; git add tool; git rm -q --cached pkg/a.txt; git stash -q",
    "for n in $(seq 120); do echo x > $n.txt; echo x > $n.log; done",
    "echo x > only.log",
]


def listing(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


@pytest.mark.parametrize("edit", EDITS)
def test_a_snapshot_is_what_git_would_add_and_a_reset_leaves_only_the_commit(project, edit):
    base = project.create(FILES).git("rev-parse", "HEAD")
    repository, clean = Repository.discover(project.path), listing(project.path)
    reused, fresh = (Worktree(repository, project.base / str(n), n) for n in (0, 1))
    env = project.env | {"EMAIL": "tests@localhost"}

    def edited():
        reused.reset(base)
        assert listing(reused.top) == clean
        subprocess.run(edit, shell=True, cwd=reused.top, env=env, check=True)
        return reused.snapshot(base)

    edited()
    candidate = edited()
    subprocess.run(edit, shell=True, cwd=project.path, env=env, check=True)
    assert project.git("diff", candidate, project.commit()) == ""
    reused.reset(candidate)
    fresh.reset(candidate)
    assert listing(reused.top) == listing(fresh.top)


@pytest.mark.parametrize("directory", ["", "pkg"])
def test_ignored_files_are_found_beside_those_that_a_snapshot_leaves_out(project, directory):
    base = project.create(FILES).git("rev-parse", "HEAD")
    repository = Repository.discover(project.path).for_directory(directory)
    worktree = Worktree(repository, project.base / "0", 0)
    for written in ([], ["a.log"], ["build/a.py"]):
        worktree.reset(base)
        for path in [".logs/brief.md", *written]:
            (worktree.project / path).parent.mkdir(exist_ok=True)
            (worktree.project / path).write_text("x")
        assert worktree.snapshot(base, [".logs"]) == base
        assert worktree.ignored() == written


def test_bytecode_outlives_a_reset_but_never_its_source(project):
    project.create({"pkg/a.py": "VALUE = 0", "steady.py": "", "old/b.py": ""})
    commits = [project.commit({"pkg/a.py": f"VALUE = {n}"}) for n in range(1, 10)]
    worktree = Worktree(Repository.discover(project.path), project.base / "0", 0)
    show = [sys.executable, "-S", "-c", "import old.b, pkg.a, steady; print(pkg.a.VALUE)"]
    for number, commit in enumerate(commits, 1):  # several edits of one size within a second
        worktree.reset(commit)
        assert int(subprocess.check_output(show, cwd=worktree.top, env=project.env)) == number
    for compiled in worktree.top.rglob("*.pyc"):
        os.utime(compiled, (0, 0))
    worktree.reset(project.commit({"old/b.py": None}))
    assert list(worktree.top.glob("__pycache__/steady.*.pyc"))
    assert not (worktree.top / "old").exists()  # it could be imported as a namespace package
