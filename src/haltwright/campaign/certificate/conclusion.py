"""Ends a campaign with a certificate of what holds and what does not."""

from dataclasses import replace

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.certificate.caveats import caveats, declared_flaky
from haltwright.campaign.certificate.evidence import gather
from haltwright.campaign.ending import Ending
from haltwright.judge.change import Change
from haltwright.judge.drift.labels import function_labels
from haltwright.model.certificate import Certificate, Digest, Evidence, Predicate, Subject
from haltwright.model.events.campaign import Ended
from haltwright.model.events.steps import FixSetAside, Landed
from haltwright.model.measurement import Measurement

_UNTESTED = "WARNING: not one test passes, so no test vouches for these commits."


def examine(campaign: Campaign, head: str | None = None, *, replay: bool = True) -> Evidence:
    """Measure the branch as `verify` will. It is done only if this draws no objection."""
    campaign.checkpoint()
    campaign.observer.doing("measuring again in a fresh checkout, and replaying the tests")
    landings = _landings(campaign, head or campaign.state.head)
    chain = [campaign.state.started.base, *_commits_above_base(campaign, landings)]
    waived = {waiver.objection.id for landed in landings for waiver in landed.waivers}
    return gather(campaign.meter, chain, waived, replay=replay)


def conclude(campaign: Campaign, ending: Ending) -> None:
    state, evidence = campaign.state, ending.evidence
    if ending.outcome == "converged" and (evidence is None or evidence.objections):
        raise AssertionError("a protocol claimed convergence without the evidence")
    head = state.head if evidence else state.best
    evidence = evidence or examine(campaign, head, replay=ending.outcome == "partial")
    if head != state.started.base and evidence.constraint_met.passing_count_after == 0:
        ending = replace(ending, reason=f"{ending.reason} {_UNTESTED}")
    digest = Digest(gitCommit=head, gitTree=campaign.repository.tree_id(head))
    certificate = Certificate(
        subject=(Subject(name=campaign.places.branch, digest=digest),),
        predicate=_predicate(campaign, ending, evidence, head),
    )
    ended = Ended(
        outcome=ending.outcome,
        reason=ending.reason,
        basis=ending.basis,
        head=head,
        metrics=evidence.after | dict(ending.judged),
    )
    campaign.record(ended, {"certificate.json": certificate.to_json()})


def _landings(campaign: Campaign, head: str) -> list[Landed]:
    """What landed up to `head`, which leaves out groundwork that came after it."""
    landings = campaign.state.all(Landed)
    commits = [landed.commit for landed in landings]
    return landings[: commits.index(head) + 1] if head in commits else []


def _commits_above_base(campaign: Campaign, landings: list[Landed]) -> list[str]:
    current = {landed.commit for landed in campaign.state.landings}
    return [landed.commit for landed in landings if landed.commit in current]


def _predicate(campaign: Campaign, ending: Ending, evidence: Evidence, head: str) -> Predicate:
    state, meter = campaign.state, campaign.meter
    landings = _landings(campaign, head)
    results = [meter.measure(head, name) for name in meter.names]
    tools = {
        k: v for each in results if isinstance(each, Measurement) for k, v in each.tools.items()
    }
    whole = Change.between(campaign.repository, campaign.config, state.started.base, head)
    flaky = {test for landed in landings for test in landed.flaky}
    first = next(iter(evidence.criteria), None)
    done, measured = ending.outcome == "converged", ending.basis == "measured"
    return Predicate(
        **dict(evidence),
        name=campaign.places.name,
        outcome=ending.outcome,
        reason=ending.reason,
        basis=ending.basis,
        halting_certificate="NONE" if not done else "EXACT" if measured else "JUDGED",
        lane="A" if measured else "B",
        metric=first.metric if first else None,
        final_value=first.final_value if first else None,
        target=first.target if first else None,
        replay_commands=tuple(f"HALTWRIGHT_SEED={r.seed} {r.command}" for r in evidence.replays),
        replay_results=tuple(replay.result for replay in evidence.replays),
        base=state.started.base,
        head=head,
        checkpoints=tuple(_commits_above_base(campaign, landings)[:-1]),
        directory=state.started.directory,
        config=campaign.config.as_written(),
        tools=_own_versions(campaign) | meter.tool_versions(head) | tools,
        usd=state.usd,
        set_aside=tuple(event.fix for event in state.all(FixSetAside)),
        waivers=tuple(waiver for landed in landings for waiver in landed.waivers),
        allowed=tuple(each for landed in landings for each in landed.allowed),
        flaky=tuple(sorted({*flaky, *meter.history.flaky, *declared_flaky(campaign)})),
        unchecked=(*caveats(campaign, evidence, head), *ending.unchecked),
        details={"functions": function_labels(meter, whole), **ending.details},
    )


def _own_versions(campaign: Campaign) -> dict[str, str]:
    from importlib.metadata import version  # slow to import

    git = campaign.repository.git("version").removeprefix("git version ")
    return {"haltwright": version("haltwright"), "git": git}
