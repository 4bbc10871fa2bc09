"""A short seeded run of the stateful test. `docs/contributing.md` describes the long one."""

import subprocess
import sys

import pytest

from tests.campaign.faults.schedules.world import PROTOCOLS


@pytest.mark.slow
def test_one_random_schedule_of_each_protocol_breaks_no_promise(pytestconfig):
    # In a process of its own, since it forks for each command.
    command = [sys.executable, "-m", "tests.campaign.faults.schedules", f"--count={len(PROTOCOLS)}"]
    result = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    for protocol in PROTOCOLS:
        assert f"protocol: {protocol}\n" in result.stdout
