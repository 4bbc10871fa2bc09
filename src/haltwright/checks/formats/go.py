"""`go test` and `go vet`, each through its `-json`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from haltwright.checks import shell
from haltwright.checks.formats.base import (
    Format,
    Invocation,
    NoMeasurement,
    from_cases,
    from_findings,
    whole_output,
)
from haltwright.model.measurement import Case, Finding, Measurement, Outcome
from haltwright.source.definitions import definitions
from haltwright.source.languages.go.manifests import module_folders
from haltwright.source.syntax import sources
from haltwright.system.process import Finished
from haltwright.system.tree import Tree

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_Event = dict[str, Any]


class GoTest(Format):
    name = "go-test"
    programs = (shell.Program("go", when=shell.subcommand("test", options=["-C"])),)
    harness_files = ("go.work", "main_test.go")
    compiles = (".go",)
    runs_tests = True
    version_command = "go version"

    def prepare(self, invocation: Invocation) -> None:
        # Without `-count`, Go would answer from its cache.
        flags = ["-json", "-count=1"]
        if invocation.seed is not None:
            flags.append(f"-shuffle={invocation.seed}")

        def test_arguments(arguments: list[str]) -> list[str]:
            switches = ("-json", "--json", "-failfast", "--failfast")
            kept = shell.without(arguments, switches, options=("-shuffle", "--shuffle"))
            return _with_flags(kept, *flags)

        self.report_on_stdout(invocation, test_arguments)

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        output = whole_output(finished)
        events = [json.loads(line) for line in output.split("\n") if line.startswith('{"')]
        if re.search(r"FAIL(\t|\\t)\S+ \[(build|setup) failed\]", output):
            errors = "".join(
                event["Output"] for event in events if event["Action"] == "build-output"
            )
            raise NoMeasurement(
                f"could not build: {invocation.short_message(errors or finished.stderr)}"
            )
        packages = defaultdict(list)
        for event in events:
            if "Package" in event:
                packages[event["Package"]].append(event)
        modules = module_folders(invocation.tree)
        cases = [
            case
            for package in sorted(packages)
            for case in _cases(_folder(package, modules), packages[package], invocation)
        ]
        return from_cases(cases, finished).replace(shuffled=invocation.seed is not None)

    def plain_output(self, log: str) -> str:
        printed = []
        for line in log.splitlines(keepends=True):
            try:
                printed.append(json.loads(line).get("Output", "") if line[0] == "{" else line)
            except ValueError:  # a long log is cut in the middle
                printed.append(line)
        return "".join(printed)


def _with_flags(arguments: list[str], *flags: str) -> list[str]:
    """Insert flags where Go takes them: before the packages, but after `-C`."""
    start = 1  # past the subcommand
    if "-C" in arguments[:2]:
        start += 2
    elif any(argument.startswith("-C=") for argument in arguments[:2]):
        start += 1
    return [*arguments[:start], *flags, *arguments[start:]]


def _cases(folder: str, events: list[_Event], invocation: Invocation) -> Iterator[Case]:
    printed: dict[str, list[str]] = defaultdict(list)
    outcomes: list[tuple[str, Outcome]] = []
    for event in events:
        if event["Action"] in _OUTCOMES:
            outcomes.append((event.get("Test", ""), _OUTCOMES[event["Action"]]))
        elif not event.get("Output", "=== ").lstrip().startswith(("=== ", "--- ")):
            printed[event.get("Test", "")].append(event["Output"])
    if not outcomes or outcomes[-1][0]:
        raise NoMeasurement(f"ended before the tests of {folder} had finished")
    places = _test_functions(invocation.tree, folder)
    for name, outcome in sorted(outcomes[:-1]):
        path, line = places.get(name.partition("/")[0], ("", 0))
        message = invocation.short_message("".join(printed[name])) if outcome == "failed" else ""
        yield Case(id=f"{folder}::{name}", outcome=outcome, path=path, line=line, message=message)
    # A panic or an exit ends the package's run before it can print its own verdict.
    if outcomes[-1][1] == "failed" and not {"FAIL\n", "PASS\n"} & set(printed[""]):
        lines = [line for output in printed.values() for line in output]
        cause = next((line for line in lines if line.startswith("panic")), "it exited")
        message = f"the package's tests stopped early: {invocation.short_message(cause)}"
        yield Case(id=folder, outcome="uncollected", path=folder, message=message)


def _folder(package: str, modules: dict[str, str]) -> str:
    parents = [module for module in modules if f"{package}/".startswith(f"{module}/")]
    if not parents:
        return package
    module = max(parents, key=len)
    return posixpath.normpath(posixpath.join(modules[module], f".{package.removeprefix(module)}"))


def _test_functions(tree: Tree, folder: str) -> dict[str, tuple[str, int]]:
    """The file and line of each function in a package's test files."""
    test_files = [path for path in tree.files if path.endswith("_test.go")]
    paths = [path for path in test_files if (posixpath.dirname(path) or ".") == folder]
    found = (test for path, file in sources(tree, paths) for test in definitions(path, file))
    return {test.name: (test.path, test.line) for test in found}


class GoVet(Format):
    name = "go-vet"
    programs = (shell.Program("go", when=shell.subcommand("vet", options=["-C"])),)
    compiles = (".go",)
    version_command = "go version"

    def prepare(self, invocation: Invocation) -> None:
        self.report_on_stdout(invocation, lambda arguments: _with_flags(arguments, "-json"))

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        # With `-json`, findings leave the exit code at 0. Their stream depends on the version.
        output = f"{whole_output(finished)}\n{finished.stderr}"
        if finished.code or "matched no packages" in output:
            raise NoMeasurement(
                f"could not check all the code: {invocation.short_message(finished.stderr)}"
            )
        reports = [json.loads(text) for text in re.findall(r"(?ms)^\{$.*?^\}$", output)]
        distinct = set()
        for package in (package for report in reports for package in report.values()):
            for rule, problems in package.items():
                if not isinstance(problems, list):
                    raise NoMeasurement(f"could not run its analyzer {rule}")
                distinct |= {(problem["posn"], rule, problem["message"]) for problem in problems}
        findings = [_finding(*problem, invocation) for problem in sorted(distinct)]
        return from_findings(findings, finished).replace(exit_code=1 if findings else 0)


def _finding(position: str, rule: str, message: str, invocation: Invocation) -> Finding:
    placed = re.fullmatch(r"(.*?):(\d+)(:\d+)?", position)
    path, line = (invocation.path(placed[1]), int(placed[2])) if placed else ("", 0)
    return Finding(rule=rule, path=path, line=line, message=invocation.portable(message))


FORMATS = (GoTest(), GoVet())
