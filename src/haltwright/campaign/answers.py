"""Runs a step whose green candidate waits for a person when its reviewers do not decide."""

from dataclasses import replace

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.step import Blocked, GivenUp, Good, Work, step
from haltwright.ledger.answers import answers_to_open_step, read_answers
from haltwright.model.events.steps import GaveUp, Landed


def step_with_ruling(campaign: Campaign, work: Work) -> Good | GivenUp | Blocked | None:
    """The step's result, or None if a person sent its candidate back, which closes the step.

    Until there is an answer, the step stays open and the run ends as blocked.
    """
    state = campaign.state
    ruled = answers_to_open_step(state).ruling is not None
    context = {**work.context, "revision": read_answers(state.since(Landed)).revision}
    result = step(campaign, replace(work, context=context, ruled=ruled))
    if not (isinstance(result, Blocked) and result.pending):
        return result
    answers = answers_to_open_step(state)  # the step may have made a new candidate
    if not answers:
        raise Halt("blocked", result.reason)
    if answers.approved:
        return result.pending
    reason = f"{result.reason} {answers.revision}".rstrip()
    campaign.record(GaveUp(step=work.step.step, reason=reason, blocked=True))
    return None
