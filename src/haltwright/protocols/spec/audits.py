"""Audit passes, and what the ledger says of them for the tree as it is now."""

import hashlib
import re
from collections.abc import Iterator

from haltwright.campaign.agent_calls.briefs import brief
from haltwright.campaign.agent_calls.call import Call
from haltwright.campaign.ask import Answer, ask_all
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.model.events.calls import CallFinished
from haltwright.model.events.spec import Audited, FindingsWaived, SpecFrozen, Stage
from haltwright.model.events.steps import Landed
from haltwright.model.reply import Remark
from haltwright.protocols.spec import document
from haltwright.protocols.spec.shards import Shard, shards

AGAINST_THE_SPEC = "SPEC"
ESCALATED = "ESCALATED"


def standing(campaign: Campaign, stage: Stage) -> list[Remark]:
    """What any pass has found on this very tree, less what a person waived."""
    tree = campaign.repository.tree_id(campaign.state.head)
    passes = [e for e in campaign.state.all(Audited) if (e.stage, e.tree) == (stage, tree)]
    waived = {finding.id for finding in waived_findings(campaign)}
    return list({f.id: f for each in passes for f in each.findings if f.id not in waived}.values())


def waived_findings(campaign: Campaign) -> list[Remark]:
    return [finding for event in campaign.state.all(FindingsWaived) for finding in event.findings]


def clean_passes(campaign: Campaign, stage: Stage) -> int:
    """Any change to the tree starts the count again."""
    recent = campaign.state.since(Landed, SpecFrozen, FindingsWaived)
    return sum(isinstance(e, Audited) and e.stage == stage and not e.findings for e in recent)


def unmet(campaign: Campaign) -> list[str]:
    """What the measurements still hold against the branch."""
    metrics = campaign.state.metrics
    return [
        *(f"`{aim}` does not hold." for aim in campaign.config.criterion if not aim.holds(metrics)),
        *map(str, campaign.state.reopened),
    ]


def audit(campaign: Campaign, stage: Stage) -> None:
    """One pass. The red team reads the code only if the auditor has found nothing in it."""
    state = campaign.state
    key = f"audit-{len(state.all(Audited)) + 1}"
    parts = shards(campaign, document.text(campaign))
    findings = _findings(campaign, key, "auditor", stage, parts)
    if not findings and stage == "verify":
        findings = _findings(campaign, key, "red_team", stage, parts)
    costs = [call.usd for call in state.all(CallFinished) if call.key.startswith(f"{key}/")]
    audited = Audited(
        stage=stage,
        tree=campaign.repository.tree_id(state.head),
        findings=findings,
        shards=len(parts),
        usd=sum(cost or 0 for cost in costs),
        unpriced=None in costs,
    )
    campaign.record(audited)


def _findings(
    campaign: Campaign, key: str, role: str, stage: Stage, parts: list[Shard]
) -> tuple[Remark, ...]:
    waived = waived_findings(campaign)
    spec = document.text(campaign)
    questions = [
        Call(
            f"{key}/{role}-{number}",
            role,
            campaign.state.head,
            brief(
                campaign,
                role,
                f"spec/{role}",
                stage=stage,
                spec=spec,
                shard=part,
                sharded=len(parts) > 1,
                waived=waived,
            ),
        )
        for number, part in enumerate(parts, 1)
    ]
    found: dict[str, Remark] = {}
    jobs = campaign.config.limits.jobs
    for start in range(0, len(questions), jobs):
        for answer in ask_all(campaign, questions[start : start + jobs]):
            if answer.silence:
                raise Halt(
                    "blocked", f"The audit is incomplete, so it does not count: {answer.silence}"
                )
            found |= {finding.id: finding for finding in map(_identified, _remarks(answer))}
    return tuple(finding for finding in found.values() if finding.id not in {w.id for w in waived})


def _remarks(answer: Answer) -> Iterator[Remark]:
    """Only an approval with no findings is clean."""
    reply = answer.reply
    objection = Remark(
        text=reply.summary or f"the {answer.role} did not approve, and gave no reason"
    )
    for remark in reply.findings or ([] if answer.approves else [objection]):
        escalated = reply.verdict == "escalate" and remark.tag != AGAINST_THE_SPEC
        yield remark.replace(tag=ESCALATED) if escalated else remark


def _identified(remark: Remark) -> Remark:
    """A model numbers its findings anew in every pass, so identity comes from what they say."""
    words = " ".join(re.findall(r"\w+", remark.text.casefold())) or remark.id
    return remark.replace(id=hashlib.sha256(f"{remark.path}\0{words}".encode()).hexdigest()[:8])
