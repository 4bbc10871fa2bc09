"""`cargo test`, read from the text that stable Rust prints, and `cargo clippy`."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from haltwright.checks import shell
from haltwright.checks.formats.base import (
    Format,
    Invocation,
    NoMeasurement,
    line_with,
    of_cases,
    of_findings,
    refuse_pipe,
    summary,
    whole_output,
)
from haltwright.model.measurement import Case, Finding, Measurement, Outcome
from haltwright.system.process import Finished
from haltwright.system.tree import Tree

_CARGO_OPTIONS = "--color|--config|-Z"
_TARGET = re.compile(
    r"^ +(?:Running (?:unittests )?(?P<root>.+) \(.*/(?P<crate>\w+)-\w+\)"
    r"|Doc-tests (?P<docs>\w+))$",
    re.MULTILINE,
)
_TEST = re.compile(r"test (\S+|\S+ - .*?\(line \d+\))(?: - [a-z ]+)? \.\.\. (ignored)?")
_TOTALS = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.MULTILINE)
_DOCTEST = re.compile(r"(?P<path>\S+) - (?P<item>.*?) ?\(line (?P<line>\d+)\)")
_OTHER_LINTS = (
    *("clippy::all", "clippy::pedantic", "clippy::nursery", "clippy::restriction"),
    *("unused", "nonstandard_style", "deprecated"),
)


class CargoTest(Format):
    name = "cargo-test"
    program = shell.subcommand_pattern("cargo", "test|t", _CARGO_OPTIONS)
    runs_tests = True
    version_command = "cargo --version"

    def prepare(self, invocation: Invocation) -> None:
        refuse_pipe(invocation.command)
        command = shell.edit_arguments(invocation.command, self.program, _listing_tests)
        # Cargo names each target on one stream and the target lists its tests on the other.
        invocation.command = f"exec 2>&1\n{command}"
        invocation.env |= {"RUST_TEST_NOCAPTURE": "0", "CARGO_TERM_QUIET": "false"}
        invocation.env |= {"CARGO_TERM_VERBOSE": "false"}

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        output = whole_output(finished)
        targets = list(_TARGET.finditer(output))
        if finished.code and (not targets or "\nerror: could not compile" in output):
            error = re.search(r"^error.*(\n +--> .*)?", output, re.MULTILINE)
            raise NoMeasurement(
                f"could not build: {summary(invocation, error[0] if error else '')}"
            )
        ends = [*(target.start() for target in targets[1:]), len(output)]
        cases = [
            case
            for target, end in zip(targets, ends, strict=False)
            for case in _cases(target, output[target.end() : end], invocation)
        ]
        return of_cases(sorted(cases, key=lambda case: case.id), finished)


def _listing_tests(arguments: list[str]) -> list[str]:
    """Arguments under which cargo runs every target, and prints the usual line for each test."""
    switches = (
        *("-q", "--quiet", "-v", "-vv", "--verbose", "--no-fail-fast"),
        *("--nocapture", "--no-capture", "--show-output"),
    )
    kept = shell.without(arguments, switches, options=("--color", "--format"))
    return shell.with_flags(kept, "--no-fail-fast")


def _cases(target: re.Match[str], output: str, invocation: Invocation) -> Iterator[Case]:
    """Results come from the closing lists, since a test's child can print into any other line."""
    if not re.search(r"^running \d+ tests?$", output, re.MULTILINE):
        return  # it has its own harness, and only an exit code
    totals = _TOTALS.findall(output)
    listed = re.sub(r"(?ms)^failures:\n\n.*?^test result", "", output)
    tests = _TEST.findall(listed)
    if len(tests) != sum(int(number) for total in totals for number in total) or not totals:
        raise NoMeasurement(
            f"ended before the tests of {target['root'] or 'the docs'} had finished"
        )
    lists = re.findall(r"^failures:\n((?:    .+\n)+)\ntest result", output, re.MULTILINE)
    failed = {line.strip() for names in lists for line in names.splitlines()}
    for name, ignored in tests:
        outcome: Outcome = "failed" if name in failed else "skipped" if ignored else "passed"
        said = name in failed and re.search(
            rf"(?ms)^---- {re.escape(name)} stdout ----$(.*?)^(stack b|note: run|----|failures:)",
            output,
        )
        message = re.sub(r"thread '.*?'( \(\d+\))? ", "", said[1]) if said else ""
        yield _case(target, name, outcome, invocation.tree).replace(
            message=summary(invocation, message)
        )


