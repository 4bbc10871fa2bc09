"""The keys of a campaign that follows a plan."""

from pathlib import PurePosixPath

from pydantic import Field, field_validator

from haltwright.model.config.section import Section, Strings
from haltwright.model.errors import did_you_mean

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
