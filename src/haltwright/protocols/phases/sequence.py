"""Runs one phase after another. A phase's last event decides what happens to it next."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import Judging, judge_once
from haltwright.ledger.answers import read_answers
from haltwright.model.events.campaign import Amended, Resumed
from haltwright.model.events.phases import (
    Candidate,
    PhaseBlocked,
    ScopeApproved,
    Scoped,
    ScopeReturned,
)
from haltwright.protocols.phases import progress
from haltwright.protocols.phases.build import build, finish_phase, permit_of
from haltwright.protocols.phases.phase import Phase, pending_of, warrants_retry
from haltwright.protocols.phases.scope_gate import approve, explore, run_gate, send_back


def run_phases(campaign: Campaign, track: str = "") -> list[PhaseBlocked]:
    """Work until no item can start, or until one waits for a person."""
    while phase := progress.next_phase(campaign, track):
        campaign.stop_if_requested()
        blocked = _advance(phase)
        progress.update_statuses(campaign)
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
            run_gate(phase, last)
        case ScopeApproved() if last.parent != phase.parent:
            approve(phase, last.scope, last.by)
        case ScopeApproved():
            build(phase, last)
        case PhaseBlocked():
            go_on = _reopen_gate if last.stage == "gate" else _build_again
            return None if go_on(phase, last) else last
    return None


def _explore_again(phase: Phase, blocked: PhaseBlocked) -> bool:
    answers = read_answers(phase.campaign.state.after(blocked))
    if answers.revision or answers.notes:
        send_back(phase, "person", [answers.revision or " ".join(answers.notes)])
    elif _was_resumed(phase, blocked):
        explore(phase)
    else:
        return False
    return True


def _reopen_gate(phase: Phase, blocked: PhaseBlocked) -> bool:
    """Act on the answers to a blocked gate. Return False if it stays blocked."""
    campaign, scoped = phase.campaign, phase.scoped
    assert scoped
    later = campaign.state.after(blocked)
    answers, gated = read_answers(later), campaign.config.mode == "gated"
    has_new_mode = any(isinstance(event, Amended) and "mode" in event.keys for event in later)
    if answers.approved:
        approve(phase, scoped.scope, ("person",))
    elif answers.revision or (answers.notes and not (gated or has_new_mode)):
        send_back(phase, "person", [answers.revision or " ".join(answers.notes)])
    elif has_new_mode or ((blocked.silence or gated) and _was_resumed(phase, blocked)):
        run_gate(phase, scoped)
    else:
        return False
    return True


def _build_again(phase: Phase, blocked: PhaseBlocked) -> bool:
    if not _was_resumed(phase, blocked):
        return False
    state = phase.campaign.state
    answers = read_answers(state.after(blocked))
    approved = next(event for event in reversed(phase.history) if isinstance(event, ScopeApproved))
    moved = approved.parent != phase.parent
    afresh = any(map(warrants_retry, state.after(blocked)))
    if blocked.silence:  # a silent implementer left nothing to replay, but a silent refuter did
        afresh = not blocked.pending
    if answers.revision:
        send_back(phase, "person", [answers.revision])
    elif answers.approved and not moved and (made := _still_good(phase, approved, blocked)):
        said = (*made.said, "person: kept it without the refuters")
        finish_phase(phase, approved, made.replace(said=said))
    elif more := [*answers.allowed_paths, *(blocked.needs if answers.approved else ())]:
        approve(phase, approved.scope, (*approved.by, "person"), also=more)
    elif moved or afresh:
        approve(phase, approved.scope, approved.by)
    else:
        build(phase, approved)  # what was paid for is replayed, under the limits as they now are
    return True


def _still_good(phase: Phase, approved: ScopeApproved, blocked: PhaseBlocked) -> Candidate | None:
    """The work that awaits approval, unless it fails a check that was added after it was judged."""
    campaign, made = phase.campaign, pending_of(phase.campaign, blocked)
    if not made or made.verdict.before.keys() >= campaign.config.checks.keys():
        return made
    judging = Judging(permit=permit_of(campaign, phase.roadmap, approved))
    verdict, _ = judge_once(campaign, f"{approved.step}/kept", approved.base, made.commit, judging)
    waived = {waiver.objection.id for waiver in made.waivers}
    is_good = all(finding.id in waived for finding in verdict.findings)
    return made.replace(verdict=verdict) if is_good else None


def _was_resumed(phase: Phase, blocked: PhaseBlocked) -> bool:
    return any(isinstance(event, Resumed) for event in phase.campaign.state.after(blocked))