def _case(target: re.Match[str], name: str, outcome: Outcome, tree: Tree) -> Case:
    if doc := _DOCTEST.fullmatch(name):
        # The line stays out of the id, or every edit above a doctest would lose it.
        name = f"{doc['path']}::{doc['item'] or 'crate'} (doctest)"
        return Case(id=name, outcome=outcome, path=doc["path"], line=int(doc["line"]))
    *modules, function = name.split("::")
    pattern = rf"\bfn\s+{re.escape(function)}\b"
    roots = _roots(tree, target["root"] or "", target["crate"] or "")
    files = [_module_file(tree, root, modules) for root in roots]
    path = next((path for path in files if re.search(pattern, tree.text(path))), files[0])
    return Case(
        id=f"{path}::{name}", outcome=outcome, path=path, line=line_with(tree.text(path), pattern)
    )


def _roots(tree: Tree, root: str, crate: str) -> list[str]:
    """The files that a target may start from, the likeliest first. Cargo omits the package."""
    named = re.compile(rf"""(?m)^name\s*=\s*["']{crate.replace("_", "[_-]")}["']""")
    manifests = [path for path in tree.files if path.endswith("Cargo.toml")]
    manifests.sort(key=lambda path: not named.search(tree.text(path)))
    paths = (posixpath.join(posixpath.dirname(manifest), root) for manifest in manifests)
    return [path for path in paths if path in tree.files] or [root]


def _module_file(tree: Tree, root: str, modules: list[str]) -> str:
    for depth in range(len(modules), 0, -1):
        stem = posixpath.join(posixpath.dirname(root), *modules[:depth])
        for path in (f"{stem}.rs", f"{stem}/mod.rs"):
            if path in tree.files:
                return path
    return root


class Clippy(Format):
    name = "clippy"
    program = shell.subcommand_pattern("cargo", "clippy", _CARGO_OPTIONS)
    version_command = "cargo-clippy --version"

    def prepare(self, invocation: Invocation) -> None:
        refuse_pipe(invocation.command)
        invocation.command = shell.edit_arguments(invocation.command, self.program, _reporting)

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        lines = whole_output(finished).split("\n")
        records = [json.loads(line) for line in lines if line.startswith('{"reason"')]
        messages = [each["message"] for each in records if each["reason"] == "compiler-message"]
        if finished.code or not any(each.get("success") for each in records):
            error = next((each["rendered"] for each in messages if each["level"] == "error"), "")
            raise NoMeasurement(f"could not check all the code. {summary(invocation, error)}")
        # A file that belongs to several targets is reported once for each.
        distinct = {each["rendered"]: each for each in messages if each["code"] and each["spans"]}
        return of_findings(
            (_finding(distinct[key], invocation) for key in sorted(distinct)), finished
        )

    def fix_only(self, command: str, rule: str) -> str | None:
        if not self.recognises(command):
            return None
        levels = [*(f"-A {group}" for group in _OTHER_LINTS), f"-W {shlex.quote(rule)}"]
        return shell.edit_arguments(
            command, self.program, lambda arguments: _capped(arguments) + levels
        )


def _reporting(arguments: list[str]) -> list[str]:
    switches = ("--fix", "--allow-dirty", "--allow-staged", "--allow-no-vcs")
    kept = shell.without(arguments, switches, options=("--message-format",))
    return _capped(shell.with_flags(kept, "--message-format=json"))


def _capped(arguments: list[str]) -> list[str]:
    """A denied lint would stop the build, and hide the findings of each crate that follows."""
    separator = [] if "--" in arguments else ["--"]
    return [*shell.without(arguments, options=("--cap-lints",)), *separator, "--cap-lints=warn"]


def _finding(message: dict[str, Any], invocation: Invocation) -> Finding:
    span = next((each for each in message["spans"] if each["is_primary"]), message["spans"][0])
    advice = [each for child in message["children"] for each in child["spans"]]
    return Finding(
        rule=message["code"]["code"],
        path=invocation.path(span["file_name"]),
        line=span["line_start"],
        message=message["message"],
        fixable=any(each["suggestion_applicability"] == "MachineApplicable" for each in advice),
    )
