"""Things that go wrong in mid-run: a clear message, bounded memory, and nothing lost."""

import shutil
import subprocess
import sys

import pytest

from tests.support.project import HALTWRIGHT
from tests.support.samples import DO_ONE, TODOS

pytestmark = pytest.mark.slow

BRANCH = "refactor/campaign"
MEASURED = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def exit_code_and_megabytes(project, *args):
    command = [sys.executable, "-c", MEASURED, HALTWRIGHT, *args]
    return map(int, subprocess.check_output(command, cwd=project.path, env=project.env).split())


@pytest.mark.parametrize(
    "accident",
    [
        'os.system("rm -rf " + os.getcwd())',
        'os.system("rm -rf $HOME/.cache/haltwright/*/*/0")',
        'os.system("git gc --quiet --prune=now; git worktree prune")',
        'sys.stdout.buffer.write(b"\\xff\\xfe\\x00{\\xc3")',
    ],
    ids=["its worktree deleted", "the checks' worktree deleted", "git gc", "invalid UTF-8"],
)
def test_an_accident_during_a_call(project, accident):
    project.create(TODOS)
    agent = project.agent(f"""
        if role == "solver":
            {DO_ONE}
        if turn == 2:
            {accident}
    """)
    assert project.run("--agent", agent).json["outcome"] == "converged"
    assert project.show(BRANCH, "notes.txt") == "done one\ndone two\ndone three"
    assert project.git("fsck", "--no-dangling") == ""
    assert project.worktrees() == []


def test_a_check_and_an_agent_that_print_a_gigabyte(project):
    flood = "yes 0123456789012345678901234567890123456789 | head -c 1000000000"
    project.create(TODOS | {"notes.txt": "TODO"})
    agent = project.agent(f'if role == "solver": os.system("{flood}"); {DO_ONE}')
    check = f"checks.loud.run=grep -q done notes.txt || ({flood})"
    code, megabytes = exit_code_and_megabytes(project, "run", "--agent", agent, "--set", check)
    assert code == 0
    assert megabytes < 600


def test_a_change_that_hangs_a_check_is_rejected(project):
    project.create({"check.txt": "0"})
    check = 'checks.c={run="sleep $(cat check.txt)", timeout=5}'
    assert "unmeasured" in project.check({"check.txt": "999"}, "--set", check).rules


def test_a_full_disk(project):
    """On a small file system of its own, in a namespace, which the agent fills."""
    project.create(TODOS)
    disk = project.base / "disk"
    disk.mkdir()
    agent = project.agent(f"""
        if role == "solver":
            {DO_ONE}
            if turn == 2:
                os.system("cat /dev/zero > {disk}/filler")
    """)
    script = f"""
        mount -t tmpfs -o size=8m tmpfs {disk} && cp -a . {disk}/project && cd {disk}/project
        {HALTWRIGHT} run --agent '{agent}'; echo first $?
        rm {disk}/filler
        {HALTWRIGHT} run; echo second $?
        git fsck --no-dangling; echo commits $(git rev-list --count main..{BRANCH})
    """
    command = [shutil.which("unshare"), "-rm", "sh", "-c", script]
    done = subprocess.run(
        command, cwd=project.path, env=project.env, capture_output=True, text=True
    )
    assert "No space left on device" in done.stderr
    assert [
        line for line in done.stdout.splitlines() if line.startswith(("first", "second", "comm"))
    ] == [
        "first 2",
        "second 0",
        "commits 3",
    ]
