"""A solver's codemod, and the claim that files on a branch are its output."""

import hashlib

from pydantic import Field

from haltwright.model.record import Record
from haltwright.model.summary import CodemodSummary

SCRIPT_NAME = r"^\w[\w.-]{0,99}$"


class Codemod(Record):
    """A script that edits the files it is given, or else a pattern and its rewrite."""

    check: str = ""  # whose findings it clears
    name: str = Field(default="codemod", pattern=SCRIPT_NAME)  # the script's file name
    script: str = ""  # its text
    language: str = ""
    pattern: str = ""
    rewrite: str = ""

    @property
    def text(self) -> str:
        """All that a reviewer has to read."""
        rule = f"language: {self.language}\npattern: {self.pattern}\nrewrite: {self.rewrite}\n"
        return self.script or rule

    @property
    def id(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:8]


class CodemodUse(Record):
    """A codemod whose edits are on the branch."""

    codemod: Codemod
    parent: str = Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")  # the commit that it ran on
    given: tuple[str, ...]  # its arguments
    exact: tuple[str, ...]  # the files whose whole change, from base to head, is its output

    @property
    def summary(self) -> CodemodSummary:
        codemod = self.codemod
        return CodemodSummary(id=codemod.id, check=codemod.check, exact_files=len(self.exact))

    def __str__(self) -> str:
        return str(self.summary)
