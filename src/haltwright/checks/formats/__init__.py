"""The check formats, and which of them reads a command."""

from haltwright.checks.formats.base import Format
from haltwright.checks.formats.cargo import CargoTest, Clippy
from haltwright.checks.formats.go import GoTest, GoVet
from haltwright.checks.formats.junit import Gradle, JUnit, Maven
from haltwright.checks.formats.mypy import Mypy
from haltwright.checks.formats.node import NodeAnalysis, NodeScript, NodeTests
from haltwright.checks.formats.plain import Exit, Lines, Number
from haltwright.checks.formats.python_tests import PythonTests, Unittest, Unknown
from haltwright.checks.formats.ruff import Ruff
from haltwright.checks.formats.sarif import Sarif
from haltwright.checks.formats.tap import Tap
from haltwright.model.config.checks import Check

FORMATS: dict[str, Format] = {
    each.name: each
    for each in (
        *(PythonTests(), Unittest(), Ruff(), Mypy()),
        *(CargoTest(), Clippy(), GoTest(), GoVet(), Maven(), Gradle()),
        *(NodeTests(), NodeAnalysis()),
        *(JUnit(), Tap(), Sarif(), Lines(), Number(), Exit()),
    )
}


def format_of(check: Check) -> Format:
    """The format that the check names, else the one tool that its command runs."""
    if check.format:
        return FORMATS[check.format]
    found = [each for each in FORMATS.values() if each.recognises(check.run or "")]
    found = [each for each in found if each.runs_tests] or found
    if not found and not check.report and NodeScript().recognises(check.run or ""):
        return NodeScript()
    if len(found) != 1 or (check.report and not found[0].runs_tests):
        return Unknown()
    return found[0]
