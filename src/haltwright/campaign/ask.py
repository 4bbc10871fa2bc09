"""Puts a question about a tree to read-only roles, in parallel."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from haltwright.campaign.agent_calls.call import Call, call
from haltwright.campaign.campaign import Campaign
from haltwright.model.events.campaign import Resumed
from haltwright.model.reply import Reply
from haltwright.system.threads import in_parallel

_CHANCES = 2


@dataclass(frozen=True)
class Answer:
    role: str
    reply: Reply
    silence: str = ""  # why there is no usable reply, after a second chance

    @property
    def approves(self) -> bool:
        return not self.silence and self.reply.verdict == "approve"


def ask(
    campaign: Campaign, questions: Sequence[Call], *, judging: bool = True, again: bool = True
) -> list[Answer]:
    """Each role's answer. A role that is `judging` owes a verdict: silence is not approval.

    A role that was silent in an earlier run is asked `again`, since it may have been repaired.
    """
    return in_parallel(
        lambda question: _answer(campaign, question, judging, again),
        questions,
        max(1, len(questions)),
        campaign.workspace.cancel,
    )


def _answer(campaign: Campaign, question: Call, judging: bool, again: bool) -> Answer:
    resumed = campaign.state.last(Resumed)
    chances, asked = _CHANCES, question
    for retry in itertools.count(1):
        finished = call(campaign, asked)
        missing = "it gave no verdict" if judging and not finished.reply.verdict else ""
        problem = finished.failure or missing or ("" if finished.replied else "it gave no reply")
        if not problem:
            return Answer(question.role, finished.reply)
        chances -= not resumed or finished.elapsed > resumed.elapsed
        reminder = f"\nYour last run could not be used: {problem}. End with the JSON object.\n"
        asked = replace(question, key=f"{question.key}/{retry}", brief=question.brief + reminder)
        is_new = (asked.key, finished.tree) not in campaign.state.calls
        if not chances or (is_new and retry >= _CHANCES and not again):
            break
    complaint = finished.replace(failure=problem).complaint
    return Answer(question.role, Reply(), f"the {question.role} failed twice: {complaint}")
