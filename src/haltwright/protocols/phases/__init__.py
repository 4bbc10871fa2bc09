"""Phases: each item of a roadmap is scoped, gated, built, validated, refuted and committed."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Ending
from haltwright.campaign.lifecycle.start import require_agents
from haltwright.campaign.plan_file import PlanFile, plan_at_start, require_task
from haltwright.model.config import Config
from haltwright.protocols import Protocol
from haltwright.protocols.phases import progress
from haltwright.protocols.phases.sequence import run_phases
from haltwright.protocols.phases.tracks import run_tracks
from haltwright.system.repository import Repository


def validate(config: Config, repository: Repository) -> None:
    plan = plan_at_start(config, repository)
    require_task(plan, config.start, "--from")
    for name in config.phases.models:
        require_task(plan, name, "phases.models")
    require_agents(config, required_roles(config))


def run(campaign: Campaign) -> Ending:
    PlanFile(campaign)  # puts the plan on the branch
    progress.update_statuses(campaign)
    blocked = run_tracks(campaign) if campaign.config.mode == "tracks" else []
    return progress.ending(campaign, blocked or run_phases(campaign))


def required_roles(config: Config) -> list[str]:
    roles = ["implementer", "explorer", "refuter"]
    if config.mode != "gated":
        roles += ["architect", "pentester", "systems"]
    if config.mode == "tracks":
        roles += ["partitioner", "integrator", "resolver"]
    return roles


PROTOCOL = Protocol(validate, run)
