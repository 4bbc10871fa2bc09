import click

from haltwright.cli import options
from haltwright.cli.output import emit


@click.group("skill")
def command() -> None:
    """Install agent skills that drive Haltwright."""


@command.command()
@click.option("--python", is_flag=True, help="Only the skill for Python projects.")
@click.option("--web", is_flag=True, help="Only the skill for JavaScript and TypeScript.")
@click.option("--to", metavar="FOLDER", help="[default: ~/.claude/skills and ~/.agents/skills]")
@click.option("--force", is_flag=True, help="Replace a skill of the same name that differs.")
@options.as_json
def install(python: bool, web: bool, to: str | None, force: bool, as_json: bool) -> None:
    """Install skills that work a roadmap when asked in plain English."""
    from haltwright.api import skill

    chosen = [variant for variant, flag in (("python", python), ("web", web)) if flag]
    written = skill.install(chosen or list(skill.VARIANTS), to, force=force)
    lines = [f"{'installed' if new else 'up to date'}: {path}" for path, new in written.items()]
    emit(as_json, {"skills": list(map(str, written))}, lines)
