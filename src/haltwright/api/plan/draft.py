"""`plan --draft`: has a planner agent write a plan from the goal."""

import os
import posixpath
import uuid
from pathlib import Path

from haltwright import plans
from haltwright.agents import validate_agents
from haltwright.api.clean import drop_campaign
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

_KEYS_FOR_DRAFTING = ("goal", "agents", "limits", "prompts", "sandbox", "withhold_env")


def draft_plan(request: RunRequest, plan: str, observer: Observer) -> None:
    """Runs the planner in a temporary campaign with no checks, and writes its files."""
    repository, target, wanted = request.repository, Path(plan).resolve(), request.config()
    _validate(request, wanted, target)
    kept = {key: value for key, value in wanted.as_written().items() if key in _KEYS_FOR_DRAFTING}
    config = Config.parse(kept | {"name": f"draft-{uuid.uuid4().hex[:8]}"})
    locations = Locations(repository, config.name)
    ledger = Ledger(locations)
    try:
        with campaign_lock(locations), Workspace(repository, config) as workspace:
            meter = Meter(workspace)
            campaign = Campaign(ledger, start(ledger, meter, {}, Observer()), meter, observer)
            written = _run_planner(campaign, os.path.relpath(target, repository.project), wanted)
    except Halt as halt:
        raise HaltwrightError(f"no plan was written: {halt}") from None
    finally:
        if ledger.tip:
            drop_campaign(repository, config.name)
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


def _run_planner(campaign: Campaign, path: str, wanted: Config) -> dict[str, str]:
    """Returns the text of the plan and, for an OpenSpec change, of the rest of its folder."""
    repository, base = campaign.repository, campaign.state.head
    change, folder = change_of(path), posixpath.dirname(path)

    def with_openspec_settings(candidate: str) -> str:
        """OpenSpec refuses a change with no spec deltas, unless it says that it needs none."""
        names = repository.tree(candidate).files
        is_declared = any(
            name.startswith((f"{folder}/specs/", f"{folder}/.openspec.")) for name in names
        )
        settings = {f"{folder}/.openspec.yaml": PURE_REFACTOR} if change and not is_declared else {}
        return repository.write(candidate, settings)

    def gate(candidate: str, verdict: Verdict) -> list[Objection]:
        try:
            plan = plans.read(repository.tree(candidate).read(path) or b"", path)
        except HaltwrightError as error:
            return [Objection.of("plan", "reject", str(error))]
        if ticked := [task.id for task in plan.tasks if task.done]:
            return [Objection.of("plan", "reject", f"{ticked[0]} is ticked before it is done.")]
        if not change:
            return []
        return openspec_objections(campaign, with_openspec_settings(candidate), change) or []

    opened = campaign.record(StepOpened(step="1", base=base, title=f"Draft {path}"))
    context = {"path": path, "folder": folder, "change": change, "wanted": wanted}
    work = Work(opened, Builders(("planner",)), judging=Judging(gate), context=context)
    result = run_step(campaign, work)
    if not isinstance(result, Good):
        raise HaltwrightError(f"the planner wrote no usable plan: {result.reason}")
    tree = repository.tree(with_openspec_settings(result.candidate))
    beside = [name for name in tree.files if change and name.startswith(f"{folder}/")]
    return {name: tree.text(name) for name in (*beside, path)}
