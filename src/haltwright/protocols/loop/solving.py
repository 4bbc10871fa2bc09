"""One step of the loop: the solver takes on some findings, and the skeptic reads the result."""

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.ending import Ending
from haltwright.campaign.landing import is_progress, land
from haltwright.campaign.step import Blocked, GivenUp, Good, Work, step
from haltwright.model.events.steps import GaveUp, StepOpened
from haltwright.model.verdict import Objection, Verdict
from haltwright.protocols.loop import standing


def solve(campaign: Campaign) -> Ending | None:
    opened = next(iter(campaign.state.open_steps.values()), None) or _open(campaign)

    def gate(candidate: str, verdict: Verdict) -> list[Objection]:
        if is_progress(campaign, candidate, verdict.after) or standing.groundwork_left(campaign):
            return []
        message = (
            "The change brings no unmet comparison closer, and there has been enough groundwork."
        )
        return [Objection.of("no-progress", "reject", message)]

    match result := step(campaign, Work(opened, ("solver",), ("skeptic",), gate=gate)):
        case Good():
            land(
                campaign,
                result.candidate,
                result.verdict,
                title=result.handoffs[0].reply.summary or opened.title,
                by="solver",
                progress=is_progress(campaign, result.candidate, result.verdict.after),
                steps=[opened.step],
                waivers=result.waivers,
            )
        case GivenUp():
            campaign.record(GaveUp(step=opened.step, reason=result.reason))
        case Blocked():
            if not result.unanswered:
                campaign.record(GaveUp(step=opened.step, reason=result.reason, blocked=True))
            return Ending("blocked", result.reason)
    return None


def _open(campaign: Campaign) -> StepOpened:
    state = campaign.state
    unmet = [aim for aim in campaign.config.criterion if not aim.holds(state.metrics)]
    findings = [str(each) for each in standing.reopened(campaign)] or [
        f"{each.path}:{each.line} {each.rule} {each.message}"
        for aim in unmet
        for each in campaign.meter.require(state.head, aim.check).all_findings
    ]
    title = f"Work toward {unmet[0]}" if unmet else "Repair what the closing tests found"
    number = str(len(state.all(StepOpened)) + 1)
    return campaign.record(
        StepOpened(step=number, base=state.head, title=title, focus={"findings": findings[:40]})
    )
