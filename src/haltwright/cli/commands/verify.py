import sys
from collections.abc import Sequence

import click

from haltwright.cli import options
from haltwright.cli.output import Exit, emit
from haltwright.model.text import verbatim


@click.command("verify")
@click.argument("certificate")
@click.option("--yes", is_flag=True, help="Run its commands, even if not this repository's own.")
@options.as_json
def command(certificate: str, yes: bool, as_json: bool) -> Exit:
    """Measure a certificate's claims again in this repository."""
    from pathlib import Path

    from haltwright.api.find_project import find_project
    from haltwright.api.verify import verify_certificate
    from haltwright.report.summaries import verification_lines

    consent = (lambda _: True) if yes else _ask_consent
    result = verify_certificate(find_project("."), Path(certificate), consent)
    emit(as_json, {"holds": result.holds, **result.model_dump()}, verification_lines(result))
    return Exit.YES if result.holds else Exit.NO


def _ask_consent(commands: Sequence[str]) -> bool:
    if not sys.stdin.isatty():
        return False
    click.echo("The certificate runs commands that are not this repository's own:", err=True)
    for text in commands:
        click.echo(f"  {verbatim(text)}", err=True)
    return click.confirm("Run them?", err=True)
