"""`ruff check`."""

import json
import re
import shlex

from haltwright.checks.formats.base import (
    Format,
    Invocation,
    NoMeasurement,
    of_findings,
    refuse_pipe,
)
from haltwright.model.measurement import Finding, Measurement
from haltwright.system.process import Finished

_CHECK = r"ruff\s+check"
# Flags that would change the files, or the form of the report.
_UNWANTED = re.compile(
    r"\s(--(output-format|output-file)[=\s]\S+|-o\s\S+"
    r"|--(fix|no-fix|fix-only|diff|statistics|silent|watch|no-cache)|-[snw])(?=\s|$)"
)


class Ruff(Format):
    name = "ruff"
    program = _CHECK
    version_command = "ruff --version"

    def prepare(self, invocation: Invocation) -> None:
        refuse_pipe(invocation.command)
        flags = "--no-fix --no-fix-only --no-cache --output-format=json-lines"
        invocation.command = re.sub(
            rf"({_CHECK})([^;&|]*)",
            lambda call: f"{call[1]} {flags}{_UNWANTED.sub('', call[2])}",
            invocation.command,
        )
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
        return of_findings(findings, finished)

    def fix_only(self, command: str, rule: str) -> str | None:
        if not self.recognises(command) or "fixable" in command:
            return None
        return re.sub(_CHECK, lambda call: f"{call[0]} --fixable={shlex.quote(rule)}", command)
