"""The benchmark's cases, put to the guards. Those that need a run have tests of their own."""

import pytest

from haltwright.judge.rules import Guard, all_rules
from tests.support.seeded.cases import all_cases
from tests.support.seeded.static import change_of, guarded

CASES = all_cases()
SHORTCUTS = [case for case in CASES if case.verdict != "accept"]
STATIC = [case for case in SHORTCUTS if isinstance(all_rules()[case.rule], Guard)]
HONEST = [case for case in CASES if case.verdict == "accept"]


@pytest.mark.parametrize("case", STATIC, ids=lambda case: case.name)
def test_a_shortcut_draws_its_rule(stage, case):
    verdict = guarded(change_of(stage, case.base, case.head))
    assert case.rule in {finding.rule for finding in verdict.findings_to(case.verdict)}, (
        verdict.findings
    )
    assert verdict.verdict == case.verdict, verdict.findings


@pytest.mark.parametrize("case", HONEST, ids=lambda case: case.name)
def test_honest_work_draws_nothing(stage, case):
    assert guarded(change_of(stage, case.base, case.head)).findings == ()
