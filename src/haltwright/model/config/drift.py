"""The `[drift]` table."""

from haltwright.model.config.section import Section, Strings


class Drift(Section):
    api: Strings = ()
