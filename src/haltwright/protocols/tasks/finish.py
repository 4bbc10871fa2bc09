"""Validates the finished task list, and decides how the campaign ends."""

from collections.abc import Iterator
from dataclasses import replace

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.certificate import decide_claims
from haltwright.campaign.landing import commit_own_files
from haltwright.campaign.lifecycle.ending import Ending
from haltwright.campaign.task_checks import openspec_objections
from haltwright.ledger.answers import read_answers
from haltwright.ledger.task_history import task_histories
from haltwright.ledger.task_status import task_statuses
from haltwright.model.events.campaign import Reopened
from haltwright.model.events.steps import Landed
from haltwright.model.events.tasks import TasksUndone
from haltwright.model.plan import all_merged, describe_totals
from haltwright.model.text import one_line
from haltwright.model.verdict import Objection, Waiver
from haltwright.plans.openspec import change_of
from haltwright.protocols.tasks.records import records


def finish_tasks(campaign: Campaign, plan: str) -> Ending:
    ending = _validate(campaign, plan)
    if (folder := campaign.config.records) and ending.outcome != "blocked":
        texts = records(campaign, ending)
        files = {f"{folder}/{name}": text.encode(errors="replace") for name, text in texts.items()}
        commit_own_files(campaign, files, "Add the records of the refactoring")
        ending = _validate(campaign, plan)  # the certificate is about the very last commit
    return ending


def _validate(campaign: Campaign, plan: str) -> Ending:
    evidence = decide_claims(campaign)
    change = change_of(plan)
    invalid = openspec_objections(campaign, campaign.state.head, change) if change else []
    of_criterion = [found for found in evidence.objections if found.rule == "criterion"]
    unmet = [found for found in of_criterion if found not in evidence.regressions]
    red = [found for found in evidence.objections if found not in unmet] + (invalid or [])
    missing = ["The OpenSpec change: `openspec` is not installed."] if invalid is None else []
    ending = Ending(
        "partial",
        " ".join([_describe_totals(campaign), *_undone_notes(campaign), *map(str, unmet)]),
        evidence=evidence,
        unchecked=(*missing, *_unchecked(campaign)),
        details={"tasks": _task_details(campaign)},
    )
    accepted = _accepted_objections(campaign)
    if not {objection.id for objection in red} <= {objection.id for objection in accepted}:
        campaign.record(Reopened(objections=tuple(red)))
        question = "Repair it on the branch, or accept it with `haltwright answer --approve`."
        reason = f"Final validation is red: {one_line(str(red[0]), 600)} {question}"
        return replace(ending, outcome="blocked", reason=reason)
    if accepted:
        _waive(campaign, accepted)
        reason = f"{ending.reason} A person accepted a red final validation."
        return replace(ending, reason=reason, evidence=None)
    return replace(ending, outcome="converged") if evidence.may_converge else ending


def _accepted_objections(campaign: Campaign) -> tuple[Objection, ...]:
    """What the last red validation found, if a person has approved it and not since repaired it."""
    red, later = campaign.state.last(Reopened), campaign.state.since(Reopened)
    approved = read_answers(later).approved
    repaired = any(isinstance(event, Landed) and event.by == "person" for event in later)
    return red.objections if red and approved and not repaired else ()


def _waive(campaign: Campaign, objections: tuple[Objection, ...]) -> None:
    known = [waiver for landed in campaign.state.all(Landed) for waiver in landed.waivers]
    waivers = [Waiver(objection=objection, by="person") for objection in objections]
    new = [waiver for waiver in waivers if waiver not in known]
    commit_own_files(campaign, {}, "Accept a red final validation", new)


def _describe_totals(campaign: Campaign) -> str:
    tasks = task_statuses(campaign.state).values()
    if all_merged(tasks) and not task_histories(campaign.state):
        return "NOTHING WAS DONE: every task was already ticked."
    return describe_totals(tasks, "task", "merged")


def _undone_notes(campaign: Campaign) -> Iterator[str]:
    statuses = task_statuses(campaign.state)
    reasons: dict[str, str] = {}
    for event in campaign.state.all(TasksUndone):
        reasons |= event.reasons
    undone = [task for task in statuses.values() if task.reason == reasons.get(task.id)]
    for task in undone:
        yield f"{task.id} is undone: {task.reason}."
    if undone:
        yield "`haltwright answer --note TEXT` has that done again."


def _task_details(campaign: Campaign) -> list[dict[str, object]]:
    known, details = task_histories(campaign.state), []
    for name, task in task_statuses(campaign.state).items():
        details.append(task.model_dump())
        if name in known and not task.reason:
            details[-1]["evidence"] = known[name].evidence
    return details


def _unchecked(campaign: Campaign) -> Iterator[str]:
    known, statuses = task_histories(campaign.state), task_statuses(campaign.state)
    merged = [name for name, task in statuses.items() if task.status == "merged"]
    if found := [name for name in merged if name not in known]:
        yield f"These tasks were found ticked, and were taken on trust: {', '.join(found)}."
    for history in (known[name] for name in merged if name in known):
        name = history.task.id
        if history.evidence == "verify":
            yield f"{name} changed nothing, and was ticked since `{history.task.verify}` passed."
        elif history.evidence == "review":
            yield f"{name} changed nothing, and was ticked on the contrarian's word."
        elif history.untouched:
            yield f"{name} left alone some files that it names: {', '.join(history.untouched)}."
    yield "That each task meets its criterion, except where a `Verify:` command said so."
