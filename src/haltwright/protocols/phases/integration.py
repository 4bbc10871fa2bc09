"""Green alone is not green together: a track is merged, validated in full, and read for seams."""

from dataclasses import replace

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import Judging
from haltwright.campaign.merge_queue import Merge, merge_all
from haltwright.campaign.step import Blocked, Builders, GivenUp, Reviewers, Work
from haltwright.ledger.answers import read_answers
from haltwright.model.events.phases import PhaseBlocked, ScopeApproved, TracksForked
from haltwright.model.events.steps import Landed, StepOpened
from haltwright.protocols.phases import progress
from haltwright.protocols.phases.build import guardrails, opened, permit_of
from haltwright.protocols.phases.commits import as_merge, candidate_of, publish, validation_log
from haltwright.protocols.phases.phase import (
    history,
    kept_on,
    may_help,
    pending_of,
    plan_context,
    roadmap_of,
    sentence,
)

_INTEGRATORS = 2


def integrate(campaign: Campaign, track: str) -> list[PhaseBlocked]:
    state, kept = campaign.state, kept_on(campaign.state, track)
    if not kept or campaign.repository.is_ancestor(kept[-1].commit, state.head):
        return []
    blocks = [e for e in history(state, track, of_track=True) if isinstance(e, PhaseBlocked)]
    # A revision holds for every later try, and an approval only for the last one.
    revision = read_answers(state.after(blocks[0])).revision if blocks else ""
    approved = bool(blocks) and read_answers(state.after(blocks[-1])).approved
    one = _merge(campaign, track, _try(campaign, blocks), revision)
    onto = state.head
    # An approval is of one merge: if the branch has moved since, there are new seams to read.
    pending = pending_of(campaign, blocks[-1]) if approved else None
    if pending and blocks[-1].onto == onto:
        tip = as_merge(campaign, pending.commit, [onto, one.tip], one.subject)
        waivers = (*one.waivers, *pending.waivers)
        one = replace(one, work=replace(one.work, reviewers=Reviewers()), tip=tip, waivers=waivers)
    ((_, result),) = merge_all(campaign, [one])
    log = publish(
        campaign, track, "validate-merge.log", validation_log(campaign, one.work.step.step)
    )
    blocked = [] if isinstance(result, Landed) else [_block(campaign, track, onto, result, log)]
    progress.tally(campaign)
    return blocked


def _try(campaign: Campaign, blocks: list[PhaseBlocked]) -> int:
    """A merge is replayed for free, unless a person has done something that may change its end."""
    number, failed = 1, False
    for event in [blocks[0], *campaign.state.after(blocks[0])] if blocks else []:
        if isinstance(event, PhaseBlocked) and event in blocks:
            failed = not event.silence
        elif (failed and may_help(event)) or read_answers([event]).revision:
            number, failed = number + 1, False
    return number


def _merge(campaign: Campaign, track: str, number: int, revision: str) -> Merge:
    state, kept = campaign.state, kept_on(campaign.state, track)
    ours, theirs = roadmap_of(campaign), roadmap_of(campaign, track)
    forked = state.last(TracksForked)
    assert forked
    approvals = {each.item: each for each in state.all(ScopeApproved)}
    items = [theirs.items[each.item] for each in kept]
    # A seam has two sides, so a repair may touch what any track that has been merged did.
    merged = {*ours.handed_off, *theirs.handed_off}
    permit = permit_of(campaign, *(each for each in approvals.values() if each.item in merged))
    documents = theirs.documents(track)
    permit = replace(permit, files=(*(permit.files or ()), *documents))
    name, subject = f"track-{track}", f"Merge track {track}"
    wanted = StepOpened(step=f"{name}#{number}", base=forked.base, title=subject, task=name)
    listed = [f"`{item.id}` {item.title}" for item in items]
    told = {"permit": permit, "track_lines": listed, "revision": revision}
    work = Work(
        opened(campaign, wanted).replace(task=""),
        Builders(("resolver",), template="track_resolver", reserved=ours.reserved),
        Reviewers(("integrator",) * _INTEGRATORS),
        Judging(guardrails(campaign, ours, state.head, *items), permit, "validate-merge.log"),
        plan_context(campaign, ours) | told,
    )
    ticked = ours.tick({*ours.handed_off, *(item.id for item in items)})
    return Merge(
        work,
        kept[-1].commit,
        subject,
        waivers=tuple(waiver for each in kept for waiver in each.waivers),
        reviewed=True,
        sent_back=bool(revision),
        own_files=lambda _: documents | {ours.name: ticked},
        closes=tuple(approvals[each.item].step for each in kept),
    )


def _block(
    campaign: Campaign, track: str, onto: str, result: GivenUp | Blocked, log: str
) -> PhaseBlocked:
    pending = (
        candidate_of(result.pending) if isinstance(result, Blocked) and result.pending else None
    )
    tip = kept_on(campaign.state, track)[-1].commit[:12]
    branch = f"{campaign.locations.of_track(track).branch}, at {tip}"
    approval = "; `--approve` takes the merge as it is" if pending else ""
    reason = (
        f"Track {track} could not be integrated: {sentence(result.reason)} See {log}. "
        f"Its work is on {branch}. Merge that into {campaign.locations.branch} yourself, "
        "or have it "
        f"tried again with `haltwright answer --note TEXT`{approval}."
    )
    blocked = PhaseBlocked(
        item=track,
        stage="integrate",
        reason=reason,
        silence=isinstance(result, Blocked) and result.unanswered,
        pending=pending,
        onto=onto,
    )
    return campaign.record(blocked, keep_local=pending.commit if pending else None)
