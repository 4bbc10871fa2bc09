"""Asks read-only roles a question about a tree."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from haltwright.campaign.agent_calls.call import Call, call_agent
from haltwright.campaign.campaign import Campaign
from haltwright.model.events.campaign import Resumed
from haltwright.model.reply import Reply
from haltwright.system.threads import in_parallel

_TRIES_PER_RUN = 2


@dataclass(frozen=True)
class Answer:
    role: str
    reply: Reply
    silence: str = ""  # why there is no usable reply

    @property
    def approves(self) -> bool:
        return not self.silence and self.reply.verdict == "approve"

    @property
    def remarks(self) -> list[str]:
        """The reply's summary and findings."""
        return [text for text in (self.reply.summary, *map(str, self.reply.findings)) if text]


def ask_all(
    campaign: Campaign, questions: Sequence[Call], *, retry_silent: bool = True
) -> list[Answer]:
    """Ask for verdicts in parallel."""
    ask_one = functools.partial(ask, campaign, retry_silent=retry_silent)
    return in_parallel(ask_one, questions, max(1, len(questions)), campaign.workspace.cancel)


def ask(
    campaign: Campaign, question: Call, *, needs_verdict: bool = True, retry_silent: bool = True
) -> Answer:
    """Ask one role, and once more if its reply cannot be used.

    With `retry_silent`, failures in earlier runs do not count, since the agent may work by now.
    """
    resumed = campaign.state.last(Resumed)
    failures, asked = 0, question
    for retry in itertools.count(1):
        finished = call_agent(campaign, asked)
        missing = "it gave no verdict" if needs_verdict and not finished.reply.verdict else ""
        problem = finished.failure or missing or ("" if finished.replied else "it gave no reply")
        if not problem:
            return Answer(question.role, finished.reply)
        if not resumed or finished.elapsed > resumed.elapsed:
            failures += 1
        reminder = f"\nYour last run could not be used: {problem}. End with the JSON object.\n"
        asked = replace(question, key=f"{question.key}/{retry}", brief=question.brief + reminder)
        is_new = (asked.key, finished.tree) not in campaign.state.calls
        if failures == _TRIES_PER_RUN or (is_new and retry >= _TRIES_PER_RUN and not retry_silent):
            break
    complaint = finished.replace(failure=problem).complaint
    return Answer(question.role, Reply(), f"the {question.role} failed twice: {complaint}")


def needs_person(answers: Sequence[Answer]) -> str:
    """Say why these answers need a person: an escalation, or else a role that gave no reply."""
    for answer in answers:
        if answer.reply.verdict == "escalate":
            reasons = "; ".join(answer.remarks) or "it gave no reason"
            return f"the {answer.role} escalated: {reasons}"
    return next((answer.silence for answer in answers if answer.silence), "")


def is_escalated(answers: Sequence[Answer]) -> bool:
    return any(answer.reply.verdict == "escalate" for answer in answers)
