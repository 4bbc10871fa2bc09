"""`ruff check`."""

import json
import re
import shlex

from haltwright.checks import shell
from haltwright.checks.formats.base import (
    Format,
    Invocation,
    NoMeasurement,
    from_findings,
)
from haltwright.model.measurement import Finding, Measurement
from haltwright.system.process import Finished

_GLOBAL_OPTIONS = ("--config", "--color")
# Flags that would change the files or the form of the report, or hide a warning.
_UNWANTED_SWITCHES = (
    *("--fix", "--no-fix", "--fix-only", "--no-fix-only", "--diff", "--watch", "-w"),
    *("--statistics", "--silent", "-s", "--quiet", "-q", "--no-cache", "-n"),
)
_UNWANTED_OPTIONS = ("--output-format", "--output-file", "-o")
_FLAGS = ("--no-fix", "--no-fix-only", "--no-cache", "--output-format=json-lines")


class Ruff(Format):
    name = "ruff"
    programs = (shell.Program("ruff", when=shell.subcommand("check", options=_GLOBAL_OPTIONS)),)
    settings_files = (".ruff.toml", "ruff.toml", "pyproject.toml#tool/ruff")
    version_command = "ruff --version"

    def prepare(self, invocation: Invocation) -> None:
        self.report_on_stdout(invocation, _report_arguments)
        invocation.env["RUFF_OUTPUT_FORMAT"] = "json-lines"

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        if finished.code not in (0, 1):
            raise NoMeasurement(f"exited with {finished.code}")
        if "No Python files found" in finished.stderr or "Failed to lint" in finished.stderr:
            raise NoMeasurement("found nothing to lint at a path that it names")
        lines = "\n".join(invocation.reports(finished)).split("\n")
        records = [json.loads(line) for line in lines if line.startswith('{"')]
        if finished.code and not records and "No module named" in finished.stderr:
            raise NoMeasurement("could not start")
        findings = (
            Finding(
                rule=record["code"] or "invalid-syntax",
                path=invocation.path(record["filename"]),
                line=record["location"]["row"],
                message=record["message"],
                fixable=bool(record["fix"]),
            )
            for record in records
        )
        return from_findings(findings, finished)

    def fix_only(self, command: str, rule: str) -> str | None:
        if not self.recognises(command) or "fixable" in command:
            return None
        flag = f"--fixable={shlex.quote(rule)}"
        return shell.edit_arguments(
            command, self.programs, lambda arguments: shell.with_flags(arguments, flag)
        )


def _report_arguments(arguments: list[str]) -> list[str]:
    separate = []
    for argument in arguments:
        is_group = re.fullmatch(r"-[ensqvw]+", argument)  # as in `-qn`
        separate += [f"-{letter}" for letter in argument[1:]] if is_group else [argument]
    kept = shell.without(separate, _UNWANTED_SWITCHES, _UNWANTED_OPTIONS)
    return shell.with_flags(kept, *_FLAGS)


FORMATS = (Ruff(),)
