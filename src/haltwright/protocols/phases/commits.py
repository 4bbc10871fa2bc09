"""A phase's one commit and its records, and the branches of tracks."""

import posixpath
from collections.abc import Mapping

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import count_tests, logs_of, measured, message, one_log
from haltwright.campaign.step import Good
from haltwright.model.config.agents import EDITING_ROLES
from haltwright.model.events.phases import Candidate, PhaseKept, ScopeApproved
from haltwright.model.events.steps import Judged, Landed
from haltwright.model.forge_text import SUBJECT_WIDTH, commit_message
from haltwright.model.text import one_line
from haltwright.system import files
from haltwright.system.secrets import redact


def candidate_of(good: Good) -> Candidate:
    said = [
        f"{handoff.role}: {text}"
        for handoff in good.handoffs
        for text in [
            handoff.reply.summary or handoff.reply.verdict or "done",
            *handoff.reply.findings,
        ]
    ]
    builders = [handoff.reply for handoff in good.handoffs if handoff.role in EDITING_ROLES]
    return Candidate(
        commit=good.candidate,
        verdict=good.verdict,
        waivers=good.waivers,
        said=tuple(said),
        learnings=tuple(each.text for reply in builders for each in reply.learnings),
    )


def keep_phase(
    campaign: Campaign,
    approved: ScopeApproved,
    made: Candidate,
    ours: Mapping[str, bytes],
    track: str,
) -> None:
    """Commit the work together with our own files, which the judge was never shown."""
    repository, verdict = campaign.repository, made.verdict
    title = f"Phase {approved.number}{f' of track {track}' * bool(track)}: {approved.scope.title}"
    text = message(title, redact(approved.scope.summary), verdict.before, verdict.after)
    commit = repository.recommit(repository.write(made.commit, ours), [approved.parent], text)
    if track:
        kept = PhaseKept(
            item=approved.item,
            track=track,
            commit=commit,
            metrics=verdict.after,
            passed=count_tests(campaign.meter, made.commit)["passed"],
            waivers=made.waivers,
        )
        campaign.record(kept, keep=commit)
        show_track(campaign, track)
        return
    campaign.record(
        Landed(
            steps=(approved.step,),
            commit=commit,
            title=one_line(title, SUBJECT_WIDTH),
            by="implementer",
            progress=True,
            waivers=made.waivers,
            **measured(campaign, made.commit, verdict),
        )
    )


def as_merge(campaign: Campaign, commit: str, parents: list[str], subject: str) -> str:
    """A repaired merge's tree as one commit. Its failed attempts stay behind in the attic."""
    return campaign.repository.recommit(commit, parents, commit_message(subject))


def show_track(campaign: Campaign, track: str) -> None:
    """Point the track's branch at its last phase. It is a view, so a person's use of it wins."""
    repository, locations = campaign.repository, campaign.locations.of_track(track)
    ours = [each.commit for each in campaign.state.all(PhaseKept) if each.track == track]
    actual = repository.resolve(locations.branch_ref)
    if not ours or actual == ours[-1]:
        return
    if actual not in (None, *ours) or locations.is_checked_out():
        where = f"track {track} is at {ours[-1][:12]}"
        campaign.observer.on_message(
            f"note: {locations.branch} is in use and is left alone; {where}"
        )
        return
    files.remove(repository.git_dir / f"{locations.branch_ref}.lock")  # left by a killed run
    repository.update_refs(
        [f"update {locations.branch_ref} {ours[-1]} {actual or '0' * len(ours[-1])}"]
    )


def publish(campaign: Campaign, track: str, name: str, text: str) -> str:
    """Put a file among the campaign's records, and say where."""
    path = campaign.locations.folder / posixpath.join(f"TRACK-{track}" if track else "", name)
    files.write_atomic(path, text)
    return str(path)


def validation_log(campaign: Campaign, step: str) -> str:
    """What every check said about every attempt at a step."""
    parts = []
    for entry in list(campaign.state.judgements.values()):
        judged = entry.event
        if isinstance(judged, Judged) and judged.key.startswith(f"{step}/"):
            logs = campaign.ledger.attachments(entry) or logs_of(campaign, judged.candidate)
            heading = f"##### attempt {judged.key.rpartition('/')[2]}: {judged.verdict.verdict}"
            parts += [heading, *map(str, judged.verdict.findings), redact(one_log(logs))]
    return "\n".join(parts)
