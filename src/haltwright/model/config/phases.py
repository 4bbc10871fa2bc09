"""The keys of the phases protocol."""

from typing import Literal

from haltwright.model.config.section import Section


class PhaseKeys(Section):
    mode: Literal["gated", "autonomous", "tracks"] = "gated"
