"""The tables that tell the judge what a change may do."""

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
