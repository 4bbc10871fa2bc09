"""Events in the life of a codemod. `key` says where it came from: a step, or the fleet."""

from haltwright.model.codemod import Codemod
from haltwright.model.events import Event
from haltwright.model.text import count


class CodemodApproved(Event):
    """A reviewer has read it. A step's codemod may run once that step has landed."""

    kind = "codemod-approved"

    key: str
    codemod: Codemod


class CodemodRan(Event):
    kind = "codemod-ran"

    key: str
    codemod: Codemod
    parent: str
    given: tuple[str, ...]
    output: str  # a commit on no branch, with all of its edits
    edited: int

    def headline(self) -> str:
        return f"codemod {self.codemod.id} edited {self.edited} of {count(len(self.given), 'file')}"


class CodemodSetAside(Event):
    """The edits that are not kept. Their files go back to the solvers."""

    kind = "codemod-set-aside"

    key: str
    reasons: dict[str, str]  # by path

    def headline(self) -> str:
        path, reason = next(iter(self.reasons.items()))
        files = count(len(self.reasons), "file")
        return f"set aside the codemod's edits of {files}, such as {path}: {reason}"


class CodemodDropped(Event):
    """Nothing of it is kept."""

    kind = "codemod-dropped"

    key: str
    reason: str

    def headline(self) -> str:
        return f"dropped the codemod: {self.reason}"
