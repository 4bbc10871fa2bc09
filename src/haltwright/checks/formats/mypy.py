"""mypy, read from its ordinary output, which every version writes."""

import re

from haltwright.checks import shell
from haltwright.checks.formats.base import (
    Format,
    Invocation,
    NoMeasurement,
    from_findings,
)
from haltwright.model.measurement import Finding, Measurement
from haltwright.system.process import Finished

_ERROR = re.compile(
    r"^(?P<path>[^:\n]+)(?::(?P<line>\d+)(?::\d+)*)?: error: "
    r"(?P<message>.*?)(?:  \[(?P<rule>[\w-]+)\])?$",
    re.MULTILINE,
)


class Mypy(Format):
    name = "mypy"
    programs = (shell.Program("mypy"),)
    settings_files = (
        *("mypy.ini#mypy!", ".mypy.ini#mypy!"),
        *("pyproject.toml#tool/mypy", "setup.cfg#mypy"),
    )
    version_command = "mypy --version"

    def prepare(self, invocation: Invocation) -> None:
        self.report_on_stdout(invocation, _report_arguments)

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        findings = [
            Finding(
                rule=error["rule"] or "error",
                path=invocation.path(error["path"]),
                line=int(error["line"] or 0),
                message=invocation.portable(error["message"]),
            )
            for error in _ERROR.finditer("\n".join(invocation.reports(finished)))
        ]
        # After a syntax error mypy stops with one finding, which would look like a great gain.
        if finished.code not in (0, 1) or (finished.code and not findings):
            raise NoMeasurement(f"exited with {finished.code} before it had checked everything")
        return from_findings(findings, finished)


def _report_arguments(arguments: list[str]) -> list[str]:
    kept = shell.without(arguments, options=("--output", "-O"))
    return shell.with_flags(kept, "--no-pretty", "--show-error-codes")


FORMATS = (Mypy(),)
