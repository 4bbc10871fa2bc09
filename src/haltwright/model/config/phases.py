"""The keys of the phases protocol."""

from typing import Any, Literal

from pydantic import Field

from haltwright.model.config.section import Section, Strings
from haltwright.model.errors import HaltwrightError, did_you_mean


class Phases(Section):
    refuters: int = Field(default=3, ge=2, le=3, strict=True)
    unanimous: bool = False
    pentester: bool = False  # sits on every panel
    tracks: int = Field(default=4, ge=1, le=26, strict=True)
    models: dict[str, str] = {}  # the implementer's model, by the phase's id in the plan
    skip: Strings = ()


class PhaseKeys(Section):
    mode: Literal["gated", "autonomous", "tracks"] = "gated"
    phases: Phases = Field(default_factory=Phases)


def without_skipped(table: dict[str, Any]) -> dict[str, Any]:
    """A new campaign's config, less the checks that `phases.skip` names."""
    phases, checks = table.get("phases"), table.get("checks", {})
    skip = phases.get("skip", []) if isinstance(phases, dict) else []
    names = [skip] if isinstance(skip, str) else skip
    if not names or not isinstance(names, list) or not isinstance(checks, dict):
        return table  # a wrong type is reported when the config is parsed
    for name in map(str, names):
        if name not in checks:
            raise HaltwrightError(
                f"phases.skip: there is no check `{name}`. {did_you_mean(name, checks)}"
            )
    return table | {"checks": {name: each for name, each in checks.items() if name not in names}}
