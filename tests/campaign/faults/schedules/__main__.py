"""Drives real campaigns through random schedules of faults, and checks what they claim."""

import argparse
import json
import multiprocessing
import resource
import shlex
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.campaign.faults.schedules import world
from tests.campaign.faults.schedules.forking import warm_up
from tests.campaign.faults.schedules.machine import play_random
from tests.campaign.faults.schedules.trial import Trial

_LONG_RUN = 200  # schedules, in which even the rare events must occur
_REQUIRED_EVENTS = (
    *(f"suite: {suite}" for suite in world.SUITES),
    *("run: killed", "run: blocked", "update: converged", "verify: held"),
    *(f"protocol: {protocol}" for protocol in world.PROTOCOLS),
    *(f"edit: {edit}" for edit in world.EDITS),
    *(f"fault: {fault}" for fault in world.FAULTS),
    *(f"answer: {answer}" for answer in world.ANSWERS),
    *("steps: side by side", "codemod: landed", "codemod: partly set aside", "codemod: dropped"),
    *("ruling: approve", "ruling: revise"),
    *("person: main-rewrite", "command: clean --campaign", "verify: refused a forgery"),
)


def describe(trial):
    schedule = shlex.quote(json.dumps(trial.steps, separators=(",", ":")))
    lines = [str(trial.violation or "No violation."), *trial.log]
    return "\n    ".join([*lines, f"python -m tests.campaign.faults.schedules --replay {schedule}"])


def try_seed(seed):
    """Returns the schedule's events, the kind of its violation if any, and its description."""
    with tempfile.TemporaryDirectory() as folder:
        trial = play_random(Path(folder), seed)
        return trial.events(), trial.violation and trial.violation.kind, describe(trial)


def explore(seeds, jobs, verbose):
    """Goes on after a failure. Returns whether all was well."""
    seen, failed = Counter(), defaultdict(list)
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        for seed, (events, kind, text) in zip(seeds, pool.map(try_seed, seeds), strict=True):
            seen.update(events)
            if kind:
                failed[kind].append(seed)
            print(f"Seed {seed}: {text if kind or verbose else 'ok'}", flush=True)
    print(f"Of {len(seeds)} schedules, those with each event:")
    for event, number in sorted(seen.items()):
        print(f"{number:6}  {event}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{(usage.ru_utime + usage.ru_stime) / len(seeds):.1f} CPU seconds per schedule")
    for kind, found in failed.items():
        print(f"FAILED: {kind}, with the seeds {found}")
    missing = too_rare(seen, len(seeds))
    if missing:
        print(f"FAILED: too few schedules had these events: {', '.join(missing)}")
    return not failed and not missing


def too_rare(seen, schedules):
    """The events that a run of this length should have had, and did not."""
    expected = _REQUIRED_EVENTS if schedules >= _LONG_RUN else ()
    missing = [event for event in expected if not seen[event]]
    if seen["end: converged"] < schedules / 2:
        missing.append("end: converged")
    return missing


def replay(steps, folder=None):
    trial = Trial(Path(folder or tempfile.mkdtemp(prefix="schedule-")))
    for step in steps:
        trial.play(*step)
    return trial


def shrink(trial):
    """Leaves out one step, edit or fault at a time, for as long as the violation stays."""
    for steps in _shorter(trial.steps):
        with tempfile.TemporaryDirectory() as folder:
            shorter = replay(steps, folder)
        if shorter.violation and shorter.violation.kind == trial.violation.kind:
            return shrink(shorter)
    return trial


def _shorter(steps):
    for index in range(1, len(steps)):
        yield steps[:index] + steps[index + 1 :]
    for index, step in enumerate(steps):
        for position, items in enumerate(step):
            for item in range(len(items) if isinstance(items, list) else 0):
                fewer = [*step[:position], items[:item] + items[item + 1 :], *step[position + 1 :]]
                yield [*steps[:index], fewer, *steps[index + 1 :]]


def main():
    parser = argparse.ArgumentParser(
        "python -m tests.campaign.faults.schedules", description=__doc__
    )
    parser.add_argument("--count", type=int, default=500, help="how many schedules")
    parser.add_argument("--seed", type=int, default=0, help="of the first; the rest count up")
    parser.add_argument("--jobs", type=int, default=1, help="schedules side by side")
    parser.add_argument("--verbose", action="store_true", help="show the good schedules too")
    parser.add_argument("--replay", type=json.loads, metavar="STEPS", help="play one schedule")
    parser.add_argument("--shrink", action="store_true", help="shorten the replayed schedule")
    options = parser.parse_args()
    warm_up()
    if not options.replay:
        seeds = range(options.seed, options.seed + options.count)
        return explore(seeds, options.jobs, options.verbose)
    trial = replay(options.replay)
    print(f"{describe(trial)}\nIts files are in {trial.project.base}")
    if options.shrink and trial.violation:
        print(describe(shrink(trial)))
    return not trial.violation


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
