"""Applies a person's answer to a step that was waiting for one."""

from dataclasses import replace

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.step import Blocked, GivenUp, Good, Work, run_step
from haltwright.ledger.answers import answers_to_open_step, read_answers
from haltwright.model.events.steps import GaveUp, Landed


def run_step_with_ruling(campaign: Campaign, work: Work) -> Good | Blocked | None:
    """Run a step. Return None, with the step closed, if it gave up or a person sent it back.

    If the reviewers cannot decide on a green candidate, the step stays open and the run ends as
    blocked until a person answers.
    """
    state = campaign.state
    has_ruling = answers_to_open_step(state).ruling is not None
    reviewers = replace(work.reviewers, retry_silent=not has_ruling)
    context = {**work.context, "revision": read_answers(state.since(Landed)).revision}
    result = run_step(campaign, replace(work, reviewers=reviewers, context=context))
    if isinstance(result, GivenUp):
        objections = result.persistent_objections
        campaign.record(GaveUp(step=work.step.step, reason=result.reason, objections=objections))
        return None
    if isinstance(result, Good) or not result.pending:
        return result
    answers = answers_to_open_step(state)  # the step may have made a new candidate
    if not answers:
        raise Halt("blocked", result.reason)
    if answers.approved:
        return result.pending
    reason = f"{result.reason} {answers.revision}".rstrip()
    campaign.record(GaveUp(step=work.step.step, reason=reason, blocked=True))
    return None
