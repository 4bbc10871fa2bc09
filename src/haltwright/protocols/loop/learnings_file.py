"""Reads the user's file of learnings, and keeps Haltwright's own section in it up to date."""

import re

from haltwright.campaign.agent_calls.learnings import fit_lessons, lessons
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import HALTWRIGHT, land, measurements
from haltwright.checks.meter import metrics
from haltwright.model.events.loop import Seeded
from haltwright.model.reply import Learning
from haltwright.model.verdict import Verdict
from haltwright.system.text import read_document

_BEGIN, _END = "<!-- haltwright:learnings -->", "<!-- /haltwright:learnings -->"
_SECTION = re.compile(f"{_BEGIN}.*?{_END}".encode(), re.DOTALL)
_SECTION_BYTES = 6000
_HEADING = re.compile(r"(#+)\s+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+]\s+|\d+[.)]\s+|(?=\[[ABC]\]))(.*)")
_LANE = re.compile(r"\W*(?:lane\s+([ABC])\b|\[([ABC])\])[\s:*]*", re.IGNORECASE)


def read_seed(campaign: Campaign) -> None:
    """Take the goal, constraints and learnings from the user's file, committed or not."""
    name = campaign.config.learnings
    path = campaign.repository.project / name if name else None
    if path and path.is_file() and not campaign.state.last(Seeded):
        campaign.record(_parse(read_document(path)))


def commit_learnings(campaign: Campaign) -> None:
    """Commit the campaign's lessons to the file, leaving the rest of it as it is."""
    name, state, repository = campaign.config.learnings, campaign.state, campaign.repository
    learnt = [lesson for lesson in lessons(state) if lesson.step]
    if not name or not learnt or state.head == state.started.base:
        return
    tree = repository.tree(state.head)
    old = tree.read(name)
    if old is None and name in tree.entries:
        return  # a symlink has no content of its own to extend
    lines = fit_lessons(learnt, _SECTION_BYTES, "They are in the campaign's records.")
    body = "".join(f"- {line.replace('<!--', '&lt;!--')}\n" for line in lines)
    text = f"{_BEGIN}\n## Learnings of the refactoring `{campaign.config.name}`\n\n{body}{_END}"
    new = _replace_section(old or b"", text)
    if new == old:
        return
    candidate = repository.write(state.head, {name: new})
    after = metrics(measurements(campaign.meter, candidate))
    if after != state.metrics:
        campaign.observer.on_message(
            f"note: writing {name} would change a metric, so it is left as it is"
        )
        return
    verdict = Verdict(before=state.metrics, after=after)
    land(campaign, candidate, verdict, title=f"Record the learnings in {name}", by=HALTWRIGHT)


def _replace_section(old: bytes, text: str) -> bytes:
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    section = text.encode().replace(b"\n", newline)
    if _SECTION.search(old):
        return _SECTION.sub(lambda _: section, old, count=1)
    if old and not old.endswith(b"\n"):
        old += newline
    return (old + newline if old else b"") + section + newline


def _parse(text: str) -> Seeded:
    goal: list[str] = []
    found: list[Learning] = []
    headings: dict[int, str] = {}
    in_item = False
    for line in re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE).splitlines():
        is_flat = len(headings) == 1  # otherwise the first level is only the file's title
        topic = " ".join(title for level, title in headings.items() if level > 1 or is_flat)
        item = _ITEM.fullmatch(line)
        if heading := _HEADING.fullmatch(line):
            depth = len(heading[1])
            headings = {level: title for level, title in headings.items() if level < depth}
            headings[depth] = heading[2].lower()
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
    """An item's lane is its own mark, or else follows from the headings above it."""
    lane = "A" if "constraint" in topic else "B"
    if mark := _LANE.match(text):
        lane, text = mark[1] or mark[2], text[mark.end() :]
    elif in_heading := re.search(r"lane\s+([abc])\b", topic):
        lane = in_heading[1]
    return Learning.model_validate({"lane": lane, "text": text})
