"""SARIF 2.1, which most linters can write."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from haltwright.checks.formats.base import Format, Invocation, NoMeasurement, from_findings
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.text import one_line, printable
from haltwright.system.process import Finished

_OBJECT = re.compile(r'\{\s*+"')


class Sarif(Format):
    name = "sarif"

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        runs = [run for text in invocation.reports(finished) for run in _runs(text)]
        findings = (finding for run in runs for finding in _findings(run, invocation))
        return from_findings(findings, finished)


def _runs(text: str) -> list[Any]:
    """The runs of each SARIF log in the text, which may have other output around it."""
    logs, end = [], 0
    while start := _OBJECT.search(text, end):
        found, end = json.JSONDecoder().raw_decode(text, start.start())
        if "runs" in found:
            logs.append(found)
    if not logs:
        raise NoMeasurement("left no SARIF report")
    return [run for log in logs for run in log["runs"]]


def _findings(run: Any, invocation: Invocation) -> Iterator[Finding]:
    if any(call.get("executionSuccessful") is False for call in run.get("invocations") or ()):
        raise NoMeasurement("reports that the tool did not run to its end")
    for result in filter(_is_open_problem, run["results"]):
        place = (result.get("locations") or [{}])[0].get("physicalLocation") or {}
        uri = _uri(place.get("artifactLocation") or {}, run)
        message = result["message"]
        text = message.get("text") or " ".join(message.get("arguments", ()))
        yield Finding(
            rule=one_line(result.get("ruleId") or result.get("rule", {}).get("id") or "result"),
            path=invocation.path(uri if uri.startswith("file:") else unquote(uri)),
            line=(place.get("region") or {}).get("startLine") or 0,
            message=invocation.portable(text),
            fixable=bool(result.get("fixes")),
        )


def _is_open_problem(result: Any) -> bool:
    """Whether a result is a failure that is still there, and has no accepted suppression."""
    states = {mark.get("status") or "accepted" for mark in result.get("suppressions") or ()}
    is_problem = (result.get("kind") or "fail").lower() == "fail"
    return is_problem and states != {"accepted"} and result.get("baselineState") != "absent"


def _uri(artifact: Any, run: Any) -> str:
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    return printable(artifact.get("uri") or "").replace("\\", "/")


FORMATS = (Sarif(),)
