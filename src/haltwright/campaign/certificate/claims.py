"""Decides what a certificate may claim. `run` and `verify` both call `decide`."""

from collections.abc import Iterator
from typing import Any

from haltwright.campaign.certificate.branch_guards import (
    GuardFindings,
    guard_findings,
    guards_digest,
)
from haltwright.campaign.certificate.evidence import gather
from haltwright.campaign.certificate.submission import Submission
from haltwright.campaign.certificate.ticks import read_ticks
from haltwright.campaign.proofs import failed_verifications
from haltwright.checks.meter import Meter
from haltwright.judge.policy import ruled
from haltwright.judge.rules import all_rules
from haltwright.model.certificate import Claims, Evidence
from haltwright.model.config import Config
from haltwright.model.text import one_line
from haltwright.model.verdict import Objection, Verdict


def decide(
    meter: Meter, submission: Submission, *, replay: bool, run_plan_commands: bool = True
) -> Claims:
    """Measure the branch, apply the guards, read the plan's ticks and run its `Verify` commands."""
    chain = [submission.base, *submission.checkpoints, submission.head]
    evidence = gather(meter, chain, submission.excused, replay=replay)
    guarded = guard_findings(meter, submission)
    ticks = read_ticks(meter.repository, meter.config, submission)
    failed = failed_verifications(meter, submission.head, ticks.done if run_plan_commands else ())

    is_enforced = submission.guards == guards_digest()
    regressions = {objection.id: objection for objection in evidence.regressions}
    for objection in (*(guarded.standing if is_enforced else ()), *failed.values()):
        regressions.setdefault(objection.id, objection)
    if ticks.error:
        unreadable = Objection.of("plan", "reject", ticks.error, subject="plan")
        regressions[unreadable.id] = unreadable
    if evidence.constraint_met.passing_count_before is None:  # nothing was counted
        uncounted = evidence.constraint_met.but(passing_tests_never_worse=None)
        evidence = evidence.but(constraint_met=uncounted)
    return Claims(
        **dict(evidence.but(regressions=tuple(regressions.values()))),
        tasks={task.id: task.title for task in ticks.tasks},
        done=tuple(task.id for task in ticks.done),
        allowed=tuple(guarded.allowed),
        notes=(*_unenforced(guarded, is_enforced=is_enforced), *ticks.notes),
    )


def derived_fields(config: Config, evidence: Evidence, outcome: str) -> dict[str, Any]:
    """The fields of a certificate that follow from its config, evidence and outcome."""
    converged = outcome == "converged"
    judged = config.protocol == "spec" or (converged and bool(config.open_goal))
    first = next(iter(evidence.criteria), None)
    return {
        "basis": "judged" if judged else "measured",
        "halting_certificate": "NONE" if not converged else "JUDGED" if judged else "EXACT",
        "lane": "B" if judged else "A",
        "metric": first.metric if first else None,
        "final_value": first.final_value if first else None,
        "target": first.target if first else None,
        "replay_commands": tuple(
            f"HALTWRIGHT_SEED={replay.seed} {replay.command}" for replay in evidence.replays
        ),
        "replay_results": tuple(replay.result for replay in evidence.replays),
    }


def is_off(config: Config, objection: Objection) -> bool:
    """Whether the config's `[rules]` lift this objection's rule at its path."""
    return bool(ruled(config, Verdict(), [objection]).allowed)


def for_a_person(objection: Objection) -> str:
    """An objection on one line, without its rule's advice to the agent that made the change."""
    rule = all_rules().get(objection.rule)
    return one_line(str(objection).removesuffix(rule.advice if rule else ""), 400)


def _unenforced(guarded: GuardFindings, *, is_enforced: bool) -> Iterator[str]:
    for objection in () if is_enforced else guarded.standing:
        yield (
            f"Not enforced, since another release's guards judged the steps: `{objection.rule}` "
            f"finds {for_a_person(objection)}"
        )
    for objection in guarded.gradual:
        yield (
            f"No single step breaks `{objection.rule}`, but the branch as a whole does: "
            f"{for_a_person(objection)}"
        )
