"""Writes `SCOPE-N.md`, `PHASE-N.md` and `TRACKS.md`, with agents' words escaped."""

import re
from collections.abc import Iterable, Sequence

from haltwright.model.events.phases import Candidate, Partitioned, PhaseScope, ScopeApproved
from haltwright.model.metric_text import metric_changes
from haltwright.model.plan import Task
from haltwright.model.text import backtick_fence, one_line, printable
from haltwright.plans.roadmap import Roadmap
from haltwright.system.secrets import redact

_LONGEST_LINE = 2000


def scope_document(number: int, scope: PhaseScope, approved_by: Sequence[str] = ()) -> str:
    approval = f"Approved by the {', the '.join(approved_by)}." if approved_by else ""
    return _document(
        f"# Scope {number}: {_escape(scope.title)}",
        _escape(scope.summary),
        _section("Files", map(_code, scope.files)),
        _section("New dependencies", map(_code, scope.dependencies)),
        _section("Acceptance criteria", map(_escape, scope.acceptance)),
        _section("Non-goals", map(_escape, scope.non_goals)),
        _section("Sensitive", map(_escape, scope.sensitive)) if scope.sensitive else "",
        approval,
    )


def phase_document(
    roadmap: Roadmap,
    approved: ScopeApproved,
    candidate: Candidate,
    changed: Iterable[str],
    following: Task | None,
) -> str:
    return _document(
        f"# Phase {approved.number}: {_escape(approved.scope.title)}",
        roadmap.stamp(roadmap.items[approved.item]),
        _section("What was done, and what the refuters said", map(_escape, candidate.said)),
        _section("Files changed", map(_code, changed)),
        _section("Acceptance criteria", map(_escape, approved.scope.acceptance)),
        _section("Validation", map(str, metric_changes(candidate.verdict))),
        _section("Left out on purpose", map(_escape, approved.scope.non_goals)),
        _section("For later phases", map(_escape, candidate.learnings)),
        _section("Next", [_item(following)] if following else []),
    )


def tracks_document(roadmap: Roadmap, partition: Partitioned) -> str:
    tracks = []
    for name, items in partition.tracks.items():
        lines = [_item(roadmap.items[item]) for item in items if item in roadmap.items]
        footprint = ", ".join(map(_code, partition.footprints[name]))
        tracks.append(_section(f"Track {name}", [*lines, f"Footprint: {footprint}"]))
    contract = printable(redact(partition.conventions)).strip()
    fence = backtick_fence(contract, 3)
    return _document(
        f"# Tracks of {_code(roadmap.name)}",
        f"## Conventions contract\n\n{fence}text\n{contract}\n{fence}",
        *tracks,
    )


def _document(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part) + "\n"


def _section(heading: str, lines: Iterable[str]) -> str:
    return f"## {heading}\n\n" + ("\n".join(f"- {line}" for line in lines) or "None.")


def _item(item: Task) -> str:
    return f"{_code(item.id)} {_escape(item.title)}"


def _escape(text: str) -> str:
    """Make one line that holds no HTML or link, and opens no heading or fence."""
    line = one_line(redact(text), _LONGEST_LINE)
    line = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", line).replace("](", "] (")
    return re.sub(r"^(?=[#>]|```|~~~)", r"\\", line)


def _code(text: str) -> str:
    line = one_line(redact(text), _LONGEST_LINE)
    fence = backtick_fence(line)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
