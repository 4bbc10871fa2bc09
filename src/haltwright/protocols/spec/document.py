"""The spec's document: drafts it, freezes it by its hash, and records each amendment."""

import hashlib

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import HALTWRIGHT
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.lifecycle.resume import land_external
from haltwright.ledger.answers import Revision, Ruling, read_answers
from haltwright.model.events.spec import Audited, FindingsWaived, SpecFrozen
from haltwright.model.events.steps import Landed, StepOpened
from haltwright.protocols.spec.steps import do_step


def text(campaign: Campaign) -> str:
    return campaign.repository.tree(campaign.state.head).text(campaign.config.spec_path)


def draft(campaign: Campaign) -> None:
    """Start from the user's spec, or else have the author write one."""
    add_users_spec(campaign)
    while not text(campaign).strip():
        do_step(campaign, "draft", "Draft the spec")


def add_users_spec(campaign: Campaign) -> None:
    """Put the user's spec on the branch, if it is only in their checkout."""
    path = campaign.config.spec_path
    own = campaign.repository.project / path
    if not text(campaign).strip() and own.is_file() and own.read_bytes().strip():
        title = f"Add the spec, {path}"
        commit = campaign.repository.write(campaign.state.head, {path: own.read_bytes()}, title)
        land_external(campaign, commit, title, HALTWRIGHT)


def freeze(campaign: Campaign) -> bool:
    """Freeze the spec. Return False if the person who must approve it sent it back instead."""
    if campaign.config.approve_spec:
        place = f"git show {campaign.locations.branch}:./{campaign.config.spec_path}"
        question = f"The auditor finds nothing more in the spec. Read it with `{place}`."
        ruling = require_ruling(campaign, question)
        if isinstance(ruling, Revision):
            do_step(campaign, "refine", "Revise the spec as a person asked", [ruling.text])
            return False
    campaign.record(SpecFrozen(sha256=_hash(campaign)))
    return True


def amend(campaign: Campaign, instruction: str) -> None:
    do_step(campaign, "amend", "Amend the spec", [instruction])
    record_amendment(campaign)


def record_amendment(campaign: Campaign) -> None:
    """Record a change to the frozen spec, which only a person's answer or commit can make."""
    frozen, landed = campaign.state.last(SpecFrozen), campaign.state.last(Landed)
    if frozen and landed and frozen.sha256 != _hash(campaign):
        if not text(campaign).strip():
            reason = f"{campaign.config.spec_path} is gone from the branch. Restore it."
            raise Halt("blocked", reason)
        amendment = _amendment_reason(campaign, landed)
        campaign.record(SpecFrozen(sha256=_hash(campaign), amendment=amendment))


def _amendment_reason(campaign: Campaign, landed: Landed) -> str:
    """The instruction that the author amended the spec by, or else the commit's title."""
    for opened in campaign.state.all(StepOpened):
        if opened.step in landed.steps and opened.focus["stage"] == "amend":
            return str(opened.focus["findings"][0])
    return landed.title


def pending_ruling(campaign: Campaign) -> Ruling | None:
    """An approval or a revision that nothing has acted on yet."""
    return read_answers(campaign.state.since(Audited, SpecFrozen, FindingsWaived, Landed)).ruling


def require_ruling(campaign: Campaign, question: str) -> Ruling:
    """Return a person's ruling on a question, or end the run as blocked until there is one."""
    if not pending_ruling(campaign) and (answer := campaign.observer.decide(question)):
        campaign.record(answer)
    if ruling := pending_ruling(campaign):
        return ruling
    raise Halt("blocked", f"{question} Then: `haltwright answer --approve`, or `--revise TEXT`.")


def _hash(campaign: Campaign) -> str:
    content = campaign.repository.tree(campaign.state.head).read(campaign.config.spec_path)
    return hashlib.sha256(content or b"").hexdigest()
