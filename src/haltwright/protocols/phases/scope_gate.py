"""Before any code: the explorer writes a scope, and a person or a panel holds the gate."""

from collections.abc import Sequence

from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.ask import ask
from haltwright.model.events.phases import PhaseScope, ScopeApproved, Scoped, ScopeReturned
from haltwright.model.text import short_list
from haltwright.plans.panel_selection import select_panel
from haltwright.plans.phase_documents import scope_document
from haltwright.protocols.phases import panel
from haltwright.protocols.phases.commits import publish
from haltwright.protocols.phases.phase import Phase, sentence

APPROVE_OR_REVISE = "`haltwright answer --approve` or `--revise TEXT`, and run again"
_CLARIFY = "Say more with `haltwright answer --revise TEXT`, and run again."


def explore(phase: Phase, remarks: Sequence[str] = (), panel: int = 1) -> None:
    campaign, item, old = phase.campaign, phase.item, phase.scoped
    shown = scope_document(phase.number, old.scope) if old else ""
    told = brief(campaign, "explorer", **phase.context(), scope_text=shown, remarks=remarks)
    question = Call(f"{phase.key('scope')}/explorer", "explorer", phase.parent, told, item.id)
    answer = ask(campaign, question, needs_verdict=False)
    reply = answer.reply
    scope = PhaseScope(
        title=item.title,
        text=item.text,
        summary=reply.summary,
        files=_listed(reply.files),
        dependencies=_listed(reply.dependencies),
        acceptance=_listed(reply.acceptance) or _listed(item.criterion.splitlines()),
        non_goals=_listed(reply.non_goals),
        # A revision cannot unseat the one who asked for it.
        seats=old.scope.seats if old and panel == 2 else {},
    )
    if answer.silence:
        phase.block("explore", sentence(answer.silence), silence=True)
    elif reply.blocked or reply.verdict == "escalate":
        asked = sentence(reply.blocked or reply.summary or "it gave no reason")
        phase.block("explore", f"the explorer needs a person: {asked} {_CLARIFY}")
    elif not scope.acceptance:
        phase.block("explore", f"it is too vague to have acceptance criteria. {_CLARIFY}")
    elif not scope.files:
        phase.block("explore", f"the explorer named no file to change. {_CLARIFY}")
    else:
        campaign.record(Scoped(item=item.id, scope=_seated(phase, scope), panel=panel))


def hold_gate(phase: Phase, scoped: Scoped) -> None:
    campaign = phase.campaign
    document = scope_document(phase.number, scoped.scope)
    path = publish(campaign, phase.track, f"SCOPE-{phase.number}.md", document)
    how = f"Read {path}, then {APPROVE_OR_REVISE}."
    if campaign.config.mode == "gated":
        said = campaign.observer.decide(document)
        phase.block("gate", f"its scope ({short_list(scoped.scope.files)}) waits for you. {how}")
        if said:
            campaign.record(said)
        return
    answers = panel.convene(phase, scoped, document)
    match panel.route([answer.reply.verdict for answer in answers], scoped.panel):
        case "approve":
            approve(phase, scoped.scope, [answer.role for answer in answers])
        case "revise":
            send_back(phase, "panel", panel.remarks(answers))
        case "block":
            reason, silence = panel.why_blocked(answers)
            phase.block("gate", f"{reason} {how}", silence=silence)


def send_back(phase: Phase, by: str, remarks: Sequence[str]) -> None:
    phase.campaign.record(ScopeReturned(item=phase.item.id, by=by, remarks=tuple(remarks)))


def approve(phase: Phase, scope: PhaseScope, by: Sequence[str], also: Sequence[str] = ()) -> None:
    """Write `SCOPE-N.md`, on which the work is then built.

    The scope gains the files that a person has allowed, and `also`.
    """
    campaign, by = phase.campaign, _listed(by)
    if also := [*phase.allowed_paths, *also]:
        scope = _seated(phase, scope.replace(files=_listed([*scope.files, *also])))
    name, document = f"SCOPE-{phase.number}.md", scope_document(phase.number, scope, by)
    publish(campaign, phase.track, name, document)
    written = {phase.roadmap.path(name, phase.track): document.encode()}
    base = campaign.repository.write(phase.parent, written)
    tries = sum(isinstance(each, ScopeApproved) for each in phase.history)
    approved = ScopeApproved(
        item=phase.item.id,
        scope=scope,
        by=by,
        step=f"{phase.item.id}#{tries + 1}" if tries else phase.item.id,
        number=phase.number,
        parent=phase.parent,
        base=base,
    )
    campaign.record(approved, keep=base)


def _seated(phase: Phase, scope: PhaseScope) -> PhaseScope:
    return select_panel(scope, phase.roadmap.tree, pentester=phase.campaign.config.phases.pentester)


def _listed(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))
