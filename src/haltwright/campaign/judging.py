"""The judge's verdict on a candidate, recorded so that a replayed step hears the same one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from haltwright.campaign.campaign import Campaign
from haltwright.judge.change import Permit
from haltwright.judge.judge import judge
from haltwright.model.events.steps import Judged
from haltwright.model.verdict import Objection, Verdict

# A protocol's own objections to a candidate that the judge did not reject.
Gate = Callable[[str, Verdict], Iterable[Objection]]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    logs: dict[str, str]


def judged(
    campaign: Campaign,
    key: str,
    base: str,
    candidate: str,
    gate: Gate | None = None,
    permit: Permit | None = None,
) -> Judgement:
    if entry := campaign.state.judgements.get((key, base, campaign.repository.tree_id(candidate))):
        assert isinstance(entry.event, Judged)
        return Judgement(entry.event.verdict, campaign.ledger.attachments(entry))
    campaign.checkpoint()
    campaign.observer.doing("judging the change")
    permit = replace(permit or Permit(), origin=campaign.state.started.base)
    verdict = judge(campaign.meter, base, candidate, permit=permit)
    if gate and verdict.verdict != "reject":
        verdict = verdict.plus(gate(candidate, verdict))
    logs = logs_of(campaign, candidate) if verdict.findings or verdict.flaky else {}
    tree = campaign.repository.tree_id(candidate)
    event = Judged(key=key, base=base, candidate=candidate, tree=tree, verdict=verdict)
    campaign.record(event, logs, attic=candidate)
    return Judgement(verdict, logs)


def logs_of(campaign: Campaign, commit: str) -> dict[str, str]:
    """The output of each check that has run on a commit."""
    logs = {name: campaign.meter.log(commit, name) for name in campaign.config.checks}
    return {f"{name}.log": log for name, log in logs.items() if log}


def one_log(logs: Mapping[str, str]) -> str:
    return "".join(f"===== {name} =====\n{text}\n" for name, text in logs.items())
