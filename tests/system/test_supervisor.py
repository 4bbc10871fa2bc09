"""Runs the supervisor's macOS code, which has no subreaper and no /proc, on Linux."""

import os
import subprocess
import sys

from haltwright.system import supervisor
from tests.support.project import is_alive, wait_for

AS_ON_MACOS = f"""
import runpy, sys
sys.platform = "darwin"
runpy.run_path({supervisor.__file__!r}, run_name="__main__")
"""
STUBBORN = """sh -c 'trap "" TERM; echo $$; exec sleep 600'"""


def test_a_commands_group_and_its_descendants_end_with_us():
    theirs, ours = os.pipe()
    script = f"{STUBBORN} & setsid {STUBBORN} & wait"
    command = [sys.executable, "-c", AS_ON_MACOS, str(theirs), "/bin/sh", "-c", script]
    with subprocess.Popen(command, pass_fds=[theirs], stdout=subprocess.PIPE) as process:
        pids = [int(process.stdout.readline()) for _ in range(2)]
        assert all(map(is_alive, pids))
        os.close(theirs)
        os.close(ours)
    wait_for(lambda: not any(map(is_alive, pids)), seconds=60)
