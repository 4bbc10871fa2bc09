"""The tables that tell the judge what a change may do."""

from pydantic import Field

from haltwright.model.config.section import Count, Section, Strings


class Scope(Section):
    roots: Strings = ()
    allow: Strings = ()
    forbid: Strings = ()
    max_files: Count | None = None
    max_lines: Count | None = None


class Expect(Section):
    symbols: Strings = ()
    tests: Strings = ()
    config: Strings = ()


class JudgeKeys(Section):
    scope: Scope = Field(default_factory=Scope)
    expect: Expect = Field(default_factory=Expect)
