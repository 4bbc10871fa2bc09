"""The keys of a campaign that follows a plan."""

from haltwright.model.config.section import Section


class TaskKeys(Section):
    plan: str | None = None
