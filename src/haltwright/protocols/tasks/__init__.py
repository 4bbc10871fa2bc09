"""Task lists: each task of a plan goes through the pipeline in a worktree, and is then merged."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Ending, Halt
from haltwright.campaign.plan_file import PlanFile, plan_at_start
from haltwright.campaign.task_records import publish_records
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError, did_you_mean
from haltwright.model.plan import resolve
from haltwright.protocols import Protocol
from haltwright.protocols.tasks.closing import close
from haltwright.protocols.tasks.dispatch import Dispatcher
from haltwright.system.repository import Repository


def validate(config: Config, repository: Repository) -> None:
    plan = plan_at_start(config, repository)
    _require_start(config, [task.id for task in plan.tasks])
    base = repository.tree(repository.require("HEAD"))
    if config.logging_spec and not base.read(config.logging_spec):
        raise HaltwrightError(f"`logging_spec` names {config.logging_spec}, which is not committed")
    roles = [role for role in (*config.pipeline, "resolver") if role != "tests"]
    unplayed = [role for role in roles if not config.agent(role)]
    if unplayed and not all(task.done for task in plan.tasks):
        raise HaltwrightError(
            f"no agent plays the {unplayed[0]}. Pass `--agent`, or add [agents.builder]."
        )


def run(campaign: Campaign) -> Ending:
    plan_file = PlanFile(campaign)
    _require_start(campaign.config, [task.id for task in plan_file.plan.tasks])
    try:
        Dispatcher(campaign, plan_file).run()
        ending = close(campaign, plan_file.path)
    except Halt as halt:
        ending = halt.ending
    publish_records(campaign, ending)
    return ending


def _require_start(config: Config, ids: list[str]) -> None:
    if config.start and not resolve(config.start, ids):
        hint = did_you_mean(config.start, ids)
        raise HaltwrightError(f"`--from`: the plan has no task `{config.start}`. {hint}")


PROTOCOL = Protocol(validate, run)
