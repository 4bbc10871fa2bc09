"""A planner's step, whose result must be a plan that can be run."""

import posixpath

from haltwright import plans
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.proofs import openspec_objections
from haltwright.campaign.step import Good, Work, step
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.events.steps import StepOpened
from haltwright.model.verdict import Objection, Verdict
from haltwright.plans.openspec import PURE_REFACTOR, change_of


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
    result = step(campaign, Work(opened, ("planner",), gate=gate, context=context))
    if not isinstance(result, Good):
        raise HaltwrightError(f"the planner wrote no usable plan: {result.reason}")
    tree = repository.tree(completed(result.candidate))
    beside = [name for name in tree.files if change and name.startswith(f"{folder}/")]
    return {name: tree.text(name) for name in (*beside, path)}
