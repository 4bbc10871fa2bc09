"""What a check format is: a way to make a tool report, and to read what it reported."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, final
from urllib.parse import unquote, urlparse

from wcmatch import glob

from haltwright.model.config.checks import Check
from haltwright.model.measurement import Case, Finding, Measurement
from haltwright.model.text import one_line, printable
from haltwright.system.process import Finished
from haltwright.system.secrets import redact
from haltwright.system.text import Unreadable, normalize_newlines, read_bytes, to_text
from haltwright.system.tree import Tree
from haltwright.system.worktree import Worktree

_GLOB = glob.GLOBSTAR | glob.BRACE


class NoMeasurement(Exception):
    """What the tool left cannot be trusted. The message completes "the command ..."."""


@dataclass
class Invocation:
    """One run of a check. A format may change `command` and add to `env`."""

    check: Check
    worktree: Worktree
    command: str
    seed: int | None = None  # shuffle the tests with it
    env: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._old_reports = self._report_files()

    def expect_report(self, pattern: str) -> None:
        """Read the files that a tool writes by default, unless the check names its own."""
        self.check = self.check.replace(report=self.check.report or pattern)
        self._old_reports = self._report_files()

    @property
    def tree(self) -> Tree:
        return self.worktree.repository.tree(self.worktree.commit)

    def path(self, raw: str) -> str:
        """A path as a tool printed it, relative to the project."""
        raw = unquote(urlparse(raw).path) if raw.startswith("file:") else raw
        project = self.worktree.project
        return os.path.relpath(project / raw, project) if raw else ""

    def portable(self, text: str) -> str:
        """Text without what differs from run to run: the worktree's place, and addresses."""
        text = text.replace(f"{self.worktree.project}/", "").replace(str(self.worktree.home), "")
        text = text.encode(errors="replace").decode()  # JSON can hold half of a character
        return re.sub(r"(?<= at )0x[0-9a-f]{6,}", "0x0", text)

    def reports(self, finished: Finished) -> list[str]:
        """The files that `report` names and that this run wrote; without it, standard output."""
        if not self.check.report:
            if finished.truncated:
                raise NoMeasurement("printed too much to read; name a file with `report`")
            return [normalize_newlines(finished.stdout)]
        fresh = [path for path, _ in sorted(self._report_files() - self._old_reports)]
        if not fresh:
            raise NoMeasurement(f"did not write its report, {self.check.report}")
        return [normalize_newlines(to_text(read_bytes(path))) for path in fresh]

    def _report_files(self) -> set[tuple[Path, int]]:
        project = self.worktree.project
        names = glob.glob(self.check.report or [], root_dir=project, flags=_GLOB)
        found = [project / name for name in names]
        paths = [f for path in found for f in (path.rglob("*.xml") if path.is_dir() else [path])]
        return {(path, path.stat().st_ctime_ns) for path in paths}


class Format:
    name: ClassVar[str]
    program: ClassVar[str] = ""  # a regular expression for the commands that it recognises
    runs_tests: ClassVar[bool] = False
    version_command: ClassVar[str] = ""

    def recognises(self, command: str) -> bool:
        return bool(self.program and re.search(rf"(^|[\s/;&(])({self.program})(\s|$)", command))

    def prepare(self, invocation: Invocation) -> None:
        """Have the tool report in a form that `read` understands."""

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        """It may take a report's shape for granted, since `measure` answers for any other."""
        raise NotImplementedError

    @final
    def measure(self, invocation: Invocation, finished: Finished) -> Measurement:
        try:
            return self.read(invocation, finished)
        except Unreadable as error:
            raise NoMeasurement(f"left no usable report: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else one_line(str(error))
            raise NoMeasurement(f"left no valid {self.name} report: {cause}") from None

    def fix_only(self, command: str, rule: str) -> str | None:
        """A fix command narrowed to one rule, or None if this tool cannot be narrowed."""
        return None


def of_cases(cases: Iterable[Case], finished: Finished) -> Measurement:
    found = tuple(cases)
    if all(case.outcome == "skipped" for case in found):
        raise NoMeasurement("skipped every test" if found else "ran no tests")
    return Measurement(kind="tests", cases=found, exit_code=finished.code)


def of_findings(findings: Iterable[Finding], finished: Finished) -> Measurement:
    return Measurement(kind="findings", findings=tuple(findings), exit_code=finished.code)


def refuse_pipe(command: str) -> None:
    if re.search(r"(?<!\|)\|(?!\|)|(?<!2)>", re.sub(r"""(["']).*?\1""", "", command)):
        raise NoMeasurement(
            "pipes or redirects the tool's output, which hides its findings; remove that part, "
            "or set `format`"
        )


def whole_output(finished: Finished) -> str:
    if finished.truncated:
        raise NoMeasurement("printed too much to read")
    return printable(finished.stdout)


def summary(invocation: Invocation, message: str) -> str:
    """A failure's message, fit to be stored and shown."""
    return one_line(redact(invocation.portable(message)), 500)


def line_with(text: str, pattern: str) -> int:
    found = re.search(pattern, text)
    return text.count("\n", 0, found.start()) + 1 if found else 0
