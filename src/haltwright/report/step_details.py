"""All that is on record about an episode: briefs, diffs, transcripts, verdicts and logs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from haltwright.api.open_campaign import read_campaign
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.timeline import TimelineItem, attempt_of, build_timeline
from haltwright.model.errors import HaltwrightError
from haltwright.model.events import Event
from haltwright.model.events.calls import CallFinished, CallStarted
from haltwright.model.events.steps import GaveUp, Judged, Landed
from haltwright.model.reply import Reply
from haltwright.model.text import short_list
from haltwright.system.patches import patches
from haltwright.system.repository import Repository


class Exhibit(NamedTuple):
    label: str
    text: str
    is_diff: bool = False


def exhibits(ledger: Ledger, episodes: Sequence[TimelineItem]) -> dict[str, list[Exhibit]]:
    entries = [entry for episode in episodes for entry in episode.entries]
    files = dict(zip((e.commit for e in entries), ledger.all_attachments(entries), strict=True))
    pairs = {entry.commit: pair for entry in entries if (pair := _pair(entry.event))}
    diffs = patches(ledger.locations.repository, list(pairs.values()))
    return {
        episode.id: [
            _numbered(exhibit, entry.event) if episode.attempts > 1 else exhibit
            for entry in episode.entries
            for diff in [diffs.get(pairs[entry.commit], "") if entry.commit in pairs else ""]
            for exhibit in _of(entry.event, files[entry.commit], diff)
            if exhibit.text
        ]
        for episode in episodes
    }


def _numbered(exhibit: Exhibit, event: Event) -> Exhibit:
    attempt = attempt_of(event)
    return exhibit._replace(label=f"Attempt {attempt} · {exhibit.label}") if attempt else exhibit


def _pair(event: Event) -> tuple[str, str] | None:
    if isinstance(event, Landed) and not event.steps:
        return "", event.commit
    return (event.base, event.candidate) if isinstance(event, Judged) else None


def _of(event: Event, files: Mapping[str, str], diff: str) -> Iterator[Exhibit]:
    match event:
        case CallStarted():
            yield Exhibit(f"Brief for the {event.role}", files.get("brief.md", ""))
        case CallFinished():
            yield Exhibit(f"Transcript of the {event.role}", files.get("transcript.log", ""))
            yield Exhibit(f"Handoff from the {event.role}", event.failure or _handoff(event.reply))
        case Judged():
            verdict = event.verdict
            yield Exhibit("Diff", diff, is_diff=True)
            lines = [f"{each.action} [{each.rule}] {each}" for each in verdict.findings]
            lines += [
                f"{name}: {verdict.before.get(name)} -> {v}" for name, v in verdict.after.items()
            ]
            yield Exhibit(f"Verdict: {verdict.verdict}", "\n".join(lines) or "No objection.")
            yield from (Exhibit(f"Log: {name}", text) for name, text in files.items())
        case Landed():
            yield Exhibit("Diff", diff, is_diff=True)
        case GaveUp():
            yield Exhibit("Why it was not kept", event.reason)


def _handoff(reply: Reply) -> str:
    lines = [reply.verdict or "", reply.summary, reply.blocked, *map(str, reply.findings)]
    return "\n".join(filter(None, [*lines, *(f"waives {name}" for name in reply.waives)]))


def step_on_record(repository: Repository, name: str | None, step: str) -> list[Exhibit]:
    ledger, state = read_campaign(repository, name)
    known = {each.id: each for each in build_timeline(state) if each.status != "note"}
    if step not in known:
        raise HaltwrightError(
            f"there is no step `{step}`. The latest: {short_list(reversed(known), 10)}."
        )
    return exhibits(ledger, [known[step]])[step]
