from typing import Any

import click

from haltwright.cli import options
from haltwright.cli.output import Exit, emit


@click.command("check")
@options.base
@options.head
@options.config
@options.settings
@options.as_json
def command(
    base: str | None, head: str | None, config: str | None, settings: dict[str, Any], as_json: bool
) -> Exit:
    """Judge one change, by default the working tree against HEAD."""
    from haltwright.api.checking import check_change, subject_of
    from haltwright.api.project import locate
    from haltwright.report.verdicts import verdict_lines

    verdict = check_change(subject_of(locate("."), base, head, config, settings))
    emit(as_json, {"verdict": verdict.verdict, **verdict.model_dump()}, verdict_lines(verdict))
    return Exit.of(verdict.verdict)
