"""SARIF 2.1, which most linters can write."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from haltwright.checks.formats.base import Format, Invocation, NoMeasurement, of_findings
from haltwright.model.measurement import Finding, Measurement
from haltwright.system.process import Finished


class Sarif(Format):
    name = "sarif"

    def read(self, invocation: Invocation, finished: Finished) -> Measurement:
        try:
            runs = [run for text in invocation.reports(finished) for run in _runs(text)]
            findings = [finding for run in runs for finding in _findings(run, invocation)]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise NoMeasurement(f"left no valid SARIF report ({error!r})") from None
        return of_findings(findings, finished)


def _runs(text: str) -> list[Any]:
    document, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    return list(document["runs"])


def _findings(run: Any, invocation: Invocation) -> Iterator[Finding]:
    if any(call.get("executionSuccessful") is False for call in run.get("invocations", [])):
        raise NoMeasurement("reports that the tool did not run to its end")
    for result in run["results"]:
        if result.get("kind", "fail") != "fail" or result.get("suppressions"):
            continue
        place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
        uri = place.get("artifactLocation", {}).get("uri", "")
        yield Finding(
            rule=result.get("ruleId") or result.get("rule", {}).get("id") or "result",
            path=invocation.path(uri if uri.startswith("file:") else unquote(uri)),
            line=place.get("region", {}).get("startLine", 0),
            message=invocation.portable(result["message"].get("text", "")),
            fixable=bool(result.get("fixes")),
        )
