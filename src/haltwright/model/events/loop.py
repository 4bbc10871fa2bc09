"""Events of the loop protocol."""

from haltwright.model.events import Event
from haltwright.model.reply import Learning, Remark


class Seeded(Event):
    """What the user's learnings file said when the campaign began."""

    kind = "seeded"

    goal: str = ""
    learnings: tuple[Learning, ...] = ()


class Scouted(Event):
    """The scout's root causes, in the order in which it would tackle them."""

    kind = "scouted"

    summary: str = ""
    causes: tuple[Remark, ...] = ()
