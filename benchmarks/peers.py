"""The time between steps, beside other tools: one scripted `claude`, and sqlparse's real tests.

Each tool runs with an emptied environment in namespaces of its own, so it reaches no network and
leaves no process. A step is one call of the agent that edits.
"""

import json
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.timing import median_gap, recorded_at, scratch_project, timed
from examples.packages import checkout, shared_venv
from tests.support import tools
from tests.support.project import HALTWRIGHT, Project

STEPS = 12
FILE = "sqlparse/utils.py"
TESTS = "python -m pytest -q tests"
RESULT = {"type": "result", "subtype": "success", "result": '{"verdict": "approve"}'}
CLAUDE = """#!/bin/sh
case "$*" in *--version*) echo "2.1.0 (Claude Code)"; exit ;; esac
if [ "${{HALTWRIGHT_ROLE:-solver}}" = solver ] && grep -q STEP_ {file}; then
  sed -i '0,/STEP_/s//done_/' {file}
  [ -z "$COMMITS" ] || git commit -qam "A step"
  date +%s.%N >> {log}
fi
echo {result}
"""
LOOPBACK = (
    "import fcntl, socket, struct; "
    "fcntl.ioctl(s := socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"
)


def haltwright(project: Project) -> str:
    config = f"""
        until = ["steps == 0"]
        checks.steps = {{run = "grep -Hn STEP_ {FILE}", format = "lines"}}
        checks.tests.run = "{TESTS}"
    """
    project.commit({"haltwright.toml": config})
    return f"{HALTWRIGHT} run --agent claude"


def continuous_refactoring(project: Project) -> str:
    program = tools.pip("continuous", "continuous-refactoring==1.0.1") / "continuous-refactoring"
    return (
        f"{program} run --with claude --model sonnet --validation-command '{TESTS}' "
        f"--scope-instruction 'Rename the steps in {FILE}' --max-refactors {STEPS}"
    )


def ralphy_cli(project: Project) -> str:
    folder = tools.npm("ralphy", {"ralphy-cli": "4.7.2"}, "--ignore-scripts")
    project.commit({"PRD.md": "".join(f"- [ ] Rename step {n}\n" for n in range(STEPS))})
    return f"{shutil.which('node')} {folder}/node_modules/.bin/ralphy --prd PRD.md"


def bernstein(project: Project) -> str:
    python = tools.conda("python312", "python=3.12") / "python"
    folder = tools.pip("bernstein", "bernstein==3.23.0", python=python)
    signals = [{"type": "test_passes", "command": TESTS}]
    stages = [
        {
            "name": f"s{n}",
            "depends_on": [f"s{n - 1}"] * bool(n),
            "steps": [
                {"title": f"Rename step {n}", "files": [FILE], "completion_signals": signals}
            ],
        }
        for n in range(STEPS)
    ]
    project.commit({"plan.yaml": json.dumps({"name": "steps", "stages": stages})})
    project.git("switch", "--quiet", "--create", "work")
    project.env |= {"COMMITS": "1", "ANTHROPIC_API_KEY": "dummy"}
    # It goes on in the background.
    done = f"[ $(wc -l < ../steps.log) -ge {STEPS} ]"
    return (
        f"{folder}/bernstein run plan.yaml --cli claude --auto-approve; "
        f"for _ in $(seq 400); do {done} && break; sleep 1; done"
    )


def prepare(project: Project) -> Path:
    checkout("sqlparse==0.4.4", project.path)
    log = project.base / "steps.log"
    log.touch()
    steps = "".join(f"    STEP_{number} = 0\n" for number in range(STEPS))
    text = f"{(project.path / FILE).read_text()}\n\ndef _steps():\n{steps}"
    project.commit({FILE: text.encode(), ".gitignore": "__pycache__\n.pytest_cache\n"})
    project.git("config", "user.name", "Benchmark")
    project.git("config", "user.email", "benchmark@localhost")
    script = CLAUDE.format(file=FILE, log=log, result=shlex.quote(json.dumps(RESULT)))
    project.write({"../bin/claude": script})
    project.env["PATH"] = f"{project.base}/bin:{shared_venv()}/bin:/usr/bin:/bin"
    return log


def measure(project: Project, tool) -> None:
    log = prepare(project)
    suite = min(timed(project, *TESTS.split()) for _ in range(2))
    script = f"{sys.executable} -c {shlex.quote(LOOPBACK)} && {tool(project)}"
    apart = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    done = subprocess.run(
        [*apart, "sh", "-c", script],
        cwd=project.path,
        env=project.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    ended, moments = time.time(), [float(line) for line in log.read_text().split()]
    assert len(moments) == STEPS, f"{len(moments)} steps\n{done.stdout}{done.stderr}"
    name = tool.__name__.replace("_", "-")
    print(f"{name}: {median_gap(moments):.2f} s between steps; the bare suite takes {suite:.2f} s")
    if tool is haltwright:
        print(f"  and {ended - recorded_at(project, 'landed')[-1]:.1f} s to certify", flush=True)


if __name__ == "__main__":
    for each in (haltwright, continuous_refactoring, ralphy_cli, bernstein):
        if not sys.argv[1:] or each.__name__ in sys.argv:
            with scratch_project() as scratch:
                measure(scratch, each)
