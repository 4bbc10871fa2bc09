"""The commands that a plan brings with it: a task's `Verify:`, and OpenSpec's validation."""

import shlex

from haltwright.campaign.campaign import Campaign
from haltwright.model.text import tail
from haltwright.model.verdict import Objection
from haltwright.plans.openspec import Change
from haltwright.system.process import NOT_RUNNABLE, Finished

_SECONDS = 1800


def failure_of(campaign: Campaign, commit: str, command: str) -> list[Objection]:
    return _objections("verify", command, _run(campaign, commit, command))


def openspec_objections(campaign: Campaign, commit: str, change: Change) -> list[Objection] | None:
    """What `openspec validate --strict` has against a change; None if it is not installed."""
    command = f"openspec validate {shlex.quote(change.name)} --strict"
    installed = shlex.quote(str(campaign.repository.project / "node_modules/.bin"))
    script = (
        f'cd {shlex.quote(change.root)} && PATH="$PATH":{installed} OPENSPEC_TELEMETRY=0 '
        f"{command} --no-interactive"
    )
    finished = _run(campaign, commit, script)
    return None if finished.code in NOT_RUNNABLE else _objections("openspec", command, finished)


def _run(campaign: Campaign, commit: str, command: str) -> Finished:
    workspace = campaign.workspace
    with campaign.meter.turn, workspace.checkout(commit, "checks", lenient=True) as worktree:
        return workspace.shell(worktree, command, timeout=_SECONDS)


def _objections(rule: str, command: str, finished: Finished) -> list[Objection]:
    if not finished.code and not finished.cut_short:
        return []
    how = finished.cut_short or f"exited with {finished.code}"
    message = f"`{command}` {how}\n{tail(finished.log, 30)}".strip()
    return [Objection.of(rule, "reject", message, subject=command)]
