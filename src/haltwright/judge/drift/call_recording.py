"""Runs the tests and the sample commands once more, to see how they use some functions."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from haltwright.checks.meter import Meter
from haltwright.judge.drift.runs import PURPOSE
from haltwright.source.definitions import Definition
from haltwright.system.tree import Tree
from haltwright.system.worktree import Worktree

_SAMPLE_SECONDS = 600
# Nobody reads this run's tracebacks, and on a very red base they take minutes to render.
_PYTEST_OPTIONS = "--continue-on-collection-errors --tb=no"


@dataclass
class Sightings:
    """Each table is by a function's key."""

    tests: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    inputs: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # pickles
    lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    python: str = "python"
    path: list[str] = field(default_factory=list)  # the project's own part of `sys.path`
    settings: str = ""  # Django's

    def read(self, file: Path, project: Path, *, is_test: bool) -> None:
        for line in file.read_bytes().splitlines():
            with suppress(ValueError):  # a process may have been ended in the middle of a line
                match json.loads(line):
                    case ["input", key, text]:
                        self.inputs[key].append(text)
                    case ["test", key, test] if is_test:
                        self.tests[key].add(test)
                    case ["line", key, number] if is_test:
                        self.lines[key].add(number)
                    case ["python", program, path, self.settings]:
                        self.python = program.replace(str(project), ".")
                        inside = [
                            p for p in map(Path, path.split(":")) if p.is_relative_to(project)
                        ]
                        self.path = [str(entry.relative_to(project)) for entry in inside]


def watched(
    meter: Meter,
    tree: Tree,
    functions: Mapping[str, Definition],
    *,
    lines: bool = False,
    samples: Iterable[str] = (),
) -> Sightings:
    """How these runs end does not matter: they measure nothing."""
    seen = Sightings()
    suites = [
        (name, meter.config.checks[name].run) for name in meter.names if meter.runs_tests(name)
    ]
    for name, command in [*suites, *(("", sample) for sample in samples)]:
        with (
            meter.turn if name else nullcontext(),
            meter.workspace.checkout(tree.commit, PURPOSE) as worktree,
        ):
            plan = _plan(worktree, functions, lines)
            timeout = meter.timeout(name) if name else _SAMPLE_SECONDS
            options = f"{os.environ.get('PYTEST_ADDOPTS', '')} {_PYTEST_OPTIONS}"
            env = {"HALTWRIGHT_WATCH": str(plan), "PYTEST_ADDOPTS": options}
            meter.workspace.shell(worktree, command or "", timeout=timeout, env=env)
            for file in sorted(plan.parent.glob("*.jsonl")):
                seen.read(file, worktree.project, is_test=bool(name))
    return seen


def _plan(worktree: Worktree, functions: Mapping[str, Definition], lines: bool) -> Path:
    files = defaultdict(list)
    for key, it in functions.items():
        first = min([it.line, *(each.range().start.line + 1 for each in it.decorators)])
        files[str(worktree.project / it.path)].append([key, it.short_name, first, it.end_line])
    plan = worktree.scratch / "watch.json"
    plan.write_text(json.dumps({"folder": str(plan.parent), "files": files, "lines": lines}))
    return plan
