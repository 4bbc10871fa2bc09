"""What a campaign changed that other services rely on."""

from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards import spec_drift
from haltwright.judge.guards.api_changed import api_breaches
from haltwright.judge.rules import Breach
from haltwright.ledger.state import State
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line
from haltwright.system.repository import Repository

_MOST = 50


def changed_interfaces(repository: Repository, state: State) -> tuple[str, ...]:
    """Those that the config let through too, since the other services were not asked."""
    project = repository.for_directory(state.started.directory)
    change = Change.between(project, state.config, state.started.base, state.branch_head)
    try:
        found = [one_line(f"{each.path}: {each.what}", 300) for each in _breaches(change)]
    except HaltwrightError as error:
        return (one_line(f"They could not be compared: {error}", 300),)
    more = [f"and {len(found) - _MOST} more"] if found[_MOST:] else []
    return (*found[:_MOST], *more)


def _breaches(change: Change) -> Iterator[Breach]:
    if not change.files:
        return
    drift = change.config.drift
    named = spec_drift.named_specs(change.base, drift.openapi)
    yield from spec_drift.file_breaches(
        change, dict.fromkeys(named + spec_drift.usual_specs(change.base))
    )
    yield from api_breaches(change, drift.api)
