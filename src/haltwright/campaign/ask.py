"""Puts a question about a tree to read-only roles, in parallel."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from haltwright.campaign.calls import Call, call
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


def ask(campaign: Campaign, questions: Sequence[Call], *, judging: bool = True) -> list[Answer]:
    """Each role's answer. A role that is `judging` owes a verdict: silence is not approval."""
    return in_parallel(
        lambda question: _answer(campaign, question, judging),
        questions,
        max(1, len(questions)),
        campaign.workspace.cancel,
    )


def _answer(campaign: Campaign, question: Call, judging: bool) -> Answer:
    # Chances start again when a person resumes the campaign, presumably with the agent repaired.
    resumed = campaign.state.last(Resumed)
    chances, asked = _CHANCES, question
    for retry in itertools.count(1):
        finished = call(campaign, asked)
        missing = "it gave no verdict" if judging and not finished.reply.verdict else ""
        problem = finished.failure or missing or ("" if finished.replied else "it gave no reply")
        if not problem:
            return Answer(question.role, finished.reply)
        chances -= not resumed or finished.elapsed > resumed.elapsed
        if not chances:
            break
        reminder = f"\nYour last run could not be used: {problem}. End with the JSON object.\n"
        asked = replace(question, key=f"{question.key}/{retry}", brief=question.brief + reminder)
    return Answer(question.role, Reply(), f"the {question.role} failed twice: {problem}")
