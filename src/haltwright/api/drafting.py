"""`plan --draft`: a planner writes the plan, and it appears in the user's checkout."""

import os
import uuid
from pathlib import Path

from haltwright.agents import validate_agents
from haltwright.api.housekeeping import drop
from haltwright.api.request import Request
from haltwright.api.running import exclusively
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.drafting import draft
from haltwright.campaign.ending import Halt
from haltwright.campaign.starting import start
from haltwright.campaign.validation import require_agents
from haltwright.checks.meter import Meter
from haltwright.checks.workspace import Workspace
from haltwright.ledger.ledger import Ledger
from haltwright.ledger.places import Places
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.observer import Observer
from haltwright.system import files

_KEPT = ("goal", "agents", "limits", "prompts", "sandbox", "withhold_env")


def draft_plan(request: Request, plan: str, observer: Observer) -> None:
    """The planner works in a campaign of its own, with no checks, which is dropped afterwards."""
    repository, target, wanted = request.repository, Path(plan).resolve(), request.config()
    _validate(request, wanted, target)
    kept = {key: value for key, value in wanted.as_written().items() if key in _KEPT}
    config = Config.parse(kept | {"name": f"draft-{uuid.uuid4().hex[:8]}"})
    places = Places(repository, config.name)
    ledger = Ledger(places)
    try:
        with exclusively(places), Workspace(repository, config) as workspace:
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
            files.publish(repository.project / path, text)
            observer.line(f"wrote {path}")


def _validate(request: Request, config: Config, target: Path) -> None:
    repository = request.repository
    if target.exists():
        raise HaltwrightError(f"{target} exists, and a draft never overwrites. Name a new file.")
    if not target.is_relative_to(repository.project) or target.is_relative_to(repository.git_dir):
        raise HaltwrightError(f"a draft belongs inside the project, {repository.project}")
    if not config.goal:
        raise HaltwrightError("a draft needs a goal. Pass `--goal`, or set `goal`.")
    require_agents(config, ["planner"])
    validate_agents(config, repository)
