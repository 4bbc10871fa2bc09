import click

from haltwright.cli import options
from haltwright.cli.output import emit
from haltwright.model.text import count


@click.command("clean")
@click.option("--campaign", is_flag=True, help="Also forget the campaign. Unmerged work is kept.")
@options.config
@options.name
@options.as_json
def command(campaign: bool, config: str | None, name: str | None, as_json: bool) -> None:
    """Remove leftover worktrees and, if asked, a campaign."""
    from haltwright.api.clean import clean, drop_campaign
    from haltwright.api.find_project import find_project

    repository = find_project(".")
    dropped = kept = None
    if campaign:
        dropped, kept = drop_campaign(repository, options.campaign_name(name, config))
    removed = clean(repository)
    lines = [f"Removed {count(removed, 'worktree')}."]
    lines += [f"Forgot the campaign `{dropped}`."] if dropped else []
    lines += [f"Its unmerged work is on the branch {kept}."] if kept else []
    emit(as_json, {"worktrees": removed, "campaign": dropped, "kept": kept}, lines)
