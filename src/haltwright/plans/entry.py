"""What a plan format reads, before ids and dependencies are checked."""

from dataclasses import dataclass, field

from haltwright.model.errors import HaltwrightError

MOST_TASKS = 5000

Span = tuple[int, int]  # of the file's text


@dataclass(frozen=True)
class Mark:
    """Where a file says whether something is done, and what it says there once it is."""

    span: Span
    done: bool
    ticked: str = "x"
    note: Span | None = None  # where a failure is annotated
    unticked: str = " "


@dataclass
class Entry:
    id: str  # empty if the plan gives none
    title: str
    line: int
    text: str
    marks: list[Mark] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    section: int = 0  # the line of the heading that it is under
    finished: bool = False  # it has no mark, and is said to be done

    @property
    def done(self) -> bool:
        return all(mark.done for mark in self.marks) if self.marks else self.finished


@dataclass
class ParsedPlan:
    entries: list[Entry]
    boundaries: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class PlanError(HaltwrightError):
    """What makes a plan unusable, and where."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
