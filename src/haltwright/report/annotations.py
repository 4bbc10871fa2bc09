"""A verdict in the forms that CI services read: SARIF, and GitHub's workflow commands."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from haltwright.model.config import FILE_NAME
from haltwright.model.text import printable
from haltwright.model.verdict import Objection, Verdict

_LEVELS = {"reject": "error", "review": "warning"}


def sarif(verdict: Verdict, directory: str) -> dict[str, Any]:
    """SARIF 2.1.0. `directory` is the project's folder, since its paths start at the top."""
    rules = sorted({finding.rule for finding in verdict.findings})
    driver = {"name": "Haltwright", "rules": [{"id": rule} for rule in rules]}
    results = [_result(finding, directory) for finding in verdict.findings]
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def _result(finding: Objection, directory: str) -> dict[str, Any]:
    # Code scanning refuses a result that has no place.
    path = _from_top(finding.path or FILE_NAME, directory)
    place = {
        "artifactLocation": {"uri": quote(path, errors="surrogateescape")},
        "region": {"startLine": max(finding.line, 1)},
    }
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.action],
        # In SARIF, `[text](target)` is a link.
        "message": {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", printable(finding.message))},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"haltwright/v1": finding.id},
    }


def github_lines(verdict: Verdict, directory: str) -> Iterator[str]:
    for finding in verdict.findings:
        properties = {"title": f"{finding.action}: {finding.rule}"}
        if finding.path:
            properties["file"] = _from_top(finding.path, directory)
        if finding.path and finding.line:
            properties["line"] = str(finding.line)
        listed = ",".join(f"{key}={_escaped(text, ':,')}" for key, text in properties.items())
        yield f"::{_LEVELS[finding.action]} {listed}::{_escaped(finding.message)}"
    yield verdict.verdict


def _escaped(text: str, also: str = "") -> str:
    """Text that cannot end its command, or start another."""
    return re.sub(f"[%\r\n{also}]", lambda char: f"%{ord(char[0]):02X}", text)


def _from_top(path: str, directory: str) -> str:
    return posixpath.normpath(posixpath.join(directory, path))
