"""The keys of the tasks, phases and spec protocols."""

from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import Field, field_validator

from haltwright.model.config.section import ProjectPath, Section, Strings
from haltwright.model.errors import HaltwrightError, did_you_mean

BUILDERS = ("engineer", "simplifier", "logger")
REVIEWERS = ("contrarian", "skeptic", "architect", "pentester", "systems", "red_team")


class TaskKeys(Section):
    plan: str | None = None
    start: str | None = Field(default=None, alias="from", coerce_numbers_to_str=True)
    pipeline: Strings = (*BUILDERS, "tests", "contrarian")
    logging_spec: str | None = None
    records: str | None = None

    @field_validator("pipeline")
    @classmethod
    def _stages_are_known(cls, stages: tuple[str, ...]) -> tuple[str, ...]:
        known = (*BUILDERS, "tests", *REVIEWERS)
        for stage in stages:
            if stage not in known:
                raise ValueError(f"unknown stage `{stage}`. {did_you_mean(stage, known)}")
        if stages[:1] != ("engineer",):
            raise ValueError("the first stage must be `engineer`")
        return stages

    @field_validator("records")
    @classmethod
    def _is_a_folder_of_the_project(cls, folder: str) -> str:
        path = PurePosixPath(folder)
        if path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
            raise ValueError(f"`{folder}` must be a folder inside the project")
        return str(path)


class Phases(Section):
    refuters: int = Field(default=3, ge=2, le=3, strict=True)
    unanimous: bool = False
    pentester: bool = False  # put the pentester on every panel
    tracks: int = Field(default=4, ge=1, le=26, strict=True)
    models: dict[str, str] = {}  # the implementer's model, by the phase's id in the plan
    skip: Strings = ()


class PhaseKeys(Section):
    mode: Literal["gated", "autonomous", "tracks"] = "gated"
    phases: Phases = Field(default_factory=Phases)


def drop_skipped_checks(table: dict[str, Any]) -> dict[str, Any]:
    """Remove the checks that `phases.skip` names from a new campaign's config."""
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
    return table | {"checks": {name: check for name, check in checks.items() if name not in names}}


class SpecKeys(Section):
    spec: ProjectPath | None = None
    approve_spec: bool = False
    audit_tokens: int = Field(default=100_000, ge=100)

    @property
    def spec_path(self) -> str:
        return self.spec or "SPEC.md"
