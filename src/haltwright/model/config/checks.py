"""A `[checks.NAME]` table."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Self

from pydantic import Field, model_validator

from haltwright.model.config.section import Seconds, Section, Shell, Strings

_KEYS_BY_KIND = {
    "run": {"format", "report", "parallel", "flaky", "timeout", "canary"},
    "pattern": {"language", "rewrite", "paths"},
    "measure": {"limit", "paths"},
}


class Check(Section):
    run: Shell | None = None
    format: str | None = None
    report: str | None = None
    parallel: bool = False
    flaky: Strings = ()
    timeout: Seconds | None = None
    canary: bool = True
    fix: Shell | None = None

    pattern: str | None = None
    language: str | None = None
    rewrite: str | None = None

    measure: str | None = None
    limit: int | None = Field(default=None, ge=0)
    paths: Strings = ()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _KEYS_BY_KIND if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError("a check needs exactly one of `run`, `pattern` and `measure`")
        if stray := sorted(self.model_fields_set - _KEYS_BY_KIND[kinds[0]] - {*kinds, "fix"}):
            raise ValueError(f"`{stray[0]}` means nothing beside `{kinds[0]}`")
        if self.pattern is not None and not self.language:
            raise ValueError('a `pattern` needs its `language`, as in language = "python"')
        if self.fix and self.rewrite is not None:
            raise ValueError("give `fix` or `rewrite`, not both")
        return self


def matches_test(test: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern is the test's id, a glob for it, or a folder, file or class that has it."""
    return any(
        fnmatchcase(test, pattern) or re.match(rf"{re.escape(pattern)}($|::|[/.\[]| >)", test)
        for pattern in (written.removeprefix("./").rstrip("/") for written in patterns)
    )
