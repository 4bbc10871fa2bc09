"""Takes one phase after another from its last recorded turn to the next."""

from haltwright.campaign.campaign import Campaign
from haltwright.ledger.answers import read_answers
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.phases import PhaseBlocked, ScopeApproved, Scoped, ScopeReturned
from haltwright.protocols.phases import progress
from haltwright.protocols.phases.build import build, finish
from haltwright.protocols.phases.phase import Phase, may_help, pending_of
from haltwright.protocols.phases.scope_gate import approve, explore, hold_gate, send_back


def develop(campaign: Campaign, track: str = "") -> list[PhaseBlocked]:
    """Work until no item can start, or until one waits for a person."""
    while phase := progress.next_phase(campaign, track):
        campaign.stop_if_requested()
        blocked = _advance(phase)
        progress.tally(campaign)
        if blocked:
            return [blocked]
    return []


def _advance(phase: Phase) -> PhaseBlocked | None:
    last, scoped = next(reversed(phase.history), None), phase.scoped
    match last:
        case PhaseBlocked(stage="explore"):
            return None if _explore_again(phase, last) else last
        case ScopeReturned(by="panel"):
            explore(phase, last.remarks, panel=2)
        case None | ScopeReturned():
            explore(phase)
        case _ if scoped and scoped.scope.text != phase.item.text:  # a person rewrote the item
            explore(phase)
        case Scoped():
            hold_gate(phase, last)
        case ScopeApproved() if last.parent != phase.parent:
            approve(phase, last.scope, last.by)
        case ScopeApproved():
            build(phase, last)
        case PhaseBlocked():
            go_on = _reopen_gate if last.stage == "gate" else _build_again
            return None if go_on(phase, last) else last
    return None


def _explore_again(phase: Phase, blocked: PhaseBlocked) -> bool:
    said = read_answers(phase.campaign.state.after(blocked))
    if said.revision or said.notes:
        send_back(phase, "person", [said.revision or " ".join(said.notes)])
    elif _resumed(phase, blocked):
        explore(phase)
    else:
        return False
    return True


def _reopen_gate(phase: Phase, blocked: PhaseBlocked) -> bool:
    """Only a person's approval opens a gate that a person holds, or that a panel has closed."""
    campaign, scoped = phase.campaign, phase.scoped
    assert scoped
    said, gated = read_answers(campaign.state.after(blocked)), campaign.config.mode == "gated"
    if said.approved:
        approve(phase, scoped.scope, ("person",))
    elif said.revision or (said.notes and not gated):
        send_back(phase, "person", [said.revision or " ".join(said.notes)])
    elif (blocked.silence or gated) and _resumed(phase, blocked):
        hold_gate(phase, scoped)
    else:
        return False
    return True


def _build_again(phase: Phase, blocked: PhaseBlocked) -> bool:
    if not _resumed(phase, blocked):
        return False
    state = phase.campaign.state
    said = read_answers(state.after(blocked))
    approved = next(each for each in phase.history[::-1] if isinstance(each, ScopeApproved))
    moved = approved.parent != phase.parent
    # If the implementer was silent there is nothing to replay; if a refuter was, the work is kept.
    afresh = not blocked.pending if blocked.silence else any(map(may_help, state.after(blocked)))
    if said.revision:
        send_back(phase, "person", [said.revision])
    elif said.approved and not moved and (made := pending_of(phase.campaign, blocked)):
        finish(
            phase, approved, made.replace(said=(*made.said, "person: kept it without the refuters"))
        )
    elif more := [*said.allowed_paths, *(blocked.needs if said.approved else ())]:
        approve(phase, approved.scope, (*approved.by, "person"), also=more)
    elif moved or afresh:
        approve(phase, approved.scope, approved.by)
    else:
        build(phase, approved)  # what was paid for is replayed, under the limits as they now are
    return True


def _resumed(phase: Phase, blocked: PhaseBlocked) -> bool:
    return any(isinstance(event, Resumed) for event in phase.campaign.state.after(blocked))
