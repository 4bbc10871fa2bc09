"""A phase's one commit and its records, and the branches of tracks."""

import posixpath
from collections.abc import Mapping

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import (
    check_logs,
    count_tests,
    join_logs,
    land,
    message_with_metrics,
)
from haltwright.campaign.step import Good
from haltwright.model.config.agents import EDITING_ROLES
from haltwright.model.events.phases import Candidate, PhaseKept, ScopeApproved
from haltwright.model.events.steps import Judged
from haltwright.model.forge_text import commit_message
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
    """Commit the work on the branch or on its track, with Haltwright's own unjudged files."""
    repository, verdict, body = campaign.repository, made.verdict, redact(approved.scope.summary)
    if not track:
        land(
            campaign,
            made.commit,
            verdict,
            title=f"Phase {approved.number}: {approved.scope.title}",
            body=body,
            by="implementer",
            steps=[approved.step],
            waivers=made.waivers,
            own_files=ours,
        )
        return
    title = f"Phase {approved.number} of track {track}: {approved.scope.title}"
    text = message_with_metrics(title, body, verdict)
    commit = repository.recommit(repository.write(made.commit, ours), [approved.parent], text)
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
            logs = campaign.ledger.attachments(entry) or check_logs(campaign, judged.candidate)
            heading = f"##### attempt {judged.key.rpartition('/')[2]}: {judged.verdict.verdict}"
            parts += [heading, *map(str, judged.verdict.findings), redact(join_logs(logs))]
    return "\n".join(parts)
