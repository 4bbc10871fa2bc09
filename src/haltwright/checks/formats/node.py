"""Node's test runners, tsc and eslint, called directly or from any depth of package scripts."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

from haltwright.checks.environment import INSIDE
from haltwright.checks.formats import tap
from haltwright.checks.formats.base import Invocation, NoMeasurement, of_cases, of_findings
from haltwright.checks.formats.node_reports import ANALYSERS, RUNNERS, ToolRun
from haltwright.checks.formats.python_tests import Unknown
from haltwright.checks.node_project import NodeProject, tools_in
from haltwright.model.measurement import Finding, Measurement
from haltwright.system.process import Finished

_MANAGER = r"(npm|pnpm|yarn|turbo|lerna|nx)"
_PRELOAD = shlex.quote(
    f" --require {json.dumps(f'{INSIDE}/haltwright_node.cjs', ensure_ascii=False)}"
)


class _Node(Unknown):
    """With none of its tools among the scripts, it is any other command."""

    tools: ClassVar[Collection[str]]
    version_command = "node --version"

    def prepare(self, invocation: Invocation) -> None:
        super().prepare(invocation)
        _records(invocation).mkdir()
        invocation.command = _preloaded(invocation.command)
        invocation.env["HALTWRIGHT_NODE_RECORDS"] = str(_records(invocation))
        invocation.env["HALTWRIGHT_NODE_TOOLS"] = " ".join(self.tools)

    def runs(self, invocation: Invocation, finished: Finished) -> list[ToolRun]:
        """The tools' runs. They all seem to succeed, so a failure is that of some other step."""
        try:
            runs = [
                ToolRun(invocation, folder, **json.loads((folder / "record").read_bytes()))
                for folder in _records(invocation).iterdir()
            ]
        except (OSError, ValueError):
            raise NoMeasurement("ended while one of its tools was still running") from None
        named = Counter(tool for tool in _tools_named(invocation) if tool in self.tools)
        missing = named - Counter(run.tool for run in runs)
        if finished.code and (missing or (runs and not named)) and not tap.is_tap(finished.stdout):
            raise NoMeasurement(
                f"failed before {' and '.join(missing) or 'its tools'} had run everywhere. "
                "A step that may fail, such as a linter, belongs in a check of its own"
            )
        return sorted(runs, key=lambda run: (run.cwd, run.tool))


class NodeTests(_Node):
    name = "node-tests"
    program = (
        r"jest(\.js)?|vitest(\.mjs)?|tape|(node|tsx)\s([^;&|]*\s)?--test"
        rf"|{_MANAGER}\s(?!exec\s)([^;&|]*[\s:])?(t|tests?(?!:(typ|lint|ts))([:-]\S+)?|unit)"
    )
    runs_tests = True
    tools = RUNNERS

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        runs = self.runs(invocation, finished)
        if not runs:
            is_tap = tap.is_tap(finished.stdout) and not invocation.check.report
            return (
                tap.Tap().read(invocation, finished)
                if is_tap
                else super().read(invocation, finished)
            )
        cases = []
        for run in runs:
            found = list(RUNNERS[run.tool](run))
            if run.code and not found:
                raise run.cut_short("ran no tests")
            cases += found
        return _with_details(of_cases(sorted(cases, key=lambda case: case.id), finished), runs)


class NodeAnalysis(_Node):
    name = "node-analysis"
    program = r"eslint(\.js)?|tsc"
    tools = ANALYSERS

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        runs = self.runs(invocation, finished)
        if not runs:
            return super().read(invocation, finished)
        findings = [finding for run in runs for finding in ANALYSERS[run.tool](run)]
        if finished.code:
            findings.append(Finding(rule="exit", message="another step of the command failed"))
        return _with_details(of_findings(findings, finished), runs)

    def fix_only(self, command: str, rule: str) -> str | None:
        if not re.search(rf"\beslint\b|\b{_MANAGER}\s.*lint", command):
            return None
        return f"export HALTWRIGHT_FIX_RULE={shlex.quote(rule)}\n{_preloaded(command)}"


class NodeScript(NodeAnalysis):
    """A package script whose name does not say what it is for. What it calls decides."""

    name = Unknown.name
    program = _MANAGER

    def prepare(self, invocation: Invocation) -> None:
        _reader_of(invocation).prepare(invocation)

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        return _reader_of(invocation).read(invocation, finished)


def _reader_of(invocation: Invocation) -> _Node:
    return NodeTests() if RUNNERS.keys() & _tools_named(invocation) else NodeAnalysis()


def _tools_named(invocation: Invocation) -> list[str]:
    scripts = NodeProject(invocation.tree).commands(invocation.check.run or "")
    return [tool for script in scripts for tool in tools_in(script)]


def _records(invocation: Invocation) -> Path:
    return invocation.worktree.scratch / "node"


def _preloaded(command: str) -> str:
    """A command that loads our hook, also where it sets NODE_OPTIONS itself."""
    kept = re.sub(r"(?<![\w$'\"{])NODE_OPTIONS=", 'NODE_OPTIONS="$NODE_OPTIONS "', command)
    return f'export NODE_OPTIONS="$NODE_OPTIONS"{_PRELOAD}\n{kept}'


def _with_details(measurement: Measurement, runs: list[ToolRun]) -> Measurement:
    return measurement.but(
        exit_code=measurement.exit_code or max(run.code for run in runs),
        shuffled=all(run.shuffled for run in runs),
        tools={run.tool: run.version for run in runs},
    )
