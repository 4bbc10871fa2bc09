"""What the campaign has learnt, read from the ledger and distilled to fit a brief.

Lane A is hard: a measurement or a person stands behind it. B is a preference and C a heuristic.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from haltwright.campaign.campaign import Campaign
from haltwright.ledger.state import State
from haltwright.model.events import Event
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.campaign import Answered, Inherited
from haltwright.model.events.loop import Seeded
from haltwright.model.events.steps import Judged
from haltwright.model.text import count, one_line, short_list
from haltwright.system import files

_LONGEST = 600
_PERSON = "a person"


@dataclass(frozen=True)
class Lesson:
    lane: str
    text: str
    source: str
    step: str = ""

    def __str__(self) -> str:
        origin = f"{self.source}, step {self.step}" if self.step else self.source
        return f"[{self.lane}] {self.text} ({origin})"


def lessons(state: State) -> list[Lesson]:
    """Each once, the last to be dropped first: by lane, then a person's word, then the newest."""
    best: dict[str, Lesson] = {}
    for event in reversed(state.among(CallFinished, Judged, Seeded, Inherited, Answered)):
        for lesson in _taught_by(event):
            key = " ".join(re.findall(r"\w+", lesson.text.casefold()))
            if key and (key not in best or _rank(lesson) < _rank(best[key])):
                best[key] = lesson
    return sorted(best.values(), key=_rank)


def distilled(ranked: list[Lesson], room: int, rest: str) -> list[str]:
    """The lines that fit in `room` bytes. The others are counted, and `rest` says where."""
    lines: list[str] = []
    for kept, lesson in enumerate(ranked):
        room -= len(str(lesson).encode()) + 3
        if room < 0:
            left = ranked[kept:]
            hard = sum(each.lane == "A" for each in left)
            warning = f", {hard} of them in lane A, which you must follow" if hard else ""
            return [*lines, f"{count(len(left), 'more learning')} did not fit{warning}. {rest}"]
        lines.append(str(lesson))
    return lines


def learnings_log(state: State) -> dict[str, str]:
    """All the lessons, as a file for an agent to read."""
    listed = "".join(f"- {lesson}\n" for lesson in lessons(state))
    return {"learnings.md": f"# Learnings\n\n{listed}"}


def write_records(campaign: Campaign) -> None:
    for name, text in learnings_log(campaign.state).items():
        files.write_atomic(campaign.locations.folder / name, text)


def _rank(lesson: Lesson) -> tuple[str, bool]:
    return lesson.lane, lesson.source != _PERSON


def _taught_by(event: Event) -> Iterator[Lesson]:
    match event:
        case CallFinished():
            for each in event.reply.learnings:
                lane = max(each.lane, "B")  # an agent's word is no measurement
                yield Lesson(lane, one_line(each.text, _LONGEST), event.role, _step(event.key))
        case Judged():
            broke = [
                f.message.split()[0] for f in event.verdict.findings if f.rule == "test-failed"
            ]
            if broke:
                text = (
                    f"An attempt broke {short_list(broke)}: "
                    "keep the behaviour that is pinned there."
                )
                yield Lesson("A", one_line(text, _LONGEST), "measured", _step(event.key))
        case Seeded():
            yield from (
                Lesson(each.lane, one_line(each.text, 4000), _PERSON) for each in event.learnings
            )
        case Inherited():
            for text in event.learnings:
                yield Lesson("C", one_line(text, _LONGEST), "another repository")
        case Answered() if event.note:
            yield Lesson("A", one_line(event.note, 4000), _PERSON)


def _step(key: str) -> str:
    return key.partition("/")[0]
