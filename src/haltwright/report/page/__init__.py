"""Renders the HTML report: one file, which loads nothing else."""

import base64
import gzip
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from haltwright.model.fleet import Result
from haltwright.model.metric_text import describe_metric, metric_changes
from haltwright.model.text import clip, count, duration, printable
from haltwright.report.campaign import CampaignReport
from haltwright.report.page import charts
from haltwright.report.step_details import Detail

_HERE = Path(__file__).parent
_LONGEST_DETAIL = 200_000


def campaign_page(report: CampaignReport, *, live: bool = False) -> str:
    details = {f"step-{name}": step for name, step in report.details.items()}
    for number, file in enumerate(report.files):
        details[f"file-{number}"] = [Detail("", file.patch.text, is_diff=True)]
    if report.certificate:
        details["certificate-json"] = [Detail("", report.certificate.to_json())]
    return _render("campaign.html", details, live=live, report=report, charts=charts)


def fleet_page(name: str, results: Sequence[Result]) -> str:
    repositories = sorted(results, key=lambda result: result.outcome == "converged")
    return _render("fleet.html", {}, live=False, name=name, repositories=repositories)


def _render(template: str, details: Mapping[str, Iterable[Detail]], **context: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"duration": duration, "counted": count, "prose": _prose}
    environment.globals |= {"metric_changes": metric_changes, "describe_metric": describe_metric}
    script = (_HERE / "page.js").read_text()
    return environment.get_template(template).render(
        context,
        details=_compress(details),
        style=Markup((_HERE / "page.css").read_text()),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _prose(text: str) -> Markup:
    """Escapes text, and sets what is between backticks as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _compress(details: Mapping[str, Iterable[Detail]]) -> str:
    """Briefs and logs are most of a report, so they stay compressed until one is opened."""
    rows = {}
    for name, items in details.items():
        rows[name] = [
            item._replace(text=printable(clip(item.text, _LONGEST_DETAIL))) for item in items
        ]
    return base64.b64encode(gzip.compress(json.dumps(rows).encode(), 6, mtime=0)).decode()
