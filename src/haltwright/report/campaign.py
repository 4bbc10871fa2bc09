"""Everything that a report says about one campaign, read from its ledger."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from haltwright.campaign.agent_calls.learnings import Lesson, lessons
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import Locations
from haltwright.ledger.state import State
from haltwright.ledger.summary import summarise
from haltwright.ledger.timeline import TimelineItem, build_timeline
from haltwright.model.certificate import Certificate
from haltwright.model.criterion import Metrics
from haltwright.model.events.calls import CallFinished, CallStarted
from haltwright.model.events.campaign import Ended
from haltwright.model.events.phases import Partitioned
from haltwright.model.events.spec import Audited
from haltwright.model.events.steps import Landed
from haltwright.model.events.tasks import PlanRead
from haltwright.model.summary import Summary
from haltwright.report.review_order import Reading, reading_order
from haltwright.report.step_details import Exhibit, exhibits
from haltwright.system import files

_PANELS = {
    **dict.fromkeys(("architect", "pentester", "systems"), "Scope"),
    "refuter": "Work",
    "integrator": "Merge",
}


class Sitting(NamedTuple):
    subject: str
    votes: list[CallFinished]


class Point(NamedTuple):
    seconds: float
    metrics: Metrics
    usd: float


@dataclass(frozen=True)
class Story:
    tip: str
    summary: Summary
    goal: str
    points: list[Point]
    readings: list[Reading]
    episodes: list[TimelineItem]
    exhibits: dict[str, list[Exhibit]]
    needs: dict[str, tuple[str, ...]]  # the tasks that each task waits for
    tracks: dict[str, tuple[str, ...]]
    votes: list[Sitting]
    audits: list[Audited]
    lessons: list[Lesson]
    certificate: Certificate | None


def tip(locations: Locations) -> str:
    """Text that changes whenever the story does."""
    return f"{Ledger(locations).tip} {files.is_locked(locations.lock)}"


def story(locations: Locations) -> Story:
    at, ledger = tip(locations), Ledger(locations)
    state = State(ledger.read())
    certificate = _certificate(ledger, state)
    functions = certificate.predicate.details.get("functions", []) if certificate else []
    timeline, plan, partition = build_timeline(state), state.last(PlanRead), state.last(Partitioned)
    summary = summarise(locations, state, live=files.is_locked(locations.lock))
    needs = {task.id: task.depends for task in plan.tasks} if plan else {}
    return Story(
        tip=at,
        summary=summary,
        goal=state.config.goal,
        points=_points(state),
        readings=reading_order(
            locations.repository.for_directory(state.started.directory), state, functions
        ),
        episodes=timeline,
        exhibits=exhibits(ledger, timeline),
        needs=needs,
        tracks=partition.tracks if partition else {},
        votes=_votes(state),
        audits=state.all(Audited),
        lessons=lessons(state),
        certificate=certificate,
    )


def _certificate(ledger: Ledger, state: State) -> Certificate | None:
    entry = state.last_entry(Ended)
    if not entry or not state.ended:
        return None
    return Certificate.model_validate_json(ledger.attachments(entry)["certificate.json"])


def _points(state: State) -> list[Point]:
    points = [Point(0, state.started.metrics, 0)]
    for event in (entry.event for entry in state.entries):
        last = points[-1]
        if isinstance(event, Landed | Ended):
            points.append(Point(event.elapsed, event.metrics, last.usd))
        elif isinstance(event, CallFinished) and event.usd:
            points.append(Point(event.elapsed, last.metrics, last.usd + event.usd))
    return [*points, points[-1]._replace(seconds=state.elapsed)]


def _votes(state: State) -> list[Sitting]:
    tasks = {call.key: call.task for call in state.all(CallStarted)}
    sittings: dict[str, Sitting] = {}
    for call in state.all(CallFinished):
        if call.role in _PANELS and not call.void:
            key = call.key.partition(f"/{call.role}")[0]
            subject = f"{_PANELS[call.role]} of {tasks.get(call.key) or re.split('[#/]', key)[0]}"
            sittings.setdefault(key, Sitting(subject, [])).votes.append(call)
    return list(sittings.values())
