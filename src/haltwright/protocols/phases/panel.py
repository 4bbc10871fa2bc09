"""The panel that reviews a scope. Each role gets its own evidence, so that their errors differ."""

from collections.abc import Sequence
from typing import Any, Literal

from haltwright.campaign.agent_calls.briefs import View, brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.ask import Answer, ask_all, is_escalated, needs_person
from haltwright.model.events.phases import Partitioned, PhaseScope, Scoped, ScopeReturned
from haltwright.plans.panel_selection import files_in, operational_files
from haltwright.protocols.phases.phase import Phase, as_sentence
from haltwright.source.imports import import_graph


def route(verdicts: Sequence[str | None], panel: int) -> Literal["approve", "revise", "block"]:
    """Approval is unanimous, only the first panel may ask for a revision, and silence blocks."""
    if set(verdicts) == {"approve"}:
        return "approve"
    revisable = "revise" in verdicts and set(verdicts) <= {"approve", "revise"}
    return "revise" if revisable and panel == 1 else "block"


def ask_panel(phase: Phase, scoped: Scoped, document: str) -> list[Answer]:
    before = phase.history[: phase.history.index(scoped)]
    returns = [event.remarks for event in before if isinstance(event, ScopeReturned)]
    returned = returns[-1] if scoped.panel == 2 else ()
    shared: dict[str, Any] = phase.context() | {"scope_text": document, "remarks": returned}
    key, calls = f"{phase.item.id}-scope{len(before) + 1}", []
    for seat in scoped.scope.seats:
        context = shared | _evidence(phase, scoped.scope, seat)
        prompt = brief(phase.campaign, seat, view=View(phase.parent), **context)
        calls.append(Call(f"{key}/{seat}", seat, phase.parent, prompt, phase.item.id))
    return ask_all(phase.campaign, calls)


def remarks(answers: Sequence[Answer]) -> list[str]:
    refusals = [answer for answer in answers if not answer.approves]
    texts = [f"{answer.role}: {remark}" for answer in refusals for remark in answer.remarks]
    return texts or ["a revision was asked for, with no reason given"]


def why_blocked(answers: list[Answer]) -> tuple[str, bool]:
    """The reason, and whether it is only that a seat failed to answer."""
    if reason := needs_person(answers):
        return as_sentence(reason), not is_escalated(answers)
    return f"the second panel was not unanimous ({'; '.join(remarks(answers))}).", False


def _evidence(phase: Phase, scope: PhaseScope, seat: str) -> dict[str, Any]:
    tree = phase.roadmap.tree
    existing, graph = files_in(scope, tree), import_graph(tree)
    evidence: dict[str, Sequence[str]] = {}
    if seat == "architect":
        partition = phase.campaign.state.last(Partitioned)
        others = partition.footprints.items() if partition and phase.track else ()
        importers = sorted(graph.importers(existing) - set(existing))
        evidence["Files outside the scope that import it"] = importers
        evidence["What other tracks are changing"] = [
            f"{name}: {', '.join(paths)}" for name, paths in others if name != phase.track
        ]
        return {"evidence": evidence}
    evidence["Why you sit on this panel"] = scope.seats[seat]
    if seat == "pentester":
        edges = [edge for path in existing for edge in graph.imports.get(path, ())]
        outside = sorted({f"{edge.path}: {edge.name}" for edge in edges if not edge.target})
        evidence["What its files import from outside the project"] = outside
    else:
        evidence["The project's config, build and deployment files"] = operational_files(tree)
    return {"evidence": evidence, "plan_text": "", "previous": None}
