"""The base of every table in the config, and the value types that tables share."""

from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from haltwright.model.errors import did_you_mean
from haltwright.model.record import Record


def _wrap_string(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _inside_project(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError(f"`{text}` must be a path inside the project")
    return str(path)


Strings = Annotated[tuple[str, ...], BeforeValidator(_wrap_string)]
ProjectPath = Annotated[str, AfterValidator(_inside_project)]
ProjectPaths = Annotated[tuple[ProjectPath, ...], BeforeValidator(_wrap_string)]
Shell = Annotated[str, Field(pattern=r"\S")]
Seconds = Annotated[float, Field(gt=0, strict=True)]
Count = Annotated[int, Field(ge=1, strict=True)]


class Section(Record):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key `{key}`. {did_you_mean(key, known)}")
        return data
