"""The real Claude Code, freshly installed, in a network namespace with a scripted model."""

import json
import subprocess
import sys

import pytest

from tests.support.agents.real_tools import SERVER, Isolated
from tests.support.project import HALTWRIGHT


@pytest.mark.slow
def test_the_real_claude_code_lists_the_skills(tmp_path):
    project = Isolated(tmp_path, "claude")
    project.script()
    subprocess.run([HALTWRIGHT, "skill", "install"], env=project.env, check=True)
    server = ["unshare", "-rn", sys.executable, "-S", SERVER, tmp_path / "script.json"]
    claude = [project.bin / "claude", "-p", "--output-format", "stream-json", "--verbose"]
    output = subprocess.check_output(
        [*server, *claude, "--no-session-persistence", "--setting-sources", "user"],
        input=b"Hello",
        cwd=project.path,
        env=project.env | project.rig.table["env"],
        timeout=600,
    )
    started = next(e for e in map(json.loads, output.splitlines()) if e.get("subtype") == "init")
    assert {"haltwright-python", "haltwright-web"} <= set(started["skills"])
