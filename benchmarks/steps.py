"""Our own time per kept step on Django, with an instant agent and check, against bare git."""

import os
import shlex
import statistics
import subprocess
import time

from benchmarks.timing import median_gap, recorded_at, scratch_project, timed
from examples.packages import checkout
from tests.support.project import HALTWRIGHT, Project

STEPS = 12
FILE = "django/utils/text.py"
EDIT = f"sed -i '0,/STEP_/s//done_/' {FILE}"
AGENT = f"""[ $HALTWRIGHT_ROLE = solver ] && {EDIT}; echo '{{"verdict": "approve"}}'"""
CONFIG = f"""
until = ["steps == 0"]
checks.steps = {{run = "grep -Hn STEP_ {FILE}", format = "lines"}}
"""
CHECKOUT = "git reset -q --hard $commit && git clean -ffdxq"
COMMIT = (
    "git add -A && commit=$(git commit-tree $(git write-tree) -p $commit -m step) && "
    "git update-ref refs/heads/bare $commit"
)


def bare(project: Project, script: str) -> float:
    """The median time of a script that makes one step in a reused worktree."""
    project.git("branch", "--force", "bare", "main")
    env = project.env | {"EMAIL": "benchmark@localhost"}
    seconds = []
    for _ in range(STEPS):
        env["commit"], began = project.git("rev-parse", "bare"), time.perf_counter()
        subprocess.run(script, shell=True, cwd=project.base / "agents", env=env, check=True)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def main(project: Project) -> None:
    project.git("config", "gc.auto", "0")
    steps = "".join(f"    STEP_{number} = 0\n" for number in range(STEPS))
    text = f"{(project.path / FILE).read_text()}\n\ndef _steps():\n{steps}"
    project.commit({FILE: text.encode(), "haltwright.toml": CONFIG})
    timed(project, HALTWRIGHT, "run", "--agent", f"sh -c {shlex.quote(AGENT)}")
    ours = median_gap(recorded_at(project, "landed"))
    print(f"a kept step: {ours:.2f} s")
    for name in ("agents", "checks"):
        project.git("worktree", "add", "--quiet", "--detach", f"../{name}")
    os.sync()
    one = f"{CHECKOUT} && {EDIT} && {COMMIT}"
    three = f"{one} && (cd ../checks && {CHECKOUT}) && {CHECKOUT}"
    for what, script in (("one checkout and a commit", one), ("with the other two", three)):
        seconds = bare(project, script)
        print(f"bare git, {what}: {seconds:.2f} s; ours is {ours / seconds:.1f} times that")


if __name__ == "__main__":
    with scratch_project() as scratch:
        checkout("django==5.2.7", scratch.path)
        main(scratch)
