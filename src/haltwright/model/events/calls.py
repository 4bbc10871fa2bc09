"""Events around one call of an agent."""

from haltwright.model.events import Event
from haltwright.model.reply import Reply


class CallStarted(Event):
    """Written before the agent starts. Its attachment `brief.md` is what the agent was told."""

    kind = "call-started"

    key: str
    role: str
    task: str = ""
    model: str = ""


class CallFinished(Event):
    """Its attachment `transcript.log` is what the agent printed."""

    kind = "call-finished"

    key: str
    role: str
    tree: str  # the tree that it was given
    candidate: str  # the commit that holds what it left
    reply: Reply
    failure: str = ""
    discarded_edits: bool = False  # a read-only role changed the tree
    usd: float | None = None
    seconds: float = 0

    def headline(self) -> str:
        said = self.failure or self.reply.blocked or self.reply.summary or self.reply.verdict
        note = " (its edits were discarded)" if self.discarded_edits else ""
        return f"{self.role}: {said or 'finished'}{note}"
