"""Judges a candidate, and puts it on the campaign's branch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypedDict

from haltwright.campaign.campaign import Campaign
from haltwright.checks.meter import Meter
from haltwright.checks.readable_log import readable_log
from haltwright.judge.change import Permit
from haltwright.judge.judge import judge
from haltwright.model.events.steps import Judged, Landed
from haltwright.model.forge_text import SUBJECT_WIDTH, commit_message
from haltwright.model.measurement import Measurement
from haltwright.model.metric_text import Passed, metric_changes
from haltwright.model.text import one_line
from haltwright.model.verdict import Objection, Verdict, Waiver

HALTWRIGHT = "haltwright"  # `Landed.by` for a commit of Haltwright's own files
# A protocol's own objections to a candidate that the judge did not reject.
Gate = Callable[[str, Verdict], Iterable[Objection]]


@dataclass(frozen=True)
class Judging:
    """What a protocol adds to the judge's rules."""

    gate: Gate = lambda candidate, verdict: ()
    permit: Permit = field(default_factory=Permit)
    log_name: str = ""  # if set, a repair gets the checks' logs as one file of this name


class TestCounts(TypedDict):
    """By check: the test files that cannot be loaded, and the tests that pass."""

    uncollected: dict[str, int]
    passed: Passed


def judge_once(
    campaign: Campaign, key: str, base: str, candidate: str, judging: Judging
) -> tuple[Verdict, dict[str, str]]:
    """Return the verdict and the checks' logs, from the ledger if they are recorded there."""
    tree = campaign.repository.tree_id(candidate)
    if entry := campaign.state.judgements.get((key, base, tree)):
        assert isinstance(entry.event, Judged)
        return entry.event.verdict, campaign.ledger.attachments(entry)
    campaign.stop_if_requested()
    campaign.observer.on_activity("judging the change")
    permit = replace(judging.permit, origin=campaign.state.started.base)
    verdict = judge(campaign.meter, base, candidate, permit=permit)
    if verdict.verdict != "reject":
        verdict = verdict.with_findings(judging.gate(candidate, verdict))
    logs = check_logs(campaign, candidate) if verdict.findings or verdict.flaky else {}
    event = Judged(key=key, base=base, candidate=candidate, tree=tree, verdict=verdict)
    campaign.record(event, logs, keep_local=candidate)
    return verdict, logs


def land(
    campaign: Campaign,
    candidate: str,
    verdict: Verdict,
    *,
    title: str,
    body: str = "",
    by: str,
    progress: bool = True,
    steps: Sequence[str] = (),
    waivers: Sequence[Waiver] = (),
    own_files: Mapping[str, bytes] | None = None,
    codemod: str = "",
    verbatim: Sequence[str] = (),
) -> Landed:
    """Commit a candidate that was judged against the head, with files that were not judged."""
    repository = campaign.repository
    complete = repository.write(candidate, own_files) if own_files else candidate
    campaign.meter.assume_same_tests(complete, candidate)
    message = message_with_metrics(title, body, verdict)
    landed = Landed(
        steps=tuple(steps),
        commit=repository.recommit(complete, [campaign.state.head], message),
        title=one_line(title, SUBJECT_WIDTH),
        by=by,
        progress=progress,
        waivers=tuple(waivers),
        metrics=verdict.after,
        allowed=verdict.allowed,
        flaky=verdict.flaky,
        codemod=codemod,
        verbatim=tuple(verbatim),
        **count_tests(campaign.meter, candidate),
    )
    return campaign.record(landed)


def commit_own_files(
    campaign: Campaign, files: Mapping[str, bytes], title: str, waivers: Sequence[Waiver] = ()
) -> None:
    """Commit files that Haltwright writes, such as a plan or records, if any has changed."""
    repository, state = campaign.repository, campaign.state
    tree = repository.tree(state.head)
    changed = {path: content for path, content in files.items() if tree.read(path) != content}
    if not changed and not waivers:
        return
    written = repository.write(state.head, changed)
    commit = repository.recommit(written, [state.head], commit_message(title))
    campaign.meter.assume_same_tests(commit, state.head)
    last = state.last(Landed) or state.started
    landed = Landed(commit=commit, title=title, by=HALTWRIGHT, progress=True, metrics=last.metrics)
    campaign.record(
        landed.replace(uncollected=last.uncollected, passed=last.passed, waivers=tuple(waivers))
    )


def message_with_metrics(title: str, body: str, verdict: Verdict) -> str:
    """A commit message that ends with the metrics that changed."""
    lines = [commit_message(title, body)]
    lines += [str(change) for change in metric_changes(verdict) if change.before != change.after]
    return "\n".join(lines).rstrip() + "\n"


def measurements(meter: Meter, commit: str) -> dict[str, Measurement]:
    """Each check's result on a commit, leaving out those that could not be measured."""
    results = {name: meter.measure(commit, name) for name in meter.names}
    return {name: result for name, result in results.items() if isinstance(result, Measurement)}


def count_tests(meter: Meter, commit: str) -> TestCounts:
    counts = TestCounts(uncollected={}, passed={})
    for name, result in measurements(meter, commit).items():
        if result.kind == "tests":
            counts["uncollected"][name] = result.uncollected
            counts["passed"][name] = result.passed
        elif meter.is_suite(name, result):
            counts["passed"][name] = None
    return counts


def check_logs(campaign: Campaign, commit: str) -> dict[str, str]:
    """The output of each check that has run on a commit."""
    logs = {name: readable_log(campaign.meter, commit, name) for name in campaign.config.checks}
    return {f"{name}.log": log for name, log in logs.items() if log}


def join_logs(logs: Mapping[str, str]) -> str:
    return "".join(f"===== {name} =====\n{text}\n" for name, text in logs.items())
