"""Checks a candidate against a plan: boundaries, `Verify:` commands and OpenSpec's validation."""

import shlex
from collections.abc import Iterator, Sequence

from haltwright.campaign.campaign import Campaign
from haltwright.checks.meter import Meter
from haltwright.judge.policy import apply_policy
from haltwright.model.plan import Task
from haltwright.model.text import tail
from haltwright.model.verdict import Objection, Verdict
from haltwright.plans.openspec import Change
from haltwright.system.globs import matches
from haltwright.system.process import NOT_RUNNABLE, Finished

_OFF_LIMITS = "The plan's boundaries put this file off limits."
_TIMEOUT_SECONDS = 1800


def plan_objections(
    campaign: Campaign, base: str, candidate: str, tasks: Sequence[Task], boundaries: Sequence[str]
) -> Iterator[Objection]:
    """Object to changes inside the boundaries, and to the tasks' failing `Verify` commands."""
    changes = campaign.repository.changes(base, candidate) if boundaries else []
    crossed = [
        Objection.of("forbidden-path", "reject", _OFF_LIMITS, path=change.path)
        for change in changes
        if matches(change.path, boundaries)
    ]
    yield from apply_policy(campaign.config, Verdict(), crossed).findings
    for command in dict.fromkeys(task.verify for task in tasks if task.verify):
        yield from _objections("verify", command, _run(campaign.meter, candidate, command))


def failed_verifications(meter: Meter, commit: str, tasks: Sequence[Task]) -> dict[str, Objection]:
    """An objection for each of these tasks whose `Verify` command fails on a commit, by its id."""
    commands = dict.fromkeys(task.verify for task in tasks if task.verify)
    results = {command: _run(meter, commit, command) for command in commands}
    failed = {}
    for task in tasks:
        if task.verify and (how := _failure(results[task.verify])):
            message = f"The task {task.id} is ticked, but its `Verify`, `{task.verify}`, {how}."
            failed[task.id] = Objection.of("verify", "reject", message, subject=task.id)
    return failed


def openspec_objections(campaign: Campaign, commit: str, change: Change) -> list[Objection] | None:
    """Run `openspec validate --strict` on a change. Return None if it is not installed."""
    command = f"openspec validate {shlex.quote(change.name)} --strict"
    installed = shlex.quote(str(campaign.repository.project / "node_modules/.bin"))
    script = (
        f'cd {shlex.quote(change.root)} && PATH="$PATH":{installed} OPENSPEC_TELEMETRY=0 '
        f"{command} --no-interactive"
    )
    finished = _run(campaign.meter, commit, script)
    return None if finished.code in NOT_RUNNABLE else _objections("openspec", command, finished)


def _run(meter: Meter, commit: str, command: str) -> Finished:
    workspace = meter.workspace
    meter.on_run("verify", command)
    with meter.turn, workspace.checkout(commit, "checks", lenient=True) as worktree:
        finished = workspace.shell(worktree, command, timeout=_TIMEOUT_SECONDS)
    meter.verify_seconds[command] = finished.seconds
    return finished


def _objections(rule: str, command: str, finished: Finished) -> list[Objection]:
    if not (how := _failure(finished)):
        return []
    message = f"`{command}` {how}\n{tail(finished.log, 30)}".strip()
    return [Objection.of(rule, "reject", message, subject=command)]


def _failure(finished: Finished) -> str:
    """How a command failed, or nothing if it passed."""
    return finished.cut_short or (f"exited with {finished.code}" if finished.code else "")
