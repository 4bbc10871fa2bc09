"""Time and memory at one size and at ten times that, for files, tests, tasks and steps."""

import os
import sys
import time
from collections.abc import Callable

from benchmarks.timing import scratch_project
from tests.support.campaigns import CAMPAIGNS
from tests.support.project import Project

Prepare = Callable[[Project, int], list[str]]  # makes a project of a size, and gives the command


def files(project: Project, size: int) -> list[str]:
    modules = {f"app/p{n // 100}/m{n}.py": f"import app\nVALUE = {n}\n" for n in range(size)}
    project.create(CAMPAIGNS["loop"] | {"app/__init__.py": "", **modules})
    return ["run"]


def tests(project: Project, size: int) -> list[str]:
    cases = "".join(f"def test_{n}():\n    assert f({n}) == {n}\n" for n in range(50))
    suite = {f"test_{n}.py": f"from app import f\n{cases}" for n in range(size // 50)}
    project.create({"app.py": "def f(n):\n    return n\n", **suite})
    project.write({"app.py": "def f(n):\n    return n + 0\n"})
    return ["check"]


def tasks(project: Project, size: int) -> list[str]:
    item = "- [ ] {0}. Write item {0}\n  Files: item-{0}.txt\n  Parallel-safe: yes\n"
    project.create(CAMPAIGNS["tasks"] | {"PLAN.md": "".join(map(item.format, range(1, size + 1)))})
    return ["run"]


def steps(project: Project, size: int) -> list[str]:
    project.create(CAMPAIGNS["loop"] | {"notes.txt": "".join(f"TODO {n}\n" for n in range(size))})
    return ["run", f"--set=limits.iterations={size}"]


def measure(prepare: Prepare, size: int) -> tuple[float, float]:
    """Seconds, and the megabytes of the largest process."""
    with scratch_project() as project:
        command = prepare(project, size)
        began, process = time.perf_counter(), project.spawn(*command)
        said = process.stderr.read() + process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, said
        return time.perf_counter() - began, usage.ru_maxrss / 1024


if __name__ == "__main__":
    for each, small in ((files, 2000), (tests, 1000), (tasks, 20), (steps, 30)):
        if sys.argv[1:] and each.__name__ not in sys.argv:
            continue
        (t1, m1), (t10, m10) = measure(each, small), measure(each, 10 * small)
        print(
            f"{small} and {10 * small} {each.__name__}: {t1:.1f} and {t10:.1f} s ({t10 / t1:.1f} "
            f"times), {m1:.0f} and {m10:.0f} MB",
            flush=True,
        )
