"""Node's test runners, tsc and eslint, called directly or from any depth of package scripts."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from haltwright.checks.environment import INSIDE
from haltwright.checks.formats import tap
from haltwright.checks.formats.base import (
    Invocation,
    NoMeasurement,
    line_with,
    of_cases,
    of_findings,
    summary,
)
from haltwright.checks.formats.python_tests import Unknown
from haltwright.checks.toolchains.node import NodeProject, tools_in
from haltwright.model.measurement import Case, Finding, Measurement, Outcome
from haltwright.model.text import printable
from haltwright.system.process import Finished
from haltwright.system.text import normalize_newlines, to_text

_JEST_FAILING = re.compile(r"\s*(?:test|f?it)(?:\.\w+)*\.failing\b")
_TSC_ERROR = re.compile(
    r"^(?:(?P<path>\S.*?)\((?P<line>\d+),\d+\): )?error TS(?P<code>\d+): (?P<message>.*)",
    re.MULTILINE,
)
# The codes that TypeScript's scanner and parser give. After one, it checks no types at all.
_TSC_SYNTAX = {
    *(1002, 1003, 1005, 1007, 1010, 1011, 1012, 1034, 1068, 1109, 1110, 1121, *range(1124, 1133)),
    *(*range(1134, 1141), 1144, 1145, 1146, 1160, 1161, *range(1177, 1182), 1185, 1198, 1199),
    *(1209, 1260, 1351, 1352, 1353, 1357, 1359, 1381, 1382, *range(1385, 1391), *range(1434, 1444)),
    *(1472, 1477, 1478, *range(1487, 1491), 2657, 2754, 2809, 2819, 6188, 6189, 17002),
    *(17006, 17007, 17008, 17014, 17015, 17021, 18009, 18026, 18029, 18030),
}


@dataclass(frozen=True)
class ToolRun:
    """What `inside/haltwright_node.cjs` recorded."""

    invocation: Invocation
    folder: Path
    tool: str
    version: str
    shuffled: bool
    cwd: str
    code: int

    @property
    def output(self) -> str:
        return printable(normalize_newlines(to_text((self.folder / "output").read_bytes())))

    @property
    def report(self) -> Any:
        try:
            return json.loads((self.folder / "report").read_bytes())
        except (OSError, ValueError):
            raise self.cut_short(f"ended (exit code {self.code}) before it had reported") from None

    def path(self, raw: str) -> str:
        return self.invocation.path(raw if raw.startswith("file:") else os.path.join(self.cwd, raw))

    def cut_short(self, how: str) -> NoMeasurement:
        where = "" if self.path(".") == "." else f" in {self.path('.')}"
        return NoMeasurement(f"was cut short: {self.tool}{where} {how}")

    def case(
        self, file: str, names: list[str], outcome: Outcome, message: str, line: int = 0
    ) -> Case:
        path = self.path(file)
        if names and not line:
            line = line_with(
                self.invocation.tree.text(path), rf"['\"`]{re.escape(names[-1])}['\"`]"
            )
        name = "::".join(filter(None, [path, " > ".join(names)]))
        return Case(
            id=self.invocation.portable(name),
            outcome=outcome,
            path=path,
            line=line,
            message=summary(self.invocation, message),
        )


def _ours(run: ToolRun) -> Iterator[Case]:
    return (run.case(**each) for each in run.report)


def _jest(run: ToolRun) -> Iterator[Case]:
    if run.report.get("wasInterrupted"):
        raise run.cut_short("was interrupted")
    for file in run.report["testResults"]:
        tests = file["assertionResults"]
        marked_failing = _lines_marked_failing(run, file["name"])
        if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
            yield run.case(file["name"], [], "uncollected", file["message"])
        for test in tests:
            ran = test["status"] in ("passed", "failed")
            outcome: Outcome = test["status"] if ran else "skipped"
            line = (test.get("location") or {}).get("line", 0)
            if outcome == "passed" and test.get("failing", line in marked_failing):
                outcome = "xfailed"
            yield run.case(
                file["name"],
                [*test["ancestorTitles"], test["title"]],
                outcome,
                "".join(test["failureMessages"][:1]).partition("\n    at ")[0],
                line,
            )


def _lines_marked_failing(run: ToolRun, file: str) -> set[int]:
    """Where `test.failing` is called. Before version 30, jest reports these as ordinary passes."""
    lines = run.invocation.tree.text(run.path(file)).split("\n")
    return {number for number, line in enumerate(lines, 1) if _JEST_FAILING.match(line)}


def _tape(run: ToolRun) -> Iterator[Case]:
    package = "" if run.path(".") == "." else f"{run.path('.')}::"
    found = tap.cases(run.invocation.portable(run.output))
    return (case.replace(id=package + case.id) for case in found)


def _eslint(run: ToolRun) -> Iterator[Finding]:
    for file in run.report:
        for each in file["messages"]:
            yield Finding(
                rule="invalid-syntax" if each.get("fatal") else each.get("ruleId") or "eslint",
                path=run.path(file["filePath"]),
                line=each.get("line") or 0,
                message=run.invocation.portable(each["message"]),
                fixable="fix" in each and bool(each.get("ruleId")),
            )


def _tsc(run: ToolRun) -> Iterator[Finding]:
    errors = list(_TSC_ERROR.finditer(run.output))
    if (run.code and not errors) or run.code > 4:
        raise run.cut_short(f"exited with {run.code}")
    if "Skipping build of project" in run.output:
        raise run.cut_short("skipped a project whose dependency has errors")
    for error in errors:
        in_setup = not error["path"] or error["path"].endswith(".json")
        if in_setup or int(error["code"]) in _TSC_SYNTAX:
            raise run.cut_short(f"checked no types after {summary(run.invocation, error[0])}")
        yield Finding(
            rule=f"TS{error['code']}",
            path=run.path(error["path"]),
            line=int(error["line"]),
            message=run.invocation.portable(error["message"]),
        )


RUNNERS: dict[str, Callable[[ToolRun], Iterator[Case]]] = {
    "jest": _jest,
    "vitest": _ours,
    "node": _ours,
    "tape": _tape,
}
ANALYSERS: dict[str, Callable[[ToolRun], Iterator[Finding]]] = {"eslint": _eslint, "tsc": _tsc}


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
    return measurement.replace(
        exit_code=measurement.exit_code or max(run.code for run in runs),
        shuffled=all(run.shuffled for run in runs),
        tools={run.tool: run.version for run in runs},
    )
