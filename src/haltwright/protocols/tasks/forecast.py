"""Counts the steps and calls that a task list has left."""

import math

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.plan_file import PlanFile
from haltwright.ledger.task_status import task_statuses
from haltwright.model.events.steps import StepOpened
from haltwright.model.forecast import Workload
from haltwright.model.text import short_list
from haltwright.plans.schedule import waves
from haltwright.protocols.tasks.pipeline import task_work


def workload(campaign: Campaign) -> Workload:
    plan_file, work = PlanFile(campaign), Workload()
    head, statuses = campaign.state.head, task_statuses(campaign.state)
    jobs = campaign.config.limits.jobs
    for wave in waves(
        [task for task in plan_file.plan.tasks if statuses[task.id].status == "open"]
    ):
        for unit in wave:
            opened = StepOpened(step=unit.id, base=head, title=unit.title, task=unit.id)
            step = task_work(campaign, plan_file, unit, opened)
            for role in step.builders.roles:
                # Only the size of a change that nobody has made yet can spare the simplifier.
                if role == "simplifier" or not step.builders.reason_to_skip(role, head):
                    work.calls[role] += 1
            work.calls.update(step.reviewers.roles)
        work.steps += len(wave)
        # A task that ran alone merges to the tree that was judged already.
        merges = math.ceil(len(wave) / jobs) if min(len(wave), jobs) > 1 else 0
        work.judgements += len(wave) + merges
    if work.calls["simplifier"] and "pipeline" not in campaign.config.model_fields_set:
        work.unknown.append("Which changes will be too small for the simplifier. None is assumed.")
    if held := [task.id for task in statuses.values() if task.status in ("blocked", "reverted")]:
        work.notes.append(f"These tasks wait for a person, and are left out: {short_list(held)}.")
    return work
