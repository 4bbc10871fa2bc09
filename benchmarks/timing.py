"""What the benchmarks of speed share."""

import itertools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.agents.real_tools import events
from tests.support.project import Project


@contextmanager
def scratch_project() -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        yield Project(Path(folder))


def timed(project: Project, *command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, check=True)
    return time.perf_counter() - began


def compare(what: str, ours: Callable[[], float], bare: Callable[[], float], pairs: int) -> None:
    """Alternates the two, and prints the median ratio."""
    times = [(ours(), bare()) for _ in range(pairs)]
    ratio = statistics.median(a / b for a, b in times)
    seconds = statistics.median(a for a, _ in times)
    print(f"{what}: {seconds:.2f} s, {ratio:.2f} times", flush=True)


def recorded_at(project: Project, kind: str) -> list[float]:
    return [event["at"] for event in events(project, kind)]


def median_gap(moments: list[float]) -> float:
    return statistics.median(after - before for before, after in itertools.pairwise(moments))
