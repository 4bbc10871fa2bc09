"""Cheap build, expensive verify: which agent is the stronger, and who takes over hard work."""

import re
from collections.abc import Iterator

from haltwright.agents.prices import priced
from haltwright.model.config import Config
from haltwright.model.config.agents import READING_ROLES, AgentConfig

_TIERS = {"nano": 0, "lite": 0, "haiku": 0, "mini": 1, "flash": 1, "sonnet": 1, "pro": 2, "opus": 2}


def promoted(config: Config, builder: AgentConfig) -> AgentConfig:
    """A builder that has moved up to the reviewer's model."""
    reviewer = config.agent("reviewer")
    if not reviewer or is_weaker(reviewer.model, builder.model):
        return builder
    if reviewer.use:
        return reviewer
    # A reviewer's command may know nothing but reviewing, so only its model is passed on.
    return builder.but(model=reviewer.model or builder.model) if builder.run else builder


def doubts(config: Config) -> Iterator[str]:
    """What is unwise about the choice of agents."""
    builder = config.agent("builder")
    for seat in sorted(config.agents.keys() & {"reviewer", *READING_ROLES}):
        agent = config.agent(seat)
        if builder and agent and is_weaker(agent.model, builder.model):
            yield (
                f"the {seat} ({agent.model}) is set below the builder ({builder.model}). "
                "A reviewer is meant to be the stronger model."
            )


def is_weaker(model: str, other: str) -> bool:
    """By the tiers that vendors name, else by price. False where neither tells."""
    if not model or not other or model == other:
        return False
    for measure in (_tier, _price):
        first, second = measure(model), measure(other)
        if first is not None and second is not None:
            return first < second
    return False


def _tier(model: str) -> float | None:
    words = re.findall(r"[a-z]+", model.lower())
    return min((_TIERS[word] for word in words if word in _TIERS), default=None)


def _price(model: str) -> float | None:
    return priced(model.rpartition(":")[2], fresh=1000, output=1000).usd
