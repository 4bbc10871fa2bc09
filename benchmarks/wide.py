"""`python -m benchmarks.wide [FILES...]`: replacing one call in many files, with default limits.

The repository is generated, with a test for each file. One site in twenty has one of two rarer
shapes, and at three more the obvious rewrite breaks a test. The agent is scripted.
"""

import itertools
import json
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import scratch_project
from tests.support.agents.real_tools import events
from tests.support.project import Project


class Row(NamedTuple):
    codemods: bool
    jobs: int | None = None


ROWS = {1: Row(False), 48: Row(False, jobs=8), 200: Row(True), 5000: Row(True)}
AGENT = f"{sys.executable} -S {Path(__file__).with_name('wide_agent.py')}"
CONFIG = """
until = ["old == 0"]
checks.tests.run = "python -m pytest"
checks.old = {language = "python", pattern = "legacy($$$ARGS)"}
"""
CORE = """
def modern(value, step):
    return value + step


def legacy(value):
    return modern(value or 0, 1)
"""
COUNTER = """
def pytest_runtest_call():
    with open({log!r}, "a") as log:
        log.write(".")
"""
FILES_PER_TEST_FILE = 10


def generate(size: int, log: Path) -> dict[str, str]:
    files = {"haltwright.toml": CONFIG, "app/__init__.py": "", "app/core.py": CORE}
    files["conftest.py"] = COUNTER.format(log=str(log))
    takes_none = {size * quarter // 4 + 1 for quarter in (1, 2, 3)}
    for number in range(size):
        name, is_none = f"m{number:04}", number in takes_none
        arguments = {17: "value=value", 37: "*[value]"}.get(number % 40, "value")
        files[f"app/{name}.py"] = (
            f"from app.core import legacy\n\n\ndef run(value{'=None' * is_none}):\n"
            f"    return legacy({'value' if is_none else arguments}) + {number}\n"
        )
        path = f"tests/test_{number // FILES_PER_TEST_FILE:03}.py"
        test = (
            f"def test_{name}():\n    assert {name}.run({'' if is_none else 0}) == {number + 1}\n"
        )
        files[path] = f"from app import {name}\n{files.get(path, '')}\n\n{test}"
    return files


def most_solvers_at_once(project: Project) -> int:
    changes = []
    for kind, change in (("call-started", 1), ("call-finished", -1)):
        calls = events(project, kind)
        changes += [(call["at"], change) for call in calls if call["role"] == "solver"]
    return max(itertools.accumulate(change for _, change in sorted(changes)), default=0)


def measure(size: int, row: Row) -> str:
    with scratch_project() as project:
        log = project.base / "tests-run"
        project.create(generate(size, log))
        arguments = ["--agent", AGENT + " --codemods" * row.codemods]
        arguments += [f"--set=limits.jobs={row.jobs}"] if row.jobs else []
        began = time.perf_counter()
        with project.spawn("run", "--json", *arguments) as process:
            for line in process.stderr:
                print(line, end="", file=sys.stderr)
            summary = json.loads(process.stdout.read())
            _, _, usage = os.wait4(process.pid, 0)
        cells = (
            f"{size}, {'with codemods' if row.codemods else 'edited by the agent'}",
            summary["outcome"],
            len(events(project, "call-started")),
            f"{log.stat().st_size / size:.1f}",
            most_solvers_at_once(project),
            f"{time.perf_counter() - began:.0f}",
            f"{usage.ru_utime + usage.ru_stime:.0f}",
            f"{usage.ru_maxrss / 1024:.0f}",
        )
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    print("| Files | Outcome | Calls | Suites of tests | Solvers at once | s | CPU s | Peak MB |")
    for files in map(int, sys.argv[1:] or ROWS):
        print(measure(files, ROWS.get(files, Row(codemods=True))), flush=True)
