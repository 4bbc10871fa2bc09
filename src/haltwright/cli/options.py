"""The options that several commands share."""

from typing import Any

import click


def _parse_settings(
    _: click.Context, __: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise click.BadParameter(f"`{pair}` is not KEY=VALUE, as in limits.usd=20")
        settings[key.strip()] = _parse_value(text)
    return settings


def _parse_value(text: str) -> object:
    """Reads a TOML value, or returns the text itself if it is not one."""
    import tomllib

    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def campaign_name(name: str | None, config: str | None) -> str | None:
    """Returns the campaign that `--name` or `--config` points at, if either is given."""
    if name or not config:
        return name
    from haltwright.api.find_project import find_project
    from haltwright.api.run_request import RunRequest

    return RunRequest.read(find_project("."), config, None, {}).name


def flag_settings(agent: str | None, flags: dict[str, Any]) -> dict[str, Any]:
    """Returns the config keys that `--agent` and flags such as `--goal` set."""
    from haltwright.model.config.agents import agent_table

    settings = {key: value for key, value in flags.items() if value}
    if agent:
        settings["agents.builder"] = agent_table(agent)
    return settings


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
config = click.option("--config", metavar="FILE", help="Read this instead of haltwright.toml.")
name = click.option("--name", metavar="NAME", help="The campaign; its branch is refactor/NAME.")
settings = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_parse_settings,
    help="Override a config key, as in limits.usd=20.",
)
goal = click.option("--goal", metavar="TEXT", help="What the refactoring is for.")
draft = click.option("--draft", is_flag=True, help="Have an agent draft the config for the goal.")
yes = click.option("--yes", is_flag=True, help="Approve the draft's commands and exceptions.")
until = click.option("--until", metavar="COMPARISON", multiple=True, help='As in "tests == 0".')
base = click.option("--base", metavar="REV", help="The commit to compare with.  [default: HEAD]")
head = click.option("--head", metavar="REV", help="The change.  [default: the working tree]")
