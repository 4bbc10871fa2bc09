"""What a certificate must admit was not checked."""

from collections.abc import Iterator

from haltwright.campaign.campaign import Campaign
from haltwright.checks.canary import canary
from haltwright.checks.skipped_tests import skip_notes
from haltwright.judge.drift.upstream import upstream_breaches
from haltwright.model.certificate import Evidence
from haltwright.model.measurement import Measurement
from haltwright.model.text import some


def caveats(campaign: Campaign, evidence: Evidence, head: str) -> Iterator[str]:
    meter, started = campaign.meter, campaign.state.started
    results = {name: meter.measure(head, name) for name in meter.names}
    kinds = {name: each.kind for name, each in results.items() if isinstance(each, Measurement)}
    suites = [name for name in kinds if kinds[name] == "tests" or meter.runs_tests(name)]
    yield "Behaviour that no check exercises." if suites else "Behaviour: no check runs tests."
    for name in (name for name in suites if kinds[name] != "tests"):
        yield (
            f"`{name}` gave only an exit code. Per-test results, and with them the census of lost "
            "tests, were unavailable."
        )
    yield from skip_notes(meter, head)
    if declared := declared_flaky(campaign):
        yield f"These tests are declared flaky, and were left out: {some(declared, 20)}."
    if suites:
        yield from _of_replays(evidence)
    measurable = len(kinds) == len(results)
    if suites and not started.canary and not (measurable and canary(meter, head)):
        yield "That the tests run this code: no canary could be seen to turn them red."
    repository, config = campaign.repository, campaign.config
    for moved in upstream_breaches(repository, config, started.base_branch, started.base, head):
        yield f"{moved.path}: {moved.what}"


def declared_flaky(campaign: Campaign) -> list[str]:
    return [test for check in campaign.config.checks.values() for test in check.flaky]


def _of_replays(evidence: Evidence) -> Iterator[str]:
    if not evidence.replays:
        yield "The tests were not replayed."
    for name in sorted({replay.check for replay in evidence.replays if not replay.shuffled}):
        yield f"Shuffling was unavailable for `{name}`, so its replays ran in the usual order."
    if old := sorted({test for replay in evidence.replays for test in replay.already_broke}):
        yield f"These tests already depended on order at the base: {some(old, 20)}."
