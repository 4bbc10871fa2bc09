"""Refusals that several protocols make before anything is spent."""

from collections.abc import Iterable

from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.model.plan import Plan, resolve


def require_agents(config: Config, roles: Iterable[str]) -> None:
    for role in roles:
        if not config.agent(role):
            raise HaltwrightError(
                f"no agent plays the {role}. Pass `--agent`, or add [agents.builder]."
            )


def require_task(plan: Plan, name: str | None, key: str) -> None:
    """`key` is the flag or config key that gave the name, if any did."""
    ids = [task.id for task in plan.tasks]
    if name and not resolve(name, ids):
        raise HaltwrightError(f"`{key}`: the plan has no task `{name}`. {did_you_mean(name, ids)}")
