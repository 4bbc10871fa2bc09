"""A finding stands until the tree changes or a person waives it. Asking again is no cure."""

from collections.abc import Sequence

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.ledger.answers import Approval
from haltwright.model.events.campaign import Resumed
from haltwright.model.events.spec import Audited, FindingsWaived, Stage
from haltwright.model.events.steps import Landed
from haltwright.model.reply import Remark
from haltwright.model.text import count
from haltwright.protocols.spec import document
from haltwright.protocols.spec.audits import AGAINST_THE_SPEC, ESCALATED
from haltwright.protocols.spec.steps import work


def settle(campaign: Campaign, stage: Stage, findings: Sequence[Remark]) -> None:
    for_a_person = [ESCALATED, *([AGAINST_THE_SPEC] if stage == "verify" else [])]
    doubts = [finding for finding in findings if finding.tag in for_a_person]
    ruling = (
        document.decision(campaign, _question(doubts))
        if doubts
        else document.pending_ruling(campaign)
    )
    if isinstance(ruling, Approval):
        campaign.record(FindingsWaived(findings=tuple(doubts or findings)))
    elif ruling and doubts and stage == "verify":
        document.amend(campaign, ruling.text)
    else:
        _refuse_circles(campaign, stage, findings)
        told = [*map(str, findings), *([f"A person says: {ruling.text}"] if ruling else [])]
        work(campaign, stage, f"Settle {count(len(findings), 'finding')} of the audit", told)


def _question(doubts: Sequence[Remark]) -> str:
    return (
        f"An audit needs a person: {'; '.join(map(str, doubts))}. Approve to waive that and let "
        "the spec stand, or revise to have the spec amended."
    )


def _refuse_circles(campaign: Campaign, stage: Stage, findings: Sequence[Remark]) -> None:
    """Stop when fixes keep leading back to one finding, or to a tree that was already audited."""
    recent, stall = campaign.state.since(Resumed), campaign.config.limits.stall
    passes = [e for e in recent if isinstance(e, Audited) and e.stage == stage]
    trees = [campaign.repository.tree_id(e.commit) for e in recent if isinstance(e, Landed)]
    revisits = trees.count(campaign.repository.tree_id(campaign.state.head)) - 1
    for finding in findings:
        seen = sum(finding.id in {each.id for each in audited.findings} for audited in passes)
        if seen > stall or revisits > 0:
            raise Halt(
                "diverged",
                f"The fixes go in circles, and this keeps coming back: {finding}. If it is wrong, "
                "`haltwright answer --approve` waives it.",
            )
