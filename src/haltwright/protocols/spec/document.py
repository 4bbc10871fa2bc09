"""The spec itself: drafted, frozen by its hash, and amended only on the record."""

import hashlib

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Halt
from haltwright.campaign.resuming import land_unjudged
from haltwright.model.events import Event
from haltwright.model.events.campaign import Answered
from haltwright.model.events.spec import Audited, FindingsWaived, SpecFrozen
from haltwright.model.events.steps import Landed
from haltwright.protocols.spec.working import work


def text(campaign: Campaign) -> str:
    return campaign.repository.tree(campaign.state.head).text(campaign.config.spec_path)


def draft(campaign: Campaign) -> None:
    """Start from the user's spec, committed or not, or else have the author write one."""
    path = campaign.config.spec_path
    own = campaign.repository.project / path
    if not text(campaign).strip() and own.is_file() and own.read_bytes().strip():
        title = f"Add the spec, {path}"
        commit = campaign.repository.write(campaign.state.head, {path: own.read_bytes()}, title)
        land_unjudged(campaign, commit, title, "haltwright")
    while not text(campaign).strip():
        work(campaign, "draft", "Draft the spec")


def freeze(campaign: Campaign) -> bool:
    """False if the person who must approve it sent it back instead."""
    if campaign.config.approve_spec:
        place = f"git show {campaign.places.branch}:./{campaign.config.spec_path}"
        question = f"The auditor finds nothing more in the spec. Read it with `{place}`."
        answer = decision(campaign, question)
        if not answer.approve:
            work(campaign, "refine", "Revise the spec as a person asked", [answer.revise])
            return False
    campaign.record(SpecFrozen(sha256=_hash(campaign)))
    return True


def amend(campaign: Campaign, instruction: str) -> None:
    work(campaign, "amend", "Amend the spec", [instruction])
    notice_amendment(campaign)


def notice_amendment(campaign: Campaign) -> None:
    """Only a person's answer or commit can change a frozen spec, and the record says which."""
    frozen, landed = campaign.state.last(SpecFrozen), campaign.state.last(Landed)
    if frozen and landed and frozen.sha256 != _hash(campaign):
        if not text(campaign).strip():
            raise Halt(
                "blocked", f"{campaign.config.spec_path} is gone from the branch. Restore it."
            )
        answer = campaign.state.last(Answered)
        why = answer.revise if answer and landed.by == "author" else landed.title
        campaign.record(SpecFrozen(sha256=_hash(campaign), amendment=why))


def pending_answer(campaign: Campaign) -> Answered | None:
    """An approval or a revision that nothing has acted on yet."""
    acts: tuple[type[Event], ...] = (Audited, SpecFrozen, FindingsWaived, Landed)
    answers = [e for e in campaign.state.since(*acts) if isinstance(e, Answered)]
    return next((answer for answer in reversed(answers) if answer.approve or answer.revise), None)


def decision(campaign: Campaign, question: str) -> Answered:
    if answer := pending_answer(campaign):
        return answer
    if answer := campaign.observer.decide(question):
        return campaign.record(answer)
    raise Halt("blocked", f"{question} Then: `haltwright answer --approve`, or `--revise TEXT`.")


def _hash(campaign: Campaign) -> str:
    content = campaign.repository.tree(campaign.state.head).read(campaign.config.spec_path)
    return hashlib.sha256(content or b"").hexdigest()
