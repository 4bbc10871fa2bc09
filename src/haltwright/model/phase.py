"""What a phase is allowed to do, and what it made."""

from haltwright.model.record import Record
from haltwright.model.verdict import Verdict, Waiver


class PhaseScope(Record):
    title: str
    text: str  # the plan's item, as it read when it was scoped
    summary: str = ""
    files: tuple[str, ...]
    dependencies: tuple[str, ...] = ()
    acceptance: tuple[str, ...]
    non_goals: tuple[str, ...] = ()
    seats: dict[str, tuple[str, ...]] = {}  # who sits on its panel, and the signs that seat each
    sensitive: tuple[str, ...] = ()  # the signs that it is


class Candidate(Record):
    """Green work, with what its handoff is written from."""

    commit: str
    verdict: Verdict
    waivers: tuple[Waiver, ...] = ()
    said: tuple[str, ...] = ()  # by the roles that built and reviewed it
    learnings: tuple[str, ...] = ()
