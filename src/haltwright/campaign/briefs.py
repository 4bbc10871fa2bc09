"""Renders what a role is told. The same state always gives the same brief."""

import posixpath
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, FunctionLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from haltwright.campaign.campaign import Campaign
from haltwright.model.errors import HaltwrightError

LOGS = ".haltwright-logs"  # a folder in the agent's worktree
_BUILT_IN = FileSystemLoader(Path(__file__).with_name("prompts"))


def brief(campaign: Campaign, role: str, template: str = "", **context: Any) -> str:
    """Render `prompts/<template or role>.md`, or the project's own version from the base."""
    config = campaign.config
    base = campaign.repository.tree(campaign.state.started.base)

    def overridden(name: str) -> str | None:
        if not config.prompts:
            return None
        return base.text(posixpath.normpath(f"{config.prompts}/{name}")) or None

    environment = SandboxedEnvironment(
        loader=ChoiceLoader([FunctionLoader(overridden), _BUILT_IN]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shared = {"role": role, "config": config, "metrics": campaign.state.metrics, "logs": LOGS}
    name = f"{template or role}.md"
    try:
        return environment.get_template(name).render(shared | context).strip() + "\n"
    except TemplateError as error:
        raise HaltwrightError(f"the prompt {name} cannot be rendered: {error}") from None
