from typing import Any

import click

from haltwright.cli import options
from haltwright.cli.output import Exit, emit


@click.command("drift")
@options.base
@options.head
@options.name
@options.config
@options.settings
@options.as_json
def command(
    base: str | None,
    head: str | None,
    name: str | None,
    config: str | None,
    settings: dict[str, Any],
    as_json: bool,
) -> Exit:
    """Find spec, API, behaviour, comment and layer drift in a change, or in a whole campaign."""
    from haltwright.api.check import subject_of
    from haltwright.api.drift import campaign_subject, drift
    from haltwright.api.find_project import find_project
    from haltwright.report.verdicts import drift_lines

    if name and (base or head or config):
        raise click.UsageError("--name brings the campaign's own base, head and config")
    if name:
        subject = campaign_subject(find_project("."), name, settings)
    else:
        subject = subject_of(find_project("."), base, head, config, settings)
    report = drift(subject, name)
    emit(as_json, report.model_dump(), drift_lines(report))
    return Exit.NO if report.findings else Exit.YES
