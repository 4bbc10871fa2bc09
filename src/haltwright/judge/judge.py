"""Compares two trees. Red means worse than the base, whatever state the base is in."""

from collections.abc import Iterable

from haltwright.checks.meter import Meter, metrics
from haltwright.judge.change import Change, Permit
from haltwright.judge.checks.canary import canary_objections
from haltwright.judge.checks.check_inputs import (
    errors_in_unchecked_files,
    findings_moved_out_of_check,
    may_be_newer_syntax,
)
from haltwright.judge.checks.fail_fast import first_loss, is_slow
from haltwright.judge.checks.flakes import rerun_changed_tests
from haltwright.judge.checks.new_finding import finding_objections
from haltwright.judge.checks.skipped_test_failed import broken_skipped_tests
from haltwright.judge.checks.test_failed import census
from haltwright.judge.checks.unbuilt_source import unbuilt_sources
from haltwright.judge.drift import drift_objections
from haltwright.judge.guards import guard_objections
from haltwright.judge.policy import apply_policy
from haltwright.judge.test_changes.mutation import with_evidence
from haltwright.judge.test_changes.old_tests_run import second_opinion
from haltwright.model.criterion import Metrics
from haltwright.model.measurement import Measurement, Unmeasured
from haltwright.model.verdict import Objection, Verdict
from haltwright.source.paths import unread_sources


def judge(
    meter: Meter,
    base: str,
    head: str,
    *,
    thorough: bool = False,
    permit: Permit | None = None,
    objections: Iterable[Objection] = (),
) -> Verdict:
    """The verdict on a change, from the cheapest evidence to the dearest.

    It stops at the first rejection; `thorough` goes on through every check but a slow suite.
    `permit` and `objections` are what the caller has declared, and found, for this one step.
    """
    change = Change.between(meter.repository, meter.config, base, head, permit)
    before = meter.require_all(base)
    verdict = Verdict()
    static = guard_objections(change)
    disputed = [each for each in static if may_be_newer_syntax(each)]
    verdict = _with(change, verdict, [*objections, *(it for it in static if it not in disputed)])
    after: Metrics = {}
    for name in meter.names:
        slow = is_slow(meter, name, before[name])
        if verdict.verdict == "reject" and (slow or not thorough):
            continue
        if slow and (losses := first_loss(meter, change, name)):
            verdict = _with(change, verdict, losses)
            continue
        verdict = _with(change, verdict, _objections(meter, change, name))
        if isinstance(result := meter.measure(head, name), Measurement):
            after[name] = result.metric
    if disputed:
        is_lost = verdict.verdict == "reject"
        verdict = _with(
            change,
            verdict,
            disputed if is_lost else errors_in_unchecked_files(meter, change, disputed),
        )
    inquiries = (
        second_opinion,
        canary_objections,
        drift_objections,
        unbuilt_sources,
        broken_skipped_tests,
    )
    for inquiry in inquiries:
        if verdict.verdict != "reject":
            verdict = _with(change, verdict, inquiry(meter, change))
    if verdict.verdict == "review":
        verdict = with_evidence(meter, change, verdict)
    return verdict.replace(
        before=metrics(meter.require_all(base)),  # reruns may have cleared a one-off failure
        after=after,
        flaky=tuple(sorted(meter.history.flaky)),
        unread=unread_sources(change.files.values()),
    )


def compare(meter: Meter, change: Change, name: str) -> list[Objection]:
    """What one check has against a change, but for what the config allows."""
    return list(_with(change, Verdict(), _objections(meter, change, name)).findings)


def _with(change: Change, verdict: Verdict, objections: Iterable[Objection]) -> Verdict:
    """A guard and a run may see the same thing, which is said once."""
    heard = {each.id for each in (*verdict.findings, *verdict.allowed)}
    return apply_policy(
        change.config, verdict, (each for each in objections if each.id not in heard)
    )


def _objections(meter: Meter, change: Change, name: str) -> list[Objection]:
    unreliable = rerun_changed_tests(meter, change, name)
    before = meter.require(change.base.commit, name)
    after = meter.measure(change.head.commit, name)
    if isinstance(after, Unmeasured):
        message = f"`{name}` can no longer be measured: {after.reason}"
        return [Objection.of("unmeasured", "reject", message, subject=name)]
    aims = [each for each in meter.config.criterion if each.check == name]
    unmet = [each for each in aims if not each.holds({name: before.metric})]
    if before.kind == "number":
        worse = [each for each in unmet if each.gap(after.metric) > each.gap(before.metric)]
        objections = []
    elif "tests" in (before.kind, after.kind) or before.kind == "exit":
        worse, objections = [], census(change, name, before, after) + unreliable
    else:
        worse, objections = [], finding_objections(change, name, before, after, driven=bool(unmet))
        objections += findings_moved_out_of_check(meter, change, name, before, after)
    if _with(change, Verdict(), objections).verdict != "reject":
        worse += [a for a in aims if a not in unmet and not a.holds({name: after.metric})]
    return objections + [
        Objection.of(
            "criterion",
            "reject",
            f"`{name}` went from {before.metric} to {after.metric}, away from `{each}`.",
            subject=str(each),
        )
        for each in worse
    ]
