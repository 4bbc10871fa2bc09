"""Kills a campaign at random instants until it gets to its end."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from tests.support.campaigns import CAMPAIGNS, WIDE_CAMPAIGNS
from tests.support.project import Project, wait_for

KILLED_CAMPAIGNS = CAMPAIGNS | WIDE_CAMPAIGNS


def outcome(project):
    """What must not depend on interruptions. Each call costs $1, so a repeat would show."""
    summary = project.run().json
    tree = project.git("rev-parse", f"{summary['head']}^{{tree}}")
    return summary["outcome"], tree, summary["usd"]


def undisturbed(folder, protocol):
    """The outcome, and the seconds that it took."""
    project, began = Project(folder).create(KILLED_CAMPAIGNS[protocol]), time.monotonic()
    return outcome(project), time.monotonic() - began


def disturbed(folder, protocol, instants, longest, most):
    """The outcome after up to `most` kills, and how many there were."""
    project, kills = Project(folder).create(KILLED_CAMPAIGNS[protocol]), 0
    while kills < most:
        process = project.spawn("run")
        try:
            process.communicate(timeout=instants.uniform(0, longest))
            break
        except subprocess.TimeoutExpired:
            instants.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
            process.communicate()
            kills += 1
    result = outcome(project)
    assert project.git("fsck", "--no-dangling") == ""
    assert project.worktrees() == []
    wait_for(lambda: not _working_in(folder))
    return result, kills


def _working_in(folder):
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # it ended while we looked
            if Path(os.readlink(f"/proc/{process}/cwd")).is_relative_to(folder):
                return True
    return False
