"""Before any code is written, the explorer drafts a scope and a person or a panel approves it."""

from collections.abc import Sequence

from haltwright.campaign.agent_calls.briefs import View, brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.ask import ask
from haltwright.model.events.phases import (
    PhaseBlocked,
    PhaseScope,
    ScopeApproved,
    Scoped,
    ScopeReturned,
)
from haltwright.model.text import short_list
from haltwright.plans.panel_selection import select_panel
from haltwright.plans.phase_documents import scope_document
from haltwright.protocols.phases import panel
from haltwright.protocols.phases.commits import write_record
from haltwright.protocols.phases.phase import Phase, as_sentence

_APPROVE_OR_REVISE = "`haltwright answer --approve` or `--revise TEXT`, and run again"
_CLARIFY = "Say more with `haltwright answer --revise TEXT`, and run again."


def explore(phase: Phase, remarks: Sequence[str] = (), panel: int = 1) -> None:
    campaign, item, old = phase.campaign, phase.item, phase.scoped
    shown = scope_document(phase.number, old.scope) if old else ""
    blocks = [event.reason for event in phase.history if isinstance(event, PhaseBlocked)]
    context = phase.context() | {"scope_text": shown, "remarks": remarks, "blocks": blocks}
    prompt = brief(campaign, "explorer", "", View(phase.parent), **context)
    question = Call(f"{phase.key('scope')}/explorer", "explorer", phase.parent, prompt, item.id)
    answer = ask(campaign, question, needs_verdict=False)
    reply = answer.reply
    scope = PhaseScope(
        title=item.title,
        text=item.text,
        summary=reply.summary,
        # A scope that was sent back may have to leave out some of the plan's files.
        files=_distinct([*reply.files, *(() if old else item.files)]),
        dependencies=_distinct(reply.dependencies),
        acceptance=_distinct(reply.acceptance) or _distinct(item.criterion.splitlines()),
        non_goals=_distinct(reply.non_goals),
        # The second panel keeps the first one's members, who asked for the revision.
        seats=old.scope.seats if old and panel == 2 else {},
    )
    if answer.silence:
        phase.block("explore", as_sentence(answer.silence), silence=True)
    elif reply.blocked or reply.verdict == "escalate":
        asked = as_sentence(reply.blocked or reply.summary or "it gave no reason")
        phase.block("explore", f"the explorer needs a person: {asked} {_CLARIFY}")
    elif not scope.acceptance:
        phase.block("explore", f"it is too vague to have acceptance criteria. {_CLARIFY}")
    elif not scope.files:
        phase.block("explore", f"the explorer named no file to change. {_CLARIFY}")
    else:
        campaign.record(Scoped(item=item.id, scope=_choose_panel(phase, scope), panel=panel))


def run_gate(phase: Phase, scoped: Scoped) -> None:
    campaign = phase.campaign
    document = scope_document(phase.number, scoped.scope)
    path = write_record(campaign, phase.track, f"SCOPE-{phase.number}.md", document)
    how = f"Read {path}, then {_APPROVE_OR_REVISE}."
    if campaign.config.mode == "gated":
        answer = campaign.observer.decide(document)
        phase.block("gate", f"its scope ({short_list(scoped.scope.files)}) waits for you. {how}")
        if answer:
            campaign.record(answer)
        return
    answers = panel.ask_panel(phase, scoped, document)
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
    campaign, by = phase.campaign, _distinct(by)
    if also := [*phase.allowed_paths, *also]:
        scope = _choose_panel(phase, scope.replace(files=_distinct([*scope.files, *also])))
    name, document = f"SCOPE-{phase.number}.md", scope_document(phase.number, scope, by)
    write_record(campaign, phase.track, name, document)
    written = {phase.roadmap.path(name, phase.track): document.encode()}
    base = campaign.repository.write(phase.parent, written)
    campaign.meter.assume_same_tests(base, phase.parent)
    tries = sum(isinstance(event, ScopeApproved) for event in phase.history)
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


def _choose_panel(phase: Phase, scope: PhaseScope) -> PhaseScope:
    return select_panel(scope, phase.roadmap.tree, pentester=phase.campaign.config.phases.pentester)


def _distinct(texts: Sequence[str]) -> tuple[str, ...]:
    """The texts, stripped, without blank or repeated ones."""
    return tuple(dict.fromkeys(text.strip() for text in texts if text.strip()))
