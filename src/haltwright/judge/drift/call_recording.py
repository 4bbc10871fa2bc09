"""Runs the tests and sample commands under `inside/haltwright_tracer.py`, and reads its records."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from haltwright.checks.meter import Meter
from haltwright.source.definitions import Definition
from haltwright.system.tree import Tree
from haltwright.system.worktree import Worktree

_SAMPLE_SECONDS = 600
# Nobody reads this run's tracebacks, and with many failures they take minutes to render.
_PYTEST_OPTIONS = "--continue-on-collection-errors --tb=no"


@dataclass
class Recording:
    """How some functions were used, by their keys, and the interpreter that ran them."""

    tests: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    inputs: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # pickles
    lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    python: str = "python"
    sys_path: list[str] = field(default_factory=list)  # only the entries inside the project
    django_settings: str = ""

    def read(self, file: Path, project: Path, *, is_test: bool) -> None:
        for line in file.read_bytes().splitlines():
            with suppress(ValueError):  # a process may have been ended in the middle of a line
                match json.loads(line):
                    case ["input", key, pickled]:
                        self.inputs[key].append(pickled)
                    case ["test", key, test] if is_test:
                        self.tests[key].add(test)
                    case ["line", key, number] if is_test:
                        self.lines[key].add(number)
                    case ["python", program, sys_path, settings]:
                        self.python = program.replace(str(project), ".")
                        self.django_settings = settings
                        self.sys_path = [
                            str(entry.relative_to(project))
                            for entry in map(Path, sys_path.split(os.pathsep))
                            if entry.is_relative_to(project)
                        ]


def record_calls(
    meter: Meter,
    tree: Tree,
    functions: Mapping[str, Definition],
    *,
    lines: bool = False,
    samples: Iterable[str] = (),
) -> Recording:
    """Trace these functions in each test suite and sample command. Exit codes are ignored."""
    recording = Recording()

    def trace(command: str, timeout: float, *, is_test: bool) -> None:
        with meter.workspace.checkout(tree.commit, "checks") as worktree:
            plan = _write_plan(worktree, functions, lines)
            options = f"{os.environ.get('PYTEST_ADDOPTS', '')} {_PYTEST_OPTIONS}"
            env = {"HALTWRIGHT_TRACE": str(plan), "PYTEST_ADDOPTS": options}
            meter.workspace.shell(worktree, command, timeout=timeout, env=env)
            for file in sorted(plan.parent.glob("*.jsonl")):
                recording.read(file, worktree.project, is_test=is_test)

    for name in filter(meter.runs_tests, meter.names):
        meter.on_run("trace", name)
        with meter.turn:
            trace(meter.config.checks[name].run or "", meter.timeout(name), is_test=True)
    for sample in samples:
        trace(sample, _SAMPLE_SECONDS, is_test=False)
    return recording


def _write_plan(worktree: Worktree, functions: Mapping[str, Definition], lines: bool) -> Path:
    """Write the tracer's arguments to a file."""
    files = defaultdict(list)
    for key, function in functions.items():
        span = [key, function.short_name, function.first_line, function.end_line]
        files[str(worktree.project / function.path)].append(span)
    plan = worktree.scratch / "trace.json"
    plan.write_text(json.dumps({"folder": str(plan.parent), "files": files, "lines": lines}))
    return plan
