"""Events around one call of an agent."""

import time

from haltwright.model.codemod import Codemod
from haltwright.model.events import Event
from haltwright.model.reply import Reply


class CallStarted(Event):
    """Written before the agent starts. Its attachment `brief.md` is what the agent was told."""

    kind = "call-started"

    key: str
    role: str
    task: str = ""
    model: str = ""
    tool: str = ""  # empty for a command agent


class CallFinished(Event):
    """Its attachment `transcript.log` is what the agent printed."""

    kind = "call-finished"

    key: str
    role: str
    agent: str = ""  # its label
    tree: str  # the tree that it was given
    candidate: str  # the commit that holds what it left
    reply: Reply
    codemod: Codemod | None = None  # the one that the reply offers, with its script's text
    codemod_problem: str = ""  # why the offer was dropped
    failure: str = ""
    replied: bool = True  # whether it gave a JSON object at all
    unanswered: bool = False  # it made no edit that counts, and failed or gave an empty reply
    last_words: str = ""  # what it said or was refused, if it left no edit and no verdict
    void: bool = False  # it failed through no fault of the agent's, and is made again
    discarded_edits: bool = False  # a read-only role changed the tree
    usd: float | None = None  # None when the cost is unknown
    notional: bool = False  # a subscription paid, and `usd` is what a key would have
    tokens: int = 0  # of every kind
    seconds: float = 0

    @property
    def complaint(self) -> str:
        """How the call failed and what the agent last said, as far as either is known."""
        if not self.failure or self.last_words in self.failure:
            return self.failure or self.last_words
        return f"{self.failure}; it said: {self.last_words}"

    def headline(self) -> str:
        failure = self.complaint if self.unanswered else self.failure
        text = failure or self.reply.blocked or self.reply.summary or self.reply.verdict
        if text == self.reply.verdict and self.reply.findings:
            text = f"{text}: {self.reply.findings[0]}"
        note = " (its edits were discarded)" if self.discarded_edits else ""
        note += " (this costs no attempt)" if self.void else ""
        note += f" (its codemod is dropped: {self.codemod_problem})" if self.codemod_problem else ""
        return f"{self.role}: {text or 'finished'}{note}"


class Paused(Event):
    """An agent is not to be called for a while."""

    kind = "paused"

    agent: str
    until: float  # seconds since the epoch
    reason: str

    def headline(self) -> str:
        when = time.strftime("%a %H:%M:%S", time.localtime(self.until))
        return f"waiting for {self.agent} until {when}: {self.reason}"


class OutsideChanged(Event):
    """Something outside an agent's worktree changed while it ran."""

    kind = "trespassed"

    role: str
    place: str  # refs, hooks, settings, checkout or environment
    names: tuple[str, ...]
    message: str  # what happened, and the repair

    def headline(self) -> str:
        return f"warning: while the {self.role} ran, {self.message}"


class CallSkipped(Event):
    """A call was not made, since it could not have changed the outcome."""

    kind = "call-skipped"

    key: str  # that the call would have had
    role: str
    tree: str
    reason: str

    def headline(self) -> str:
        return f"skipped the {self.role}: {self.reason}"
