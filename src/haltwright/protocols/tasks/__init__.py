"""Task lists: each task of a plan goes through the pipeline in a worktree, and is then merged."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Ending, Halt
from haltwright.campaign.lifecycle.start import require_agents
from haltwright.campaign.plan_file import (
    PlanFile,
    plan_at_start,
    require_task,
    undone_tasks,
    update_ticks,
)
from haltwright.ledger.task_status import task_statuses
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.tasks import TasksUndone
from haltwright.protocols import Protocol
from haltwright.protocols.tasks.dispatch import TaskDispatcher
from haltwright.protocols.tasks.finish import finish_tasks
from haltwright.protocols.tasks.records import publish_records
from haltwright.system.repository import Repository


def validate(config: Config, repository: Repository) -> None:
    plan = plan_at_start(config, repository)
    require_task(plan, config.start, "--from")
    base = repository.tree(repository.require("HEAD"))
    if config.logging_spec and not base.read(config.logging_spec):
        raise HaltwrightError(f"`logging_spec` names {config.logging_spec}, which is not committed")
    if not all(task.done for task in plan.tasks):
        require_agents(config, (role for role in (*config.pipeline, "resolver") if role != "tests"))


def run(campaign: Campaign) -> Ending:
    plan_file = PlanFile(campaign)
    try:
        TaskDispatcher(campaign, plan_file).run()
        _untick_undone(campaign, plan_file)
        ending = finish_tasks(campaign, plan_file.path)
    except Halt as halt:
        ending = halt.ending
    publish_records(campaign, ending)
    return ending


def _untick_undone(campaign: Campaign, plan_file: PlanFile) -> None:
    """An undone task is not retried unasked, since that could undo a later task."""
    statuses = task_statuses(campaign.state)
    merged = [task for task in plan_file.plan.tasks if statuses[task.id].status == "merged"]
    if undone := undone_tasks(campaign, merged):
        campaign.record(TasksUndone(reasons=undone))
        update_ticks(campaign, plan_file.path, undone=undone)


PROTOCOL = Protocol(validate, run)
