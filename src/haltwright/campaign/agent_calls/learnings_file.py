"""Learnings as Markdown: a file in the records, and our own section of a file of the user's."""

import re

from haltwright.campaign.agent_calls.learnings import distilled, lessons
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import land
from haltwright.checks.meter import metrics
from haltwright.model.events.loop import Seeded
from haltwright.model.measurement import Measurement
from haltwright.model.reply import Learning
from haltwright.model.verdict import Verdict
from haltwright.system import files
from haltwright.system.text import read_document

SCRIBE = "haltwright"  # who the commit of the learnings is by
_BEGIN, _END = "<!-- haltwright:learnings -->", "<!-- /haltwright:learnings -->"
_OURS = re.compile(f"{_BEGIN}.*?{_END}".encode(), re.DOTALL)
_SECTION_BYTES = 6000
_HEADING = re.compile(r"(#+)\s+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+]\s+|\d+[.)]\s+|(?=\[[ABC]\]))(.*)")
_LANE = re.compile(r"\W*(?:lane\s+([ABC])\b|\[([ABC])\])[\s:*]*", re.IGNORECASE)


def as_markdown(campaign: Campaign) -> str:
    return "".join(["# Learnings\n\n", *(f"- {each}\n" for each in lessons(campaign.state))])


def write_records(campaign: Campaign) -> None:
    files.write_atomic(campaign.locations.folder / "learnings.md", as_markdown(campaign))


def read_seed(campaign: Campaign) -> None:
    """Take the goal, constraints and learnings from the user's file, committed or not."""
    name = campaign.config.learnings
    path = campaign.repository.project / name if name else None
    if path and path.is_file() and not campaign.state.last(Seeded):
        campaign.record(_parsed(read_document(path)))


def commit_learnings(campaign: Campaign) -> None:
    """Bring our section of the user's file up to date on the branch. The rest is not touched."""
    name, state, repository = campaign.config.learnings, campaign.state, campaign.repository
    tree = repository.tree(state.head)
    old = tree.read(name) if name else None
    fresh = [each for each in lessons(state) if each.step]
    # A symlink has no content of its own to extend.
    if (
        not name
        or not fresh
        or state.head == state.started.base
        or (name in tree.entries and old is None)
    ):
        return
    lines = distilled(fresh, _SECTION_BYTES, "They are in the campaign's records.")
    body = "".join(f"- {line.replace('<!--', '&lt;!--')}\n" for line in lines)
    text = f"{_BEGIN}\n## Learnings of the refactoring `{campaign.config.name}`\n\n{body}{_END}"
    new = _with_section(old or b"", text)
    if new == old:
        return
    candidate = repository.write(state.head, {name: new})
    results = {each: campaign.meter.measure(candidate, each) for each in campaign.meter.names}
    after = metrics({k: v for k, v in results.items() if isinstance(v, Measurement)})
    if after != state.metrics:
        campaign.observer.on_message(
            f"note: writing {name} would change a metric, so it is left as it is"
        )
        return
    verdict = Verdict(before=state.metrics, after=after)
    land(
        campaign,
        candidate,
        verdict,
        title=f"Record the learnings in {name}",
        by=SCRIBE,
        progress=True,
    )


def _with_section(old: bytes, text: str) -> bytes:
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    section = text.encode().replace(b"\n", newline)
    if _OURS.search(old):
        return _OURS.sub(lambda _: section, old, count=1)
    gap = b"" if not old else newline if old.endswith(b"\n") else newline * 2
    return old + gap + section + newline


def _parsed(text: str) -> Seeded:
    goal: list[str] = []
    found: list[Learning] = []
    headings: dict[int, str] = {}
    in_item = False
    for line in re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE).splitlines():
        topic = " ".join(
            title for level, title in headings.items() if level > 1 or len(headings) == 1
        )
        item = _ITEM.fullmatch(line)
        if heading := _HEADING.fullmatch(line):
            depth = len(heading[1])
            headings = {k: v for k, v in headings.items() if k < depth} | {
                depth: heading[2].lower()
            }
        elif item and re.search("constraint|learning", topic):
            found.append(_learning(item[1], topic))
        elif in_item and line[:1].isspace() and line.strip():
            found[-1] = found[-1].replace(text=f"{found[-1].text} {line.strip()}")
            continue
        elif topic.startswith("goal") and not line.startswith("<!--"):
            goal.append(line)
        in_item = bool(item and found)
    return Seeded(goal="\n".join(goal).strip(), learnings=tuple(found))


def _learning(text: str, topic: str) -> Learning:
    marked, inherited = _LANE.match(text), re.search(r"lane\s+([abc])\b", topic)
    default = inherited[1] if inherited else "A" if "constraint" in topic else "B"
    lane = (marked[1] or marked[2]) if marked else default
    return Learning.model_validate({"lane": lane, "text": text[marked.end() :] if marked else text})
