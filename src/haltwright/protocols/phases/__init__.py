"""Phases: each item of a roadmap is scoped, gated, built, validated, refuted and committed."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Ending
from haltwright.campaign.lifecycle.start import require_agents
from haltwright.campaign.plan_file import PlanFile, plan_at_start, require_task
from haltwright.model.config import Config
from haltwright.protocols import Protocol
from haltwright.protocols.phases import progress
from haltwright.protocols.phases.sequence import develop
from haltwright.protocols.phases.tracks import run_tracks
from haltwright.system.repository import Repository


def validate(config: Config, repository: Repository) -> None:
    plan = plan_at_start(config, repository)
    require_task(plan, config.start, "--from")
    for name in config.phases.models:
        require_task(plan, name, "phases.models")
    require_agents(config, _roles(config))


def run(campaign: Campaign) -> Ending:
    PlanFile(campaign)  # puts the plan on the branch
    progress.tally(campaign)
    blocked = run_tracks(campaign) if campaign.config.mode == "tracks" else []
    if not blocked:
        blocked = develop(campaign)
    return progress.ending(campaign, blocked)


def _roles(config: Config) -> list[str]:
    panel = ["architect", "pentester", "systems"] * (config.mode != "gated")
    tracks = ["partitioner", "integrator", "resolver"] * (config.mode == "tracks")
    return ["implementer", "explorer", "refuter", *panel, *tracks]


PROTOCOL = Protocol(validate, run)
