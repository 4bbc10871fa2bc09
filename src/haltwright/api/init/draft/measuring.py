"""Measures a drafted config at the base, to learn whether a campaign could start from it."""

from dataclasses import replace

from haltwright.api.init import Proposal
from haltwright.checks.canary import run_canary
from haltwright.checks.meter import Meter, metrics
from haltwright.checks.workspace import Workspace
from haltwright.judge.drift.golden import run_on_tree
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.model.measurement import Measurement
from haltwright.model.observer import Observer
from haltwright.model.text import tail
from haltwright.system.process import NOT_RUNNABLE
from haltwright.system.repository import Repository


def measure_draft(
    repository: Repository, config: Config, detected: Proposal, observer: Observer
) -> Proposal:
    """Returns the proposal with the draft's results. Raises if the draft is of no use."""
    base, earlier = repository.require("HEAD"), Config.parse(detected.table)
    with Workspace(repository, config) as workspace:
        meter = Meter(workspace)
        new = []
        for name in meter.names:
            check = config.checks[name]
            if check.run and config.setup == earlier.setup and check == earlier.checks.get(name):
                meter.remember(base, name, detected.measured[name])
            else:
                observer.on_activity(f"measuring {name}")
                meter.require(base, name)
                new.append(name)
        measured = meter.require_all(base)
        _require_work(config, measured)
        if any(meter.is_suite(name, measured[name]) for name in new):
            run_canary(meter, base)
        _try_drift_commands(meter, base)
    in_words = {name: meter.describe(name, result) for name, result in measured.items()}
    return replace(detected, before=metrics(measured), measured=measured, in_words=in_words)


def _require_work(config: Config, measured: dict[str, Measurement]) -> None:
    """Only the loop ends on its criterion alone. A plan or a spec is work in itself."""
    if config.protocol != "loop" or config.open_goal:
        return
    now = metrics(measured)
    if all(aim.holds(now) for aim in config.criterion):
        values = " and ".join(f"`{aim}` (now {now[aim.check]})" for aim in config.criterion)
        raise HaltwrightError(
            f"the criterion already holds, so the campaign would end with nothing done: {values}"
        )


def _try_drift_commands(meter: Meter, base: str) -> None:
    drift = meter.config.drift
    for command in (*drift.golden, *drift.openapi_run, *drift.samples):
        finished = run_on_tree(meter, meter.repository.tree(base), command)
        if finished.cut_short or finished.code in NOT_RUNNABLE:
            how = finished.cut_short or "was not found"
            raise HaltwrightError(f"drift: `{command}` {how}:\n{tail(finished.log)}")
