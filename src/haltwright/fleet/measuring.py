"""The jobs that only measure: a dry run, and a later look at a certificate."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from haltwright.api.request import Request
from haltwright.checks.meter import Meter, metrics
from haltwright.checks.validation import validate_checks
from haltwright.checks.workspace import Workspace
from haltwright.fleet.clone import Clone
from haltwright.model.config import Config
from haltwright.model.criterion import Metrics
from haltwright.model.fleet import Job, Result
from haltwright.model.measurement import Measurement
from haltwright.model.text import some
from haltwright.system.merging import merge_trees
from haltwright.system.repository import Repository


def measure_base(job: Job, request: Request, cancel: threading.Event) -> Result:
    repository, config = request.repository, request.config()
    base = repository.require("HEAD")
    validate_checks(config, repository.tree(base))
    with _meter(repository, config, cancel) as meter:
        found = metrics(meter.require_all(base))
    unmet = [f"`{aim}`" for aim in config.criterion if not aim.holds(found)]
    reason = f"To do: {', '.join(unmet)}." if unmet else "No comparison of `until` is unmet."
    return Result(repository=job.repository, outcome="measured", reason=reason, metrics=found)


def recheck(job: Job, clone: Clone, cancel: threading.Event) -> Result:
    """Whether what was certified is true of the default branch, or would be once merged."""

    def result(outcome: str, reason: str, found: Metrics | None = None) -> Result:
        name = job.repository
        return Result(repository=name, outcome=outcome, reason=reason, metrics=found or {})

    state = clone.state()
    if not state or not state.ended:
        return result("uncertified", "No campaign has ended here.")
    repository = clone.places.repository.within(state.started.directory)
    today, head = repository.require("HEAD"), state.ended.head
    subject, where, conflicts = today, "the default branch", ""
    if not repository.is_ancestor(head, today):
        merge = merge_trees(repository, today, head)
        conflicts = some(merge.conflicts)
        if not conflicts and merge.tree != repository.tree_id(today):  # the same after a squash
            subject = repository.commit(merge.tree, [today, head], "A trial merge")
            where = f"the default branch with {clone.places.branch} merged"
    with _meter(repository, state.config, cancel) as meter:
        results = {name: meter.require(subject, name) for name in meter.names}
        problems = list(_lapses(meter, state.ended.metrics, results))
    if conflicts and (problems or not state.config.until or state.ended.outcome != "converged"):
        problems.append(f"{clone.places.branch} conflicts with it in {conflicts}")
    if problems:
        return result("lapsed", f"On {where}: {'; '.join(problems)}.", metrics(results))
    return result("holds", f"What was certified is true of {where}.", metrics(results))


def _lapses(meter: Meter, certified: Metrics, results: dict[str, Measurement]) -> Iterator[str]:
    found = metrics(results)
    met = [aim for aim in meter.config.criterion if aim.holds(certified)]
    for aim in met:
        if not aim.holds(found):
            yield f"`{aim}` no longer holds, as `{aim.check}` is {found[aim.check]}"
    for name in sorted(certified.keys() - {aim.check for aim in met}):
        counts_faults = results[name].kind != "number"
        if counts_faults and found[name] > certified[name]:
            yield f"`{name}` has risen from {certified[name]} to {found[name]}"


@contextmanager
def _meter(repository: Repository, config: Config, cancel: threading.Event) -> Iterator[Meter]:
    """It has no cache, since the question is what the checks say today."""
    with Workspace(repository, config) as workspace:
        workspace.cancel = cancel
        yield Meter(workspace)
