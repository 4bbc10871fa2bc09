"""Spec first: refine a specification, freeze it, implement it, and audit until nothing is found."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.certificate import examine
from haltwright.campaign.ending import Ending, Halt
from haltwright.campaign.fixers import run_fixers
from haltwright.campaign.validation import require_agents
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.campaign import Reopened
from haltwright.model.events.spec import Implemented, SpecFrozen
from haltwright.protocols import Protocol
from haltwright.protocols.spec import audits, document
from haltwright.protocols.spec.record import ending
from haltwright.protocols.spec.settling import settle
from haltwright.protocols.spec.working import finish_answered_step, work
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
        elif objections := (evidence := examine(campaign)).objections:
            campaign.record(Reopened(objections=tuple(objections)))
        else:
            reason = "Two audits in a row found nothing against the frozen spec, on one tree."
            return ending(campaign, Ending("converged", reason, evidence=evidence))


PROTOCOL = Protocol(validate, run)
