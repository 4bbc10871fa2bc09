"""One call of one agent, paid for once however often the run is interrupted."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from haltwright import agents
from haltwright.agents.base import Request
from haltwright.campaign import budget
from haltwright.campaign.briefs import LOGS
from haltwright.campaign.campaign import Campaign
from haltwright.checks.environment import environment
from haltwright.model.config.agents import EDITING_ROLES
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.calls import CallFinished, CallStarted
from haltwright.system import files
from haltwright.system.worktree import Worktree


@dataclass(frozen=True)
class Call:
    key: str  # unique in the campaign, and the same when a step is replayed
    role: str
    commit: str
    brief: str
    task: str = ""
    logs: Mapping[str, str] = field(default_factory=dict)  # files for the agent to read
    hard: bool = False  # the work is sensitive, or has failed repeatedly


def call(campaign: Campaign, wanted: Call) -> CallFinished:
    """The recorded result of this call on this tree, or else a new one."""
    tree = campaign.repository.tree_id(wanted.commit)
    if recorded := campaign.state.calls.get((wanted.key, tree)):
        return recorded
    config = campaign.config.agent(wanted.role)
    if config is None:
        raise HaltwrightError(f"no agent plays the {wanted.role}. Add [agents.builder].")
    budget.require_money(campaign)
    budget.require_time(campaign)
    limits, edits = campaign.config.limits, wanted.role in EDITING_ROLES

    with campaign.workspace.checkout(wanted.commit, "agents", lenient=True) as worktree:
        _leave_logs(worktree, wanted.logs)
        intent = CallStarted(key=wanted.key, role=wanted.role, task=wanted.task, model=config.model)
        campaign.record(intent, {"brief.md": wanted.brief})
        campaign.observer.doing(f"the {wanted.role} is working")
        started = time.monotonic()
        response = agents.build(config, campaign.repository.project).call(
            Request(
                role=wanted.role,
                task=wanted.task,
                brief=wanted.brief,
                edits=edits,
                folder=worktree.project,
                env=environment(worktree, shared_venv=False),
                timeout=max(1, min(limits.agent_seconds, budget.seconds_left(campaign))),
                idle=limits.idle_seconds,
                cancel=campaign.workspace.cancel,
            )
        )
        files.remove(worktree.project / LOGS)
        left = worktree.snapshot(wanted.commit, without=campaign.state.started.leftovers)

    candidate = left if edits else wanted.commit
    finished = CallFinished(
        key=wanted.key,
        role=wanted.role,
        tree=tree,
        candidate=candidate,
        reply=response.reply,
        failure=response.failure,
        discarded_edits=left != candidate,
        usd=response.usd,
        seconds=round(time.monotonic() - started, 3),
    )
    attic = candidate if candidate != wanted.commit else None
    return campaign.record(finished, {"transcript.log": response.transcript}, attic=attic)


def _leave_logs(worktree: Worktree, logs: Mapping[str, str]) -> None:
    """Inside the worktree, since some agents may read nothing outside it."""
    folder = worktree.project / LOGS
    files.remove(folder)
    for name, text in {".gitignore": "*\n", **logs}.items():
        files.publish(folder / name, text)
