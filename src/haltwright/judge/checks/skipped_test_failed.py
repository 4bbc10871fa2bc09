"""Objects to a change that breaks a test which the checks skip for want of an ignored file."""

from haltwright.checks.meter import Meter
from haltwright.checks.skipped_tests import SkippedTests, run_with_files, runnable_skips
from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, Rule
from haltwright.model.measurement import Focus
from haltwright.model.text import short_list
from haltwright.model.verdict import Objection

# Only a review, since the files may have been built from other code than the change's.
FAILED = Rule("skipped-test-failed", "review")


def broken_skipped_tests(meter: Meter, change: Change) -> list[Objection]:
    objections: list[Objection] = []
    for name in meter.names if change.files else ():
        if skipped := runnable_skips(meter, change.base.commit, name):
            objections += map(FAILED.objection, _breaches(meter, change, skipped))
    return objections


def _breaches(meter: Meter, change: Change, skipped: SkippedTests) -> list[Breach]:
    focus = Focus.on(skipped.cases)
    after = run_with_files(meter, change.head.commit, skipped.check, focus, skipped.files)
    passing = {case.id for case in after.cases if case.outcome == "passed"}
    if passing >= set(focus.tests):
        return []
    before = run_with_files(meter, change.base.commit, skipped.check, focus, skipped.files)
    messages = {case.id: case.message for case in after.cases}
    breaches = []
    for case in before.cases:
        if case.id in focus.tests and case.outcome == "passed" and case.id not in passing:
            what = (
                f"{case.id} runs only with {short_list(skipped.files)}, which git ignores. "
                "With that, it "
                f"passed before, and now: {messages.get(case.id) or 'it does not run'}."
            )
            breaches.append(Breach(what, case.path, case.line, subject=case.id))
    return breaches
