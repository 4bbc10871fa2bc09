"""Lists a campaign's changes to the APIs and specs that other services rely on."""

from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards import spec_drift
from haltwright.judge.guards.api_changed import api_breaches
from haltwright.judge.rules import Breach
from haltwright.ledger.state import State
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import first_lines, one_line
from haltwright.system.repository import Repository

_MOST_LISTED = 50


def changed_interfaces(repository: Repository, state: State) -> tuple[str, ...]:
    """Includes changes that the config allowed, since the other services were not asked."""
    project = repository.for_directory(state.started.directory)
    change = Change.between(project, state.config, state.started.base, state.branch_head)
    try:
        found = [one_line(f"{breach.path}: {breach.what}", 300) for breach in _breaches(change)]
    except HaltwrightError as error:
        return (one_line(f"They could not be compared: {error}", 300),)
    return tuple(first_lines(found, _MOST_LISTED))


def _breaches(change: Change) -> Iterator[Breach]:
    if not change.files:
        return
    drift = change.config.drift
    named = spec_drift.named_specs(change.base, drift.openapi)
    yield from spec_drift.file_breaches(
        change, dict.fromkeys(named + spec_drift.usual_specs(change.base))
    )
    yield from api_breaches(change, drift.api)
