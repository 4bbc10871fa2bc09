"""The HTML report: one file, which loads nothing."""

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
from haltwright.model.text import clip, count, duration, printable
from haltwright.report.campaign import Story
from haltwright.report.page import charts
from haltwright.report.step_details import Exhibit

_HERE = Path(__file__).parent
_LONGEST_EXHIBIT = 200_000


def campaign_page(story: Story, *, live: bool = False) -> str:
    diffs = {
        f"file-{n}": [Exhibit("", each.patch.text, True)] for n, each in enumerate(story.readings)
    }
    steps = {f"step-{name}": shown for name, shown in story.exhibits.items()}
    signed = [Exhibit("", story.certificate.to_json())] if story.certificate else []
    return _render(
        "campaign.html",
        live=live,
        story=story,
        charts=charts,
        exhibits=_packed(diffs | steps | {"certificate-json": signed}),
    )


def fleet_page(name: str, results: Sequence[Result]) -> str:
    repositories = sorted(results, key=lambda result: result.outcome == "converged")
    return _render(
        "fleet.html", live=False, name=name, repositories=repositories, exhibits=_packed({})
    )


def _render(template: str, **context: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"duration": duration, "counted": count, "prose": _prose}
    script = (_HERE / "page.js").read_text()
    return environment.get_template(template).render(
        context,
        style=Markup((_HERE / "page.css").read_text()),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _prose(text: str) -> Markup:
    """Escaped text, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _packed(exhibits: Mapping[str, Iterable[Exhibit]]) -> str:
    """Briefs and logs are most of a report, and stay compressed until one is opened."""
    plain = {
        name: [[e.label, printable(clip(e.text, _LONGEST_EXHIBIT)), e.is_diff] for e in shown]
        for name, shown in exhibits.items()
    }
    return base64.b64encode(gzip.compress(json.dumps(plain).encode(), 6, mtime=0)).decode()
