"""Puts a judged candidate on the branch, and says whether that is progress."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

from haltwright.campaign.campaign import Campaign
from haltwright.checks.meter import Meter
from haltwright.judge.change import Permit
from haltwright.judge.judge import judge
from haltwright.model.criterion import Metrics
from haltwright.model.events.steps import Judged, Landed
from haltwright.model.forge_text import SUBJECT_WIDTH, commit_message
from haltwright.model.measurement import Measurement
from haltwright.model.text import one_line
from haltwright.model.verdict import Objection, Verdict, Waiver


class TestCounts(TypedDict):
    """By check: the test files that cannot be loaded, and the tests that pass."""

    uncollected: dict[str, int]
    passed: dict[str, int]


class Measured(TestCounts):
    metrics: Metrics
    allowed: tuple[Objection, ...]
    flaky: tuple[str, ...]


def count_tests(meter: Meter, commit: str) -> TestCounts:
    counts = TestCounts(uncollected={}, passed={})
    for name in meter.names:
        result = meter.measure(commit, name)
        if isinstance(result, Measurement) and result.kind == "tests":
            counts["uncollected"][name] = result.uncollected
            counts["passed"][name] = result.passed
    return counts


def is_progress(campaign: Campaign, candidate: str, metrics: Metrics) -> bool:
    """Whether this is a new best on an unmet comparison.

    Loading one more test file comes first, since it may uncover many failures at once.
    """
    state = campaign.state
    history = [(e.uncollected, e.metrics) for e in state.landings]
    history.append((state.started.uncollected, state.started.metrics))
    hidden = count_tests(campaign.meter, candidate)["uncollected"]
    for aim in campaign.config.criterion:
        name = aim.check
        if aim.holds(state.metrics) or name not in metrics:
            continue
        best = min((files.get(name, 0), aim.gap(values[name])) for files, values in history)
        if aim.holds(metrics) or (hidden.get(name, 0), aim.gap(metrics[name])) < best:
            return True
    return False


def message(title: str, body: str, before: Metrics, after: Mapping[str, float]) -> str:
    """A commit message that ends with the metrics that moved."""
    moved = [f"{n}: {before[n]} -> {value}" for n, value in after.items() if value != before.get(n)]
    return "\n".join([commit_message(title, body), *moved]).rstrip() + "\n"


def land(
    campaign: Campaign,
    candidate: str,
    verdict: Verdict,
    *,
    title: str,
    body: str = "",
    by: str,
    progress: bool,
    steps: Sequence[str] = (),
    waivers: Sequence[Waiver] = (),
) -> Landed:
    """Commit a candidate's tree on the branch. The verdict must be against the branch's head."""
    text = message(title, body, verdict.before, verdict.after)
    commit = campaign.repository.recommit(candidate, [campaign.state.head], text)
    landed = Landed(
        steps=tuple(steps),
        commit=commit,
        title=one_line(title, SUBJECT_WIDTH),
        by=by,
        progress=progress,
        waivers=tuple(waivers),
        **measured(campaign, candidate, verdict),
    )
    return campaign.record(landed)


def measured(campaign: Campaign, candidate: str, verdict: Verdict) -> Measured:
    """What a landing records of the judged candidate, which may lack files of our own."""
    return Measured(
        metrics=verdict.after,
        allowed=verdict.allowed,
        flaky=verdict.flaky,
        **count_tests(campaign.meter, candidate),
    )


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
    campaign.observer.on_activity("judging the change")
    permit = replace(permit or Permit(), origin=campaign.state.started.base)
    verdict = judge(campaign.meter, base, candidate, permit=permit)
    if gate and verdict.verdict != "reject":
        verdict = verdict.with_findings(gate(candidate, verdict))
    logs = logs_of(campaign, candidate) if verdict.findings or verdict.flaky else {}
    tree = campaign.repository.tree_id(candidate)
    event = Judged(key=key, base=base, candidate=candidate, tree=tree, verdict=verdict)
    campaign.record(event, logs, keep_local=candidate)
    return Judgement(verdict, logs)


def logs_of(campaign: Campaign, commit: str) -> dict[str, str]:
    """The output of each check that has run on a commit."""
    logs = {name: campaign.meter.log(commit, name) for name in campaign.config.checks}
    return {f"{name}.log": log for name, log in logs.items() if log}


def one_log(logs: Mapping[str, str]) -> str:
    return "".join(f"===== {name} =====\n{text}\n" for name, text in logs.items())
