import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from haltwright.cli import options
from haltwright.cli.output import emit
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import printable

if TYPE_CHECKING:
    from haltwright.api.init import Proposal


@click.command("init")
@options.goal
@options.until
@click.option("--agent", metavar="AGENT", help="The agent to use: a tool's name, or a command.")
@options.draft
@options.yes
@click.option("--force", is_flag=True, help="Replace a config that exists.")
@click.option("--config", metavar="FILE", help="Write this instead of haltwright.toml.")
@options.name
@options.settings
@options.as_json
def command(
    agent: str | None,
    draft: bool,
    yes: bool,
    force: bool,
    config: str | None,
    settings: dict[str, Any],
    as_json: bool,
    **keys: Any,
) -> None:
    """Detect the project's tools, measure it, and write a config."""
    from haltwright.api.find_project import find_project
    from haltwright.api.init import propose
    from haltwright.api.init.config_text import installed_agents, write
    from haltwright.model.config import FILE_NAME
    from haltwright.report.progress import progress

    repository = find_project(".")
    path = Path(config) if config else repository.project / FILE_NAME
    interactive = sys.stdin.isatty() and sys.stderr.isatty() and not as_json
    if path.exists() and not (
        force or (interactive and click.confirm(f"Replace {path}?", err=True))
    ):
        raise HaltwrightError(f"{path} exists, and was left alone. `--force` replaces it.")
    flags = options.flag_settings(agent, keys)
    agents = installed_agents()
    if draft:
        from haltwright.api.init.draft import draft_config

        with progress() as observer:
            proposal, overview = draft_config(repository, path, flags | settings, observer, yes=yes)
    else:
        with progress() as observer:
            proposal = propose(repository, flags | settings, observer)
        if interactive:
            proposal = _ask_user(proposal, {*flags, *settings}, agents)
        write(path, proposal)
        overview = list(_overview(proposal, {*flags, *settings}))
    data = {
        "path": str(path),
        "languages": [toolchain.language for toolchain in proposal.toolchains],
        "until": proposal.table.get("until", []),
        "before": proposal.before,
        "agents": agents,
        "mapped": proposal.imported.mapped,
        "unmapped": proposal.imported.unmapped,
    }
    if as_json and draft:
        click.echo(printable("\n".join(overview)), err=True)
    emit(as_json, data, [*_notes(proposal), f"Wrote {path}.", *overview, "Next: haltwright run"])


def _ask_user(proposal: "Proposal", given: set[str], agents: list[str]) -> "Proposal":
    from haltwright.model.config import Config

    table = dict(proposal.table)

    def criterion(text: str) -> list[str]:
        until = [part.strip() for part in text.split(",")]
        try:
            Config.parse(table | {"until": until}, "that will not do")
        except HaltwrightError as error:
            raise click.BadParameter(str(error)) from None
        return until

    if "goal" not in given:
        table["goal"] = click.prompt("Goal", default=table.get("goal", ""), err=True)
    if "until" in table and "until" not in given:
        proposed = ", ".join(table["until"])
        table["until"] = click.prompt("Until", proposed, value_proc=criterion, err=True)
    if agents and "agents" not in table:
        choices = click.Choice(["none", *agents])
        chosen = click.prompt("Agent (it spends money)", "none", type=choices, err=True)
        if chosen != "none":
            table["agents"] = {"builder": {"use": chosen}}
    return replace(proposal, table=table)


def _notes(proposal: "Proposal") -> Iterator[str]:
    for theirs, ours in proposal.imported.mapped.items():
        yield f"Mapped {theirs} to {ours}."
    for theirs, reason in proposal.imported.unmapped.items():
        yield f"Did not map {theirs}: {reason}."
    for name, reason in proposal.left_out.items():
        yield f"Left out `{name}`: {reason}"


def _overview(proposal: "Proposal", given: set[str]) -> Iterator[str]:
    from haltwright.model.config import Config

    if "tests" not in proposal.before:
        yield "Found no tests, so nothing checks behaviour. Add [checks.tests] if there are some."
    config = Config.parse(proposal.table)
    for aim in config.criterion:
        held = ", so this holds already" if aim.holds(proposal.before) else ""
        yield f"  until {aim} (now {proposal.in_words.get(aim.check)}{held})"
    if not config.agents:
        yield "It names no agent, so only fixers will run. `--agent` or the file adds one."
    if "goal" in given and not given & {"until", "plan"}:
        yield "That criterion does not come from your goal. With `--draft`, an agent fits it."
