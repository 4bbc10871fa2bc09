"""The plan as a file on the campaign's branch, which only we write."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from haltwright import plans
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.merge_queue import commit_own
from haltwright.campaign.task_checks import failed_verifications
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.tasks import PlanRead
from haltwright.model.plan import Plan, Task
from haltwright.plans.openspec import change_of
from haltwright.system.repository import Repository
from haltwright.system.text import read_bytes


class PlanFile:
    def __init__(self, campaign: Campaign, *, phases: bool = False) -> None:
        """Bring the user's plan onto the branch, if it is not there yet, and read it."""
        self._campaign, self._phases = campaign, phases
        state, repository = campaign.state, campaign.repository
        read = state.last(PlanRead)
        self.path = read.path if read else _home(repository, _source(campaign.config, repository))
        if not read:
            commit_own(campaign, _files(campaign.config, repository), "Add the plan")
        self.plan = plans.read(self._at(state.head), self.path, phases=phases)
        outlines = tuple(task.replace(text="") for task in self.plan.tasks)
        campaign.record(PlanRead(path=self.path, tasks=outlines))
        for warning in () if read else self.plan.warnings:
            campaign.observer.on_message(f"warning: {self.path}, {warning}")

    def ticked(self, done: Collection[str], commit: str) -> dict[str, bytes]:
        """The file as it is in `commit`, with these tasks ticked."""
        return {
            self.path: plans.mark_tasks(self._at(commit), self.path, done=done, phases=self._phases)
        }

    def annotate(self, failed: Mapping[str, tuple[str, str]]) -> None:
        """Commit each task's status and reason beside its box, unless they are there already."""
        if failed:
            before = self._at(self._campaign.state.head)
            after = plans.mark_tasks(before, self.path, failed=failed, phases=self._phases)
            commit_own(self._campaign, {self.path: after}, "Note in the plan what is not done")

    def _at(self, commit: str) -> bytes:
        content = self._campaign.repository.tree(commit).read(self.path)
        if content is None:
            raise HaltwrightError(
                f"{self.path} is gone from the branch. Put it back, and run again."
            )
        return content


def plan_at_start(config: Config, repository: Repository, *, phases: bool = False) -> Plan:
    """The plan as the user has it, committed or not."""
    return plans.read(read_bytes(_source(config, repository)), config.plan or "", phases=phases)


def _source(config: Config, repository: Repository) -> Path:
    if not config.plan:
        raise HaltwrightError(
            f"the {config.protocol} protocol needs a plan: `haltwright run PLAN`, or `plan` in "
            f"{FILE_NAME}"
        )
    return (repository.project / config.plan).resolve()


def _home(repository: Repository, source: Path) -> str:
    """Its path on the branch. A plan from outside the repository gets a folder of its own."""
    if source.is_relative_to(repository.top) and not source.is_relative_to(repository.git_dir):
        return os.path.relpath(source, repository.project)
    return f".haltwright/{source.name}"


def _files(config: Config, repository: Repository) -> dict[str, bytes]:
    """What is not committed of the plan and, for an OpenSpec change, of its folder."""
    source = _source(config, repository)
    home = _home(repository, source)
    listed = [
        "ls-files",
        "-z",
        "--others",
        "--exclude-standard",
        "--",
        f":(literal){source.parent}",
    ]
    beside = map(repository.relative, repository.git.fields(*listed) if change_of(home) else ())
    found = {path: repository.project / path for path in beside} | {home: source}
    # Where git converts line ends, an unchanged file differs from its blob.
    if home in repository.tree(repository.require("HEAD")).entries and not repository.git.raw(
        "status", "--porcelain", "--", f":(literal){repository.from_top(home)}"
    ):
        del found[home]
    return {path: read_bytes(file) for path, file in found.items() if file.is_file()}


def undone_tasks(campaign: Campaign, done: Iterable[Task]) -> dict[str, str]:
    """The tasks among these that are no longer done at the branch's head, each with the reason."""
    checked = [task for task in done if task.verify]
    if not checked:
        return {}
    campaign.checkpoint()
    campaign.observer.on_activity("running the plan's `Verify` commands on the final head")
    failed = failed_verifications(campaign.meter, campaign.state.head, checked)
    return {
        task.id: f"it was done, but `{task.verify}` fails on the final head"
        for task in checked
        if task.id in failed
    }


def retick(
    campaign: Campaign, plan: str, *, undone: Mapping[str, str], repaired: Collection[str] = ()
) -> None:
    """Commit the plan with the undone tasks unticked, and those that hold once more ticked."""
    before = campaign.repository.tree(campaign.state.head).read(plan) or b""
    phases = campaign.config.protocol == "phases"
    after = plans.mark_tasks(before, plan, done=repaired, undone=undone, phases=phases)
    commit_own(campaign, {plan: after}, "Bring the plan's ticks in line with its `Verify` commands")
