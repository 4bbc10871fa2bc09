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

from haltwright.checks import shell
from haltwright.checks.environment import INSIDE
from haltwright.checks.formats import tap
from haltwright.checks.formats.base import (
    Invocation,
    NoMeasurement,
    first_line_matching,
    from_cases,
    from_findings,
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
    """One run of one tool, as `inside/haltwright_node.cjs` recorded it."""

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
            raise self.error(f"ended (exit code {self.code}) before it had reported") from None

    def path(self, raw: str) -> str:
        return self.invocation.path(raw if raw.startswith("file:") else os.path.join(self.cwd, raw))

    def error(self, how: str) -> NoMeasurement:
        where = "" if self.path(".") == "." else f" in {self.path('.')}"
        return NoMeasurement(f"was cut short: {self.tool}{where} {how}")

    def case(
        self, file: str, names: list[str], outcome: Outcome, message: str, line: int = 0
    ) -> Case:
        path = self.path(file)
        if names and not line:
            line = first_line_matching(
                self.invocation.tree.text(path), rf"['\"`]{re.escape(names[-1])}['\"`]"
            )
        name = "::".join(part for part in (path, " > ".join(names)) if part)
        return Case(
            id=self.invocation.portable(name),
            outcome=outcome,
            path=path,
            line=line,
            message=self.invocation.short_message(message),
        )


def _own_reporter(run: ToolRun) -> Iterator[Case]:
    return (run.case(**test) for test in run.report)


def _jest(run: ToolRun) -> Iterator[Case]:
    if run.report.get("wasInterrupted"):
        raise run.error("was interrupted")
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
    found = tap.read_cases(run.invocation.portable(run.output))
    return (case.replace(id=package + case.id) for case in found)


def _eslint(run: ToolRun) -> Iterator[Finding]:
    for file in run.report:
        for problem in file["messages"]:
            yield Finding(
                rule="invalid-syntax"
                if problem.get("fatal")
                else problem.get("ruleId") or "eslint",
                path=run.path(file["filePath"]),
                line=problem.get("line") or 0,
                message=run.invocation.portable(problem["message"]),
                fixable="fix" in problem and bool(problem.get("ruleId")),
            )


def _tsc(run: ToolRun) -> Iterator[Finding]:
    errors = list(_TSC_ERROR.finditer(run.output))
    if (run.code and not errors) or run.code > 4:
        raise run.error(f"exited with {run.code}")
    if "Skipping build of project" in run.output:
        raise run.error("skipped a project whose dependency has errors")
    for error in errors:
        in_setup = not error["path"] or error["path"].endswith(".json")
        if in_setup or int(error["code"]) in _TSC_SYNTAX:
            raise run.error(f"checked no types after {run.invocation.short_message(error[0])}")
        yield Finding(
            rule=f"TS{error['code']}",
            path=run.path(error["path"]),
            line=int(error["line"]),
            message=run.invocation.portable(error["message"]),
        )


_RUNNERS: dict[str, Callable[[ToolRun], Iterator[Case]]] = {
    "jest": _jest,
    "vitest": _own_reporter,
    "node": _own_reporter,
    "tape": _tape,
}
_ANALYSERS: dict[str, Callable[[ToolRun], Iterator[Finding]]] = {"eslint": _eslint, "tsc": _tsc}


_MANAGERS = ("npm", "pnpm", "yarn", "turbo", "lerna", "nx")
_TEST_SCRIPT = re.compile(r"(.*:)?(t|tests?(?!:(typ|lint|ts))([:-]\S+)?|unit)")
_PRELOAD = shlex.quote(
    f" --require {json.dumps(f'{INSIDE}/haltwright_node.cjs', ensure_ascii=False)}"
)


class _NodeFormat(Unknown):
    """Reads the tools through a preloaded hook. If none of them runs, it acts as `Unknown`."""

    tools: ClassVar[Collection[str]]
    version_command = "node --version"

    def prepare(self, invocation: Invocation) -> None:
        super().prepare(invocation)
        _records_folder(invocation).mkdir()
        invocation.command = _preload_hook(invocation.command)
        invocation.env["HALTWRIGHT_NODE_RECORDS"] = str(_records_folder(invocation))
        invocation.env["HALTWRIGHT_NODE_TOOLS"] = " ".join(self.tools)

    def runs(self, invocation: Invocation, finished: Finished) -> list[ToolRun]:
        """The recorded runs. The hook makes each exit with 0, so any failure is another step's."""
        try:
            runs = [
                ToolRun(invocation, folder, **json.loads((folder / "record").read_bytes()))
                for folder in _records_folder(invocation).iterdir()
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


def _names_test_script(arguments: list[str]) -> bool:
    return arguments[:1] != ["exec"] and any(map(_TEST_SCRIPT.fullmatch, arguments))


class NodeTests(_NodeFormat):
    name = "node-tests"
    programs = (
        shell.Program("jest", "jest.js", "vitest", "vitest.mjs", "tape"),
        shell.Program("node", "tsx", when=lambda arguments: "--test" in arguments),
        shell.Program(*_MANAGERS, when=_names_test_script),
    )
    harness_files = (
        *("*.config.*", "*.setup.*", "*.workspace.*"),
        *("setupTests.*", ".mocharc*", ".babelrc*", "tsconfig*.json"),
    )
    runs_tests = True
    tools = _RUNNERS

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        runs = self.runs(invocation, finished)
        if not runs:
            if tap.is_tap(finished.stdout) and not invocation.check.report:
                return tap.Tap().read(invocation, finished)
            return super().read(invocation, finished)
        cases = []
        for run in runs:
            found = list(_RUNNERS[run.tool](run))
            if run.code and not found:
                raise run.error("ran no tests")
            cases += found
        return _with_details(from_cases(sorted(cases, key=lambda case: case.id), finished), runs)


class NodeAnalysis(_NodeFormat):
    name = "node-analysis"
    programs = (shell.Program("eslint", "eslint.js", "tsc"),)
    tools = _ANALYSERS

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        runs = self.runs(invocation, finished)
        if not runs:
            return super().read(invocation, finished)
        findings = [finding for run in runs for finding in _ANALYSERS[run.tool](run)]
        if finished.code:
            findings.append(Finding(rule="exit", message="another step of the command failed"))
        return _with_details(from_findings(findings, finished), runs)

    def fix_only(self, command: str, rule: str) -> str | None:
        lint_script = shell.Program(*_MANAGERS, when=lambda words: "lint" in " ".join(words))
        if not shell.calls(command, shell.Program("eslint*"), lint_script):
            return None
        return f"export HALTWRIGHT_FIX_RULE={shlex.quote(rule)}\n{_preload_hook(command)}"


class NodeScript(NodeAnalysis):
    """A package script of unknown purpose. The tools that it calls decide how it is read."""

    name = Unknown.name
    programs = (shell.Program(*_MANAGERS),)

    def prepare(self, invocation: Invocation) -> None:
        _reader_of(invocation).prepare(invocation)

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        return _reader_of(invocation).read(invocation, finished)


def _reader_of(invocation: Invocation) -> _NodeFormat:
    return NodeTests() if _RUNNERS.keys() & _tools_named(invocation) else NodeAnalysis()


def _tools_named(invocation: Invocation) -> list[str]:
    scripts = NodeProject(invocation.tree).commands(invocation.check.run or "")
    return [tool for script in scripts for tool in tools_in(script)]


def _records_folder(invocation: Invocation) -> Path:
    return invocation.worktree.scratch / "node"


def _preload_hook(command: str) -> str:
    """Make a command load the hook, even if it sets NODE_OPTIONS itself."""
    kept = shell.prefix_assignments(command, "NODE_OPTIONS", '"$NODE_OPTIONS "')
    return f'export NODE_OPTIONS="$NODE_OPTIONS"{_PRELOAD}\n{kept}'


def _with_details(measurement: Measurement, runs: list[ToolRun]) -> Measurement:
    return measurement.replace(
        exit_code=measurement.exit_code or max(run.code for run in runs),
        shuffled=all(run.shuffled for run in runs),
        tools={run.tool: run.version for run in runs},
    )


FORMATS = (NodeTests(), NodeAnalysis())
