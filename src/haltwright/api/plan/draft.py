"""`plan --draft`: has a planner agent write a plan from the goal."""

import os
import posixpath
import uuid
from pathlib import Path

from haltwright import plans
from haltwright.agents import validate_agents
from haltwright.api.clean import drop
from haltwright.api.open_campaign import campaign_lock
from haltwright.api.run_request import RunRequest
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.landing import Judging
from haltwright.campaign.lifecycle.ending import Halt
from haltwright.campaign.lifecycle.start import require_agents, start
from haltwright.campaign.step import Builders, Good, Work, run_step
from haltwright.campaign.task_checks import openspec_objections
from haltwright.checks.meter import Meter
from haltwright.checks.workspace import Workspace
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.locations import Locations
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.steps import StepOpened
from haltwright.model.observer import Observer
from haltwright.model.verdict import Objection, Verdict
from haltwright.plans.openspec import PURE_REFACTOR, change_of
from haltwright.system import files

_KEPT = ("goal", "agents", "limits", "prompts", "sandbox", "withhold_env")


def draft_plan(request: RunRequest, plan: str, observer: Observer) -> None:
    """The planner works in a campaign of its own, with no checks, which is dropped afterwards."""
    repository, target, wanted = request.repository, Path(plan).resolve(), request.config()
    _validate(request, wanted, target)
    kept = {key: value for key, value in wanted.as_written().items() if key in _KEPT}
    config = Config.parse(kept | {"name": f"draft-{uuid.uuid4().hex[:8]}"})
    locations = Locations(repository, config.name)
    ledger = Ledger(locations)
    try:
        with campaign_lock(locations), Workspace(repository, config) as workspace:
            meter = Meter(workspace)
            campaign = Campaign(ledger, start(ledger, meter, {}, Observer()), meter, observer)
            written = draft(campaign, os.path.relpath(target, repository.project), wanted)
    except Halt as halt:
        raise HaltwrightError(f"no plan was written: {halt}") from None
    finally:
        if ledger.tip:
            drop(repository, config.name)
    for path, text in written.items():
        if not os.path.lexists(repository.project / path):
            files.write_atomic(repository.project / path, text)
            observer.on_message(f"wrote {path}")


def _validate(request: RunRequest, config: Config, target: Path) -> None:
    repository = request.repository
    if target.exists():
        raise HaltwrightError(f"{target} exists, and a draft never overwrites. Name a new file.")
    if not target.is_relative_to(repository.project) or target.is_relative_to(repository.git_dir):
        raise HaltwrightError(f"a draft belongs inside the project, {repository.project}")
    if not config.goal:
        raise HaltwrightError("a draft needs a goal. Pass `--goal`, or set `goal`.")
    require_agents(config, ["planner"])
    validate_agents(config, repository)


def draft(campaign: Campaign, path: str, wanted: Config) -> dict[str, str]:
    """The text of the plan and, for an OpenSpec change, of the rest of its folder."""
    repository, base = campaign.repository, campaign.state.head
    change, folder = change_of(path), posixpath.dirname(path)

    def completed(candidate: str) -> str:
        """OpenSpec refuses a change with no spec deltas, unless it says that it needs none."""
        names = repository.tree(candidate).files
        said = any(name.startswith((f"{folder}/specs/", f"{folder}/.openspec.")) for name in names)
        settings = {f"{folder}/.openspec.yaml": PURE_REFACTOR} if change and not said else {}
        return repository.write(candidate, settings)

    def gate(candidate: str, verdict: Verdict) -> list[Objection]:
        try:
            plan = plans.read(repository.tree(candidate).read(path) or b"", path)
        except HaltwrightError as error:
            return [Objection.of("plan", "reject", str(error))]
        if ticked := [task.id for task in plan.tasks if task.done]:
            return [Objection.of("plan", "reject", f"{ticked[0]} is ticked before it is done.")]
        return (change and openspec_objections(campaign, completed(candidate), change)) or []

    opened = campaign.record(StepOpened(step="1", base=base, title=f"Draft {path}"))
    context = {"path": path, "folder": folder, "change": change, "wanted": wanted}
    work = Work(opened, Builders(("planner",)), judging=Judging(gate), context=context)
    result = run_step(campaign, work)
    if not isinstance(result, Good):
        raise HaltwrightError(f"the planner wrote no usable plan: {result.reason}")
    tree = repository.tree(completed(result.candidate))
    beside = [name for name in tree.files if change and name.startswith(f"{folder}/")]
    return {name: tree.text(name) for name in (*beside, path)}
