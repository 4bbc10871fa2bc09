"""The `[drift]` table."""

from typing import Literal

from pydantic import field_validator

from haltwright.model.config.section import InnerPaths, Section, Strings

ARROW = "->"


class Drift(Section):
    api: Strings = ()
    openapi: InnerPaths = ()
    openapi_run: Strings = ()
    layers: Strings = ()
    forbid: Strings = ()
    behaviour: Literal["off", "review", "reject"] = "off"
    samples: Strings = ()
    golden: Strings = ()
    covered: bool = False

    @field_validator("layers")
    @classmethod
    def _an_order(cls, layers: tuple[str, ...]) -> tuple[str, ...]:
        if len(layers) == 1 or len(set(layers)) < len(layers):
            raise ValueError("list two or more different layers, from the top one down")
        return layers

    @field_validator("forbid")
    @classmethod
    def _pairs(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        for rule in rules:
            if [bool(side.strip()) for side in rule.split(ARROW)] != [True, True]:
                raise ValueError(f"write `{rule}` as `IMPORTER {ARROW} IMPORTED`")
        return rules
