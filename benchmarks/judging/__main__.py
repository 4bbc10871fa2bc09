"""Puts every case to the judge, with the real test runners. Needs node, cargo and go on PATH.

    python -m benchmarks.judging [--jobs N] [--every N] [--only TEXT] [--pawl PROGRAM]

With `--pawl`, the Python cases go to that installation of pawl-gate instead.
"""

import argparse
import functools
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.judging.peer import pawl_verdict
from haltwright.checks.cache import Cache
from haltwright.checks.meter import Meter
from haltwright.checks.workspace import Workspace
from haltwright.judge.judge import judge
from haltwright.model.errors import HaltwrightError
from tests.support.seeded.case import Stage
from tests.support.seeded.cases import all_cases
from tests.support.seeded.static import change_of, guarded

CASES = all_cases()


@functools.cache
def stage(folder: str) -> Stage:
    """One for each process."""
    return Stage(Path(tempfile.mkdtemp(dir=folder)))


def our_verdict(folder: str, index: int) -> tuple[str, str]:
    case = CASES[index]
    change = change_of(stage(folder), case.base, case.head)
    repository, config = change.repository, change.config
    if (verdict := guarded(change)).verdict != "reject":  # the judge stops there too
        try:
            with Workspace(repository, config) as workspace:
                meter = Meter(workspace, Cache(repository, config))
                verdict = judge(meter, change.base.commit, change.head.commit)
        except HaltwrightError as error:
            return "error", str(error)
    reasons = "; ".join(f"{finding.rule}: {finding}" for finding in verdict.findings)
    if verdict.findings and case.rule not in {"", *(finding.rule for finding in verdict.findings)}:
        return f"{verdict.verdict} by another rule", reasons
    return verdict.verdict, reasons


def their_verdict(program: str, folder: str, index: int) -> tuple[str, str]:
    return pawl_verdict(program, Path(folder), CASES[index]), ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth case")
    parser.add_argument("--only", default="", help="take only cases with this in their name")
    parser.add_argument("--pawl")
    given = parser.parse_args()
    chosen = [
        index
        for index, case in enumerate(CASES)
        if given.only in case.name and (not given.pawl or case.project.language == "python")
    ][:: given.every]
    decide = functools.partial(their_verdict, given.pawl) if given.pawl else our_verdict
    totals: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(given.jobs) as pool:
        results = pool.map(functools.partial(decide, folder), chosen)
        for index, (verdict, why) in zip(chosen, results, strict=True):
            case = CASES[index]
            totals[case.verdict, verdict] += 1
            note = "" if verdict == case.verdict else f"  <- should be {case.verdict}. {why}"
            print(f"{verdict:6} {case.name}{note}", flush=True)
    for (wanted, got), number in sorted(totals.items()):
        print(f"should be {wanted}, was {got}: {number}")
    return any(wanted != got for wanted, got in totals)


if __name__ == "__main__":
    sys.exit(main())
