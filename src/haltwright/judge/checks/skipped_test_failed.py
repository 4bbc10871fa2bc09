"""The change breaks a test that the checks skip because a file that git ignores is missing.

Checks run in a worktree, which [lacks ignored files](checks.md#what-a-worktree-lacks). The judge
runs the skipped tests on both trees with those files borrowed from your checkout.

Why: the test runs in your checkout, so you would be the first to see it fail. It is only a review,
since the files may have been built from other code.

Example: a test skips itself without `data/model.bin`, and with that file it now fails.

To allow: `[rules.skipped-test-failed]` by the test's path.
"""

from haltwright.checks.meter import Meter
from haltwright.checks.skipped_tests import SkippedTests, run_with_files, runnable_skips
from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, Rule
from haltwright.model.measurement import Focus
from haltwright.model.text import short_list
from haltwright.model.verdict import Objection

SKIPPED_TEST_FAILED = Rule("skipped-test-failed", "review")


def broken_skipped_tests(meter: Meter, change: Change) -> list[Objection]:
    objections: list[Objection] = []
    for name in meter.names if change.files else ():
        if skipped := runnable_skips(meter, change.base.commit, name):
            objections += map(SKIPPED_TEST_FAILED.objection, _breaches(meter, change, skipped))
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
                f"{case.id} runs only with {short_list(skipped.files)}, which git ignores. With "
                f"that, it passed before, and now: {messages.get(case.id) or 'it does not run'}."
            )
            breaches.append(Breach(what, case.path, case.line, subject=case.id))
    return breaches
