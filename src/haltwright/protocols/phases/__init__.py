"""Phases: each item of a roadmap is scoped, gated, built, validated, refuted and committed."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Ending
from haltwright.campaign.plan_file import PlanFile, plan_at_start
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.model.plan import resolve
from haltwright.protocols import Protocol
from haltwright.protocols.phases import standing
from haltwright.protocols.phases.developing import develop
from haltwright.protocols.phases.tracks import run_tracks
from haltwright.system.repository import Repository


def validate(config: Config, repository: Repository) -> None:
    ids = [item.id for item in plan_at_start(config, repository, phases=True).tasks]
    named = [("phases.models", name) for name in config.phases.models]
    for key, name in [*named, *([("--from", config.start)] if config.start else [])]:
        if not resolve(name, ids):
            raise HaltwrightError(
                f"`{key}`: the plan has no item `{name}`. {did_you_mean(name, ids)}"
            )
    for role in _roles(config):
        if not config.agent(role):
            raise HaltwrightError(
                f"no agent plays the {role}. Pass `--agent`, or add [agents.builder]."
            )


def run(campaign: Campaign) -> Ending:
    PlanFile(campaign, phases=True)
    standing.tally(campaign)
    blocked = run_tracks(campaign) if campaign.config.mode == "tracks" else []
    if not blocked:
        blocked = develop(campaign)
    return standing.ending(campaign, blocked)


def _roles(config: Config) -> list[str]:
    panel = ["architect", "pentester", "systems"] * (config.mode != "gated")
    tracks = ["partitioner", "integrator", "resolver"] * (config.mode == "tracks")
    return ["implementer", "explorer", "refuter", *panel, *tracks]


PROTOCOL = Protocol(validate, run)
