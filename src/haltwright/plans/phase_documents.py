"""`SCOPE-N.md`, `PHASE-N.md` and `TRACKS.md`. An agent's words stay text in them."""

import re
from collections.abc import Iterable, Sequence

from haltwright.model.events.phases import Candidate, Partitioned, PhaseScope, ScopeApproved
from haltwright.model.plan import Task
from haltwright.model.text import one_line, printable
from haltwright.plans.roadmap import Roadmap
from haltwright.system.secrets import redact

_LONGEST_LINE = 2000


def scope_document(number: int, scope: PhaseScope, approved_by: Sequence[str] = ()) -> str:
    approval = f"Approved by the {', the '.join(approved_by)}." if approved_by else ""
    return _document(
        f"# Scope {number}: {_inert(scope.title)}",
        _inert(scope.summary),
        _section("Files", map(_code, scope.files)),
        _section("New dependencies", map(_code, scope.dependencies)),
        _section("Acceptance criteria", map(_inert, scope.acceptance)),
        _section("Non-goals", map(_inert, scope.non_goals)),
        _section("Sensitive", map(_inert, scope.sensitive)) if scope.sensitive else "",
        approval,
    )


def phase_document(
    roadmap: Roadmap,
    approved: ScopeApproved,
    made: Candidate,
    changed: Iterable[str],
    following: Task | None,
) -> str:
    before, after = made.verdict.before, made.verdict.after
    return _document(
        f"# Phase {approved.number}: {_inert(approved.scope.title)}",
        roadmap.stamp(roadmap.items[approved.item]),
        _section("What was done, and what the refuters said", map(_inert, made.said)),
        _section("Files changed", map(_code, changed)),
        _section("Acceptance criteria", map(_inert, approved.scope.acceptance)),
        _section("Validation", (f"{n}: {before.get(n)} before, {after[n]} after" for n in after)),
        _section("Left out on purpose", map(_inert, approved.scope.non_goals)),
        _section("For later phases", map(_inert, made.learnings)),
        _section("Next", [_item(following)] if following else []),
    )


def tracks_document(roadmap: Roadmap, partition: Partitioned) -> str:
    tracks = [
        _section(
            f"Track {name}",
            [
                *(_item(roadmap.items[item]) for item in items if item in roadmap.items),
                f"Footprint: {', '.join(map(_code, partition.footprints[name]))}",
            ],
        )
        for name, items in partition.tracks.items()
    ]
    contract = printable(redact(partition.conventions)).strip()
    fence = _longer_than_its_backticks(contract, 3)
    return _document(
        f"# Tracks of {_code(roadmap.name)}",
        f"## Conventions contract\n\n{fence}text\n{contract}\n{fence}",
        *tracks,
    )


def _document(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(heading: str, lines: Iterable[str]) -> str:
    return f"## {heading}\n\n" + ("\n".join(f"- {line}" for line in lines) or "None.")


def _item(item: Task) -> str:
    return f"{_code(item.id)} {_inert(item.title)}"


def _inert(text: str) -> str:
    """One line with no HTML and no link, which opens no heading or fence."""
    line = one_line(redact(text), _LONGEST_LINE)
    line = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", line).replace("](", "] (")
    return re.sub(r"^(?=[#>]|```|~~~)", r"\\", line)


def _code(text: str) -> str:
    line = one_line(redact(text), _LONGEST_LINE)
    ticks, gap = _longer_than_its_backticks(line, 1), " " * ("`" in line)
    return f"{ticks}{gap}{line}{gap}{ticks}"


def _longer_than_its_backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
