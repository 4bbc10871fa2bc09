"""`drift`: how a change, or a whole campaign, has moved away from what was meant."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from haltwright.api.check import Subject
from haltwright.api.config_tables import with_settings
from haltwright.api.open_campaign import read_campaign
from haltwright.checks.cache import Cache
from haltwright.checks.meter import Meter
from haltwright.checks.workspace import Workspace
from haltwright.judge.change import Change
from haltwright.judge.drift.behaviour import BEHAVIOUR, behaviour_breaches, compare_functions
from haltwright.judge.drift.golden import GOLDEN, golden_breaches
from haltwright.judge.drift.specs import printed_spec_breaches, upstream_breaches
from haltwright.judge.drift.vanished import vanished, vanished_between
from haltwright.judge.guards import spec_drift
from haltwright.judge.guards.api_changed import api_changed
from haltwright.judge.guards.layer import layer
from haltwright.judge.guards.stale_comment import stale_comment, stale_references
from haltwright.judge.policy import apply_policy
from haltwright.judge.rules import Breach, Rule
from haltwright.ledger.locations import find_campaigns
from haltwright.model.config import Config
from haltwright.model.verdict import DriftFinding, DriftReport, Kind, Verdict
from haltwright.source.imports.layers import require_known
from haltwright.system.repository import Repository


def campaign_subject(repository: Repository, name: str, settings: Mapping[str, Any]) -> Subject:
    """All that a campaign has landed, under its frozen config."""
    state = read_campaign(repository, name)[1]
    config = Config.parse(with_settings(state.config.as_written(), settings), "the frozen config")
    return Subject(
        repository.for_directory(state.started.directory), config, state.started.base, state.head
    )


def drift(subject: Subject, campaign: str | None = None) -> DriftReport:
    repository, config = subject.repository, subject.config
    change = Change.between(repository, config, subject.base, subject.head)
    require_known(config.drift, [*change.base.files, *change.head.files])
    gone = vanished(change).then(vanished_between(change, subject.base, subject.head))
    unlisted = [] if config.drift.openapi else spec_drift.usual_specs(change.base)
    stored = [*spec_drift.spec_drift.search(change), *spec_drift.file_breaches(change, unlisted)]
    findings = [
        *_found(config, "spec", spec_drift.spec_drift, [*stored, *_upstream(repository, campaign)]),
        *_found(config, "api", api_changed, api_changed.search(change)),
        *_found(config, "layer", layer, layer.search(change)),
        *_found(config, "comment", stale_comment, stale_references(change, gone)),
    ]
    with Workspace(repository, config) as workspace:
        meter = Meter(workspace, Cache(repository, config))
        comparisons = compare_functions(meter, change)
        findings += [
            *_found(config, "spec", spec_drift.spec_drift, printed_spec_breaches(meter, change)),
            *_found(config, "behaviour", BEHAVIOUR, behaviour_breaches(meter, change, comparisons)),
            *_found(config, "behaviour", GOLDEN, golden_breaches(meter, change)),
        ]
    unchecked = tuple(it.key for it, found in comparisons.items() if not found)
    return DriftReport(findings=tuple(dict.fromkeys(findings)), unchecked=unchecked)


def _upstream(repository: Repository, name: str | None) -> Iterator[Breach]:
    for locations in find_campaigns(repository, name):
        state = read_campaign(repository, locations.name)[1]
        started = state.started
        if name or started.directory == repository.directory:
            yield from upstream_breaches(
                repository, state.config, started.base_branch, started.base, state.head
            )


def _found(
    config: Config, kind: Kind, rule: Rule, breaches: Iterable[Breach]
) -> Iterator[DriftFinding]:
    """What `[expect]` and `[rules]` let through on a step is no drift."""
    for it in breaches:
        if apply_policy(config, Verdict(), [rule.objection(it)]).findings:
            yield DriftFinding(kind=kind, path=it.path, line=it.line, message=it.what)
