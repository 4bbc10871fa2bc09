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
from haltwright.protocols.spec.steps import do_step, finish_answered_step
from haltwright.system.repository import Repository

_SAME_MODEL = (
    "The red team is the same tool and model as the auditor, so they may share blind spots. "
    "Set [agents.red_team] to another."
)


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
        document.record_amendment(campaign)
        if not campaign.state.last(Implemented):
            _implement(campaign)
        return _verify(campaign)
    except Halt as halt:
        return _add_spec_details(campaign, halt.ending)


def _refine(campaign: Campaign) -> None:
    while True:
        if findings := audits.open_findings(campaign, "refine"):
            audits.resolve_findings(campaign, "refine", findings)
        elif not audits.clean_passes(campaign, "refine"):
            audits.audit(campaign, "refine")
        elif document.freeze(campaign):
            return


def _implement(campaign: Campaign) -> None:
    run_fixers(campaign)
    while not campaign.state.last(Implemented):
        do_step(campaign, "implement", "Implement the next part of the spec")


def _verify(campaign: Campaign) -> Ending:
    while True:
        if findings := audits.open_findings(campaign, "verify"):
            audits.resolve_findings(campaign, "verify", findings)
        elif unmet := audits.measured_problems(campaign):
            do_step(campaign, "verify", "Meet the halting criterion", unmet)
        elif audits.clean_passes(campaign, "verify") < audits.CLEAN_PASSES:
            audits.audit(campaign, "verify")
        else:
            evidence = decide_claims(campaign)
            if not evidence.objections:
                reason = "Two audits in a row found nothing against the frozen spec, on one tree."
                return _add_spec_details(campaign, Ending("converged", reason, evidence))
            campaign.record(Reopened(objections=tuple(evidence.objections)))


def _add_spec_details(campaign: Campaign, plain: Ending) -> Ending:
    """Add the record of the spec and its audits to an ending."""
    state, config = campaign.state, campaign.config
    passes, frozen, waived = state.all(Audited), state.all(SpecFrozen), waived_findings(campaign)
    times_found = Counter(finding.id for audited in passes for finding in audited.findings)
    same = same_model(config, "auditor", "red_team")
    details = {
        "path": config.spec_path,
        "sha256": frozen[-1].sha256 if frozen else None,
        "amendments": [version.amendment for version in frozen[1:]],
        "cycles": Counter(audited.stage for audited in passes),
        "passes": [_describe_pass(audited) for audited in passes],
        "repeated": sorted(name for name, times in times_found.items() if times > 1),
        "waived": [str(finding) for finding in waived],
        "red_team_is_independent": not same,
    }
    unchecked = [
        f"That the code meets {config.spec_path}: models judged that, and nothing measured it."
    ]
    if same:
        unchecked.append(_SAME_MODEL)
    unchecked += [f"A person waived this finding of an audit: {finding}" for finding in waived]
    reason = f"{plain.reason} {_SAME_MODEL}" if same and plain.evidence else plain.reason
    return replace(plain, reason=reason, unchecked=tuple(unchecked), details={"spec": details})


def _describe_pass(audited: Audited) -> dict[str, object]:
    size = {"shards": audited.shards, "usd": audited.usd, "unpriced": audited.unpriced}
    return {"stage": audited.stage, "defects": len(audited.findings), **size}


PROTOCOL = Protocol(validate, run)
