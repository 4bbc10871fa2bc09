"""Events of a campaign that is one of a fleet's."""

from haltwright.model.events import Event


class Inherited(Event):
    """What agents had learnt in the fleet's other repositories when this one began."""

    kind = "inherited"

    learnings: tuple[str, ...]
