"""The whole of `haltwright.toml`."""

import re
from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from haltwright.model.config.agents import AgentKeys
from haltwright.model.config.checks import Check
from haltwright.model.config.judge import Drift, JudgeKeys
from haltwright.model.config.limits import Limits
from haltwright.model.config.protocols import PhaseKeys, SpecKeys, TaskKeys
from haltwright.model.config.section import ProjectPath, ProjectPaths, Shell, Strings
from haltwright.model.config_file import FILE_NAME
from haltwright.model.criterion import Comparison
from haltwright.model.errors import HaltwrightError, did_you_mean

_JUDGED_MEASURE = "opportunities"
_NAME = re.compile(r"(?!.*\.\.)(?!.*\.lock$)\w[\w.-]{0,99}(?<!\.)")


def validate_name(name: str) -> str:
    """Check that a campaign's name can be part of a branch, a ref and a folder."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"`{name}` cannot name a branch; use letters, digits, `-` and `_`")
    return name


class Config(AgentKeys, JudgeKeys, PhaseKeys, SpecKeys, TaskKeys):
    name: str = "campaign"
    goal: str = ""
    until: Strings = ()
    protocol: str = "loop"
    setup: Shell | None = None
    teardown: Shell | None = None
    copies: ProjectPaths = Field(default=(), alias="copy")
    withhold_env: Strings = ()
    formatter: Shell | None = None
    replays: int = Field(default=3, ge=0, le=100)
    prompts: str | None = None
    learnings: ProjectPath | None = None
    signing_key: str | None = None

    declared_checks: dict[str, Check] = Field(default={}, alias="checks")
    limits: Limits = Field(default_factory=Limits)
    drift: Drift = Field(default_factory=Drift)

    @classmethod
    def parse(cls, data: dict[str, Any], origin: str = FILE_NAME) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise HaltwrightError(f"{origin}: {describe_errors(error)}") from None

    def as_written(self) -> dict[str, Any]:
        """Return only the keys that were given, which is the form stored in the ledger."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    @property
    def checks(self) -> dict[str, Check]:
        """The checks that can be measured."""
        declared = self.declared_checks.items()
        return {name: check for name, check in declared if check.measure != _JUDGED_MEASURE}

    @property
    def open_goal(self) -> str | None:
        """The check that counts what a model still sees to improve, if there is one."""
        return min(self.declared_checks.keys() - self.checks.keys(), default=None)

    @property
    def criterion(self) -> list[Comparison]:
        """The comparisons that can be measured."""
        comparisons = map(Comparison.parse, self.until)
        return [comparison for comparison in comparisons if comparison.check in self.checks]

    _name = field_validator("name")(validate_name)

    @field_validator("withhold_env")
    @classmethod
    def _are_variable_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        """Refuse a pattern or a `$NAME`, which would silently match nothing."""
        if not all(re.fullmatch(r"[\w.-]+", name) for name in names):
            raise ValueError('give each variable\'s exact name, as in ["GH_TOKEN", "NPM_TOKEN"]')
        return names

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for name in self.declared_checks:
            if not re.fullmatch(r"[\w-]+", name):
                raise ValueError(f"checks: use only letters, digits, `-` and `_` in `{name}`")
        for comparison in map(Comparison.parse, self.until):
            if comparison.check not in self.declared_checks:
                raise ValueError(
                    f"until: `{comparison}` needs a table [checks.{comparison.check}]. "
                    + did_you_mean(comparison.check, self.declared_checks)
                )
        return self


def describe_errors(error: ValidationError) -> str:
    """Format Pydantic's errors as `key: problem` lines."""
    lines = []
    for problem in error.errors()[:5]:
        where = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        lines.append(f"{where}: {message}" if where else message)
    return "\n".join(lines)
