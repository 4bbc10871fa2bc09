"""The tables that tell the judge what a change may do."""

from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from haltwright.model.config.section import Count, ProjectPaths, Section, Strings
from haltwright.model.errors import did_you_mean

Setting = Literal["reject", "review", "off"]
EVERYWHERE = "**"
ARROW = "->"


class Scope(Section):
    roots: Strings = ()
    allow: Strings = ()
    forbid: Strings = ()
    dependencies: Strings = ()
    max_files: Count | None = None
    max_lines: Count | None = None


class Expect(Section):
    symbols: Strings = ()
    tests: Strings = ()
    config: Strings = ()


class JudgeKeys(Section):
    scope: Scope = Field(default_factory=Scope)
    expect: Expect = Field(default_factory=Expect)
    rules: dict[str, Setting | dict[str, Setting]] = {}

    def settings_of(self, rule: str) -> dict[str, Setting]:
        """Return a rule's setting for each path pattern, in the order written."""
        given = self.rules.get(rule, {})
        return given if isinstance(given, dict) else {EVERYWHERE: given}

    @field_validator("rules", mode="before")
    @classmethod
    def _known_settings(cls, rules: Any) -> Any:
        known = get_args(Setting)
        for name, given in rules.items() if isinstance(rules, dict) else ():
            for setting in given.values() if isinstance(given, dict) else [given]:
                if isinstance(setting, dict):
                    raise ValueError(f"put each path under `{name}` in quotes")
                if setting not in known:
                    hint = did_you_mean(str(setting), known)
                    raise ValueError(f"`{name}` cannot be `{setting}`. {hint}")
        return rules


class Drift(Section):
    api: Strings = ()
    openapi: ProjectPaths = ()
    openapi_run: Strings = ()
    layers: Strings = ()
    forbid: Strings = ()
    behaviour: Literal["off", "review", "reject"] = "off"
    samples: Strings = ()
    golden: Strings = ()
    covered: bool = False

    @field_validator("layers")
    @classmethod
    def _layers_are_distinct(cls, layers: tuple[str, ...]) -> tuple[str, ...]:
        if len(layers) == 1 or len(set(layers)) < len(layers):
            raise ValueError("list two or more different layers, from the top one down")
        return layers

    @field_validator("forbid")
    @classmethod
    def _rules_are_pairs(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        for rule in rules:
            sides = [side.strip() for side in rule.split(ARROW)]
            if len(sides) != 2 or not all(sides):
                raise ValueError(f"write `{rule}` as `IMPORTER {ARROW} IMPORTED`")
        return rules
