"""Turns a check's output, which is often a report for a program, into lines that can be read."""

import json
from contextlib import suppress

from haltwright.checks.formats import format_of
from haltwright.checks.meter import Meter
from haltwright.model.measurement import Measurement
from haltwright.system.secrets import redact


def readable_log(meter: Meter, commit: str, name: str) -> str:
    """A check's findings, one to a line, and whatever else it printed. It runs nothing."""
    result, check = meter.known(commit, name), meter.config.checks[name]
    log = meter.log(commit, name)
    if check.run:
        log = format_of(check).plain_output(log)
    if not isinstance(result, Measurement) or result.kind != "findings":
        return log
    if result.findings or not result.exit_code:  # otherwise only the output says what went wrong
        log = _without_json(log)
    if all(finding.message in log for finding in result.findings):
        return log
    return redact("".join(f"{finding}\n" for finding in result.findings)) + log


def _without_json(text: str) -> str:
    """Drop each JSON document that begins a line and ends one."""
    kept, start, decoder = [], 0, json.JSONDecoder()
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        line = text[start:end]
        if line.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                after = decoder.raw_decode(text, start)[1]
                if text[after : after + 1] in "\r\n":
                    line, end = "", after + 1
        kept.append(line)
        start = end
    return "".join(kept)
