"""The scope panel. Each seat has its own question and evidence, so that their errors differ."""

from collections.abc import Sequence
from typing import Any, Literal

from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.ask import Answer, ask_all, is_escalated, needs_person
from haltwright.model.events.phases import Partitioned, PhaseScope, Scoped, ScopeReturned
from haltwright.plans.panel_selection import files_in, operational_files
from haltwright.protocols.phases.phase import Phase, sentence
from haltwright.source.imports import import_graph


def route(verdicts: Sequence[str | None], panel: int) -> Literal["approve", "revise", "block"]:
    """Approval is unanimous, only the first panel may ask for a revision, and silence blocks."""
    if set(verdicts) == {"approve"}:
        return "approve"
    mendable = "revise" in verdicts and set(verdicts) <= {"approve", "revise"}
    return "revise" if mendable and panel == 1 else "block"


def convene(phase: Phase, scoped: Scoped, document: str) -> list[Answer]:
    before = phase.history[: phase.history.index(scoped)]
    returns = [each.remarks for each in before if isinstance(each, ScopeReturned)]
    returned = returns[-1] if scoped.panel == 2 else ()
    shared: dict[str, Any] = phase.context() | {"scope_text": document, "remarks": returned}
    questions = [
        Call(
            f"{phase.item.id}-scope{len(before) + 1}/{seat}",
            seat,
            phase.parent,
            brief(phase.campaign, seat, **shared | _evidence(phase, scoped.scope, seat)),
            phase.item.id,
        )
        for seat in scoped.scope.seats
    ]
    return ask_all(phase.campaign, questions)


def remarks(answers: Sequence[Answer]) -> list[str]:
    return [
        f"{answer.role}: {remark}"
        for answer in answers
        if not answer.approves
        for remark in [answer.reply.summary, *answer.reply.findings]
        if remark
    ] or ["a revision was asked for, with no reason given"]


def why_blocked(answers: list[Answer]) -> tuple[str, bool]:
    """The reason, and whether it is only that a seat failed to answer."""
    if reason := needs_person(answers):
        return sentence(reason), not is_escalated(answers)
    return f"the second panel was not unanimous ({'; '.join(remarks(answers))}).", False


def _evidence(phase: Phase, scope: PhaseScope, seat: str) -> dict[str, Any]:
    tree = phase.roadmap.tree
    existing, graph = files_in(scope, tree), import_graph(tree)
    if seat == "architect":
        partition = phase.campaign.state.last(Partitioned)
        others = partition.footprints.items() if partition and phase.track else ()
        return {
            "evidence": {
                "Files outside the scope that import it": sorted(
                    graph.importers(existing) - set(existing)
                ),
                "What other tracks are changing": [
                    f"{name}: {', '.join(paths)}" for name, paths in others if name != phase.track
                ],
            }
        }
    evidence: dict[str, Sequence[str]] = {"Why you sit on this panel": scope.seats[seat]}
    if seat == "pentester":
        edges = [edge for path in existing for edge in graph.imports.get(path, ())]
        outside = sorted({f"{edge.path}: {edge.name}" for edge in edges if not edge.target})
        evidence["What its files import from outside the project"] = outside
    else:
        evidence["The project's config, build and deployment files"] = operational_files(tree)
    return {"evidence": evidence, "plan_text": "", "previous": None}
