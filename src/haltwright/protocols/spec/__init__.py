"""Spec first: refine a specification, freeze it, implement it, and audit until nothing is found."""

from collections import Counter
from dataclasses import replace

from haltwright.agents.selection import same_model
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.certificate import decide_claims
from haltwright.campaign.fixers import run_fixers
from haltwright.campaign.lifecycle.ending import Ending, Halt
from haltwright.campaign.lifecycle.start import require_agents
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Reopened
from haltwright.model.events.spec import Audited, Implemented, SpecFrozen
from haltwright.protocols import Protocol
from haltwright.protocols.spec import audits, document
from haltwright.protocols.spec.audits import waived_findings
from haltwright.protocols.spec.open_findings import settle
from haltwright.protocols.spec.steps import finish_answered_step, work
from haltwright.system.repository import Repository

_CLEAN_PASSES = 2


def validate(config: Config, repository: Repository) -> None:
    require_agents(config, ("author", "implementer", "auditor", "red_team"))
    if not config.goal and not (repository.project / config.spec_path).is_file():
        raise HaltwrightError(f"give a `goal` to draft a spec from, or write {config.spec_path}")


def run(campaign: Campaign) -> Ending:
    try:
        finish_answered_step(campaign)
        if not campaign.state.last(SpecFrozen):
            document.draft(campaign)
            _refine(campaign)
        document.notice_amendment(campaign)
        if not campaign.state.last(Implemented):
            _implement(campaign)
        return _verify(campaign)
    except Halt as halt:
        return ending(campaign, halt.ending)


def _refine(campaign: Campaign) -> None:
    while True:
        if standing := audits.standing(campaign, "refine"):
            settle(campaign, "refine", standing)
        elif not audits.clean_passes(campaign, "refine"):
            audits.audit(campaign, "refine")
        elif document.freeze(campaign):
            return


def _implement(campaign: Campaign) -> None:
    run_fixers(campaign)
    while not campaign.state.last(Implemented):
        work(campaign, "implement", "Implement the next part of the spec")


def _verify(campaign: Campaign) -> Ending:
    while True:
        if standing := audits.standing(campaign, "verify"):
            settle(campaign, "verify", standing)
        elif unmet := audits.unmet(campaign):
            work(campaign, "verify", "Meet the halting criterion", unmet)
        elif audits.clean_passes(campaign, "verify") < _CLEAN_PASSES:
            audits.audit(campaign, "verify")
        elif objections := (evidence := decide_claims(campaign)).objections:
            campaign.record(Reopened(objections=tuple(objections)))
        else:
            reason = "Two audits in a row found nothing against the frozen spec, on one tree."
            return ending(campaign, Ending("converged", reason, evidence=evidence))


PROTOCOL = Protocol(validate, run)


_SAME_MODEL = (
    "The red team is the same tool and model as the auditor, so they may share blind spots. "
    "Set [agents.red_team] to another."
)


def ending(campaign: Campaign, plain: Ending) -> Ending:
    state, config = campaign.state, campaign.config
    passes, frozen, waived = state.all(Audited), state.all(SpecFrozen), waived_findings(campaign)
    sightings = Counter(finding.id for audited in passes for finding in audited.findings)
    same = same_model(config, "auditor", "red_team")
    details = {
        "path": config.spec_path,
        "sha256": frozen[-1].sha256 if frozen else None,
        "amendments": [each.amendment for each in frozen[1:]],
        "cycles": Counter(audited.stage for audited in passes),
        "passes": [
            {
                "stage": each.stage,
                "defects": len(each.findings),
                "shards": each.shards,
                "usd": each.usd,
                "unpriced": each.unpriced,
            }
            for each in passes
        ],
        "repeated": sorted(name for name, times in sightings.items() if times > 1),
        "waived": [str(finding) for finding in waived],
        "red_team_is_independent": not same,
    }
    unchecked = (
        f"That the code meets {config.spec_path}: models judged that, and nothing measured it.",
        *([_SAME_MODEL] if same else []),
        *(f"A person waived this finding of an audit: {finding}" for finding in waived),
    )
    reason = f"{plain.reason} {_SAME_MODEL}" if same and plain.evidence else plain.reason
    return replace(plain, reason=reason, unchecked=unchecked, details={"spec": details})
