from typing import Any

import click

from haltwright.cli import options
from haltwright.cli.output import Exit, emit_json
from haltwright.model.text import printable


@click.command("doctor")
@options.config
@options.settings
@options.as_json
def command(config: str | None, settings: dict[str, Any], as_json: bool) -> Exit:
    """Check git, each check, each agent and the sandbox. No model is called."""
    from pathlib import Path

    from haltwright.api.doctor import diagnose

    findings = []
    for diagnosis in diagnose(Path.cwd(), config, settings):
        click.echo(printable(str(diagnosis)), err=as_json)  # at once, since a check can be slow
        findings.append(diagnosis)
    healthy = all(finding.status != "problem" for finding in findings)
    if as_json:
        emit_json({"healthy": healthy, "findings": [finding._asdict() for finding in findings]})
    return Exit.YES if healthy else Exit.FAILED
