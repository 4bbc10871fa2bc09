"""What must be true, found with git and `sh` alone. It imports nothing from Haltwright."""

import subprocess
import tempfile
from pathlib import Path

from tests.campaign.faults.schedules.world import TESTS


class Violation(Exception):
    """A promise was broken. `kind` is the same for every schedule that breaks it in that way."""

    def __init__(self, kind, detail=""):
        super().__init__(f"{kind}\n{detail}".strip())
        self.kind = kind


def require(condition, kind, detail=""):
    if not condition:
        raise Violation(kind, detail)


def _parts(project):
    return project.git("ls-files", "src/part?").splitlines()


def reasons_not_done(project, commit, suite, has_plan):
    """Checks the commit out and runs its checks. The world must be steady."""
    with tempfile.TemporaryDirectory(dir=project.base) as folder:
        checkout = Path(folder)
        archive = project.base / "head.tar"
        project.git("archive", f"--output={archive}", commit)
        subprocess.run(["tar", "-xf", archive], cwd=checkout, check=True)
        tests = subprocess.run(
            ["sh", "tests/run_tests.sh"], cwd=checkout, capture_output=True, text=True, timeout=60
        )
        reasons = []
        if tests.returncode:
            reasons.append("a test fails")
        if suite == "tap" and f"1..{len(TESTS)}" not in tests.stdout:
            reasons.append("a test is gone")
        if any("new" not in (checkout / path).read_text() for path in _parts(project)):
            reasons.append("a Verify command fails" if has_plan else "the criterion is not met")
        if has_plan and "[ ]" in (checkout / "PLAN.md").read_text():
            reasons.append("a task is not ticked")
        return reasons


def broken_branches(project):
    """The branches with a source file that the tests are certain to fail on."""
    branches = project.git("for-each-ref", "--format=%(refname)", "refs/heads").splitlines()
    search = ["git", "grep", "--files-with-matches", "wrong", *branches, "--", "src"]
    found = subprocess.run(search, cwd=project.path, env=project.env, capture_output=True)
    assert found.returncode in (0, 1), found.stderr
    return found.stdout.decode()


def lost_races(project, commit, log):
    """How often racy code was seen to fail with the sources of this commit."""
    if not log:
        return 0
    paths = ["src/core", "src/client", *_parts(project)]
    content = " ".join(project.show(commit, path) for path in paths)
    return log.count(content)


def belongings(project):
    """All of the person's that no command may change."""
    git = project.path / ".git"
    refs = project.git("for-each-ref", "refs/heads/main", "refs/tags", "refs/stash")
    stash = git / "logs/refs/stash"
    return {
        "refs": refs,
        "stash": stash.exists() and stash.read_text(),
        "checkout": project.git("status", "--porcelain=v2", "--branch", "--ignored"),
        "uncommitted text": (project.path / "draft").read_text(),
        "git config": (git / "config").read_text(),
    }


def is_on_a_branch(project, commit):
    return bool(project.git("for-each-ref", "--contains", commit, "refs/heads"))


def files_of(project, commit):
    return set(project.git("ls-tree", "-r", "--name-only", commit).splitlines())
