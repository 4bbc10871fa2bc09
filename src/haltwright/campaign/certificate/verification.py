"""Checks a certificate by measuring again. Nothing in it is taken on trust."""

from collections.abc import Iterator

from haltwright.campaign.certificate.evidence import gather
from haltwright.checks.canary import GreenCanary, canary
from haltwright.checks.meter import Meter
from haltwright.model.certificate import Certificate, Evidence, Predicate
from haltwright.model.text import one_line
from haltwright.system.repository import Repository


def identity_problems(repository: Repository, certificate: Certificate) -> Iterator[str]:
    """What is wrong with the commits that it names. This runs none of its commands."""
    claims, digest = certificate.predicate, certificate.subject[0].digest
    if digest.commit != claims.head:
        yield f"its subject is {digest.commit[:12]}, but its claims are about {claims.head[:12]}"
    missing = [c for c in dict.fromkeys([claims.base, digest.commit]) if not repository.resolve(c)]
    for commit in missing:
        yield f"this repository has no commit {commit[:12]}; fetch {certificate.subject[0].name}"
    if missing:
        return
    if repository.tree_id(digest.commit) != digest.tree:
        yield f"the tree of {digest.commit[:12]} is not the {digest.tree[:12]} that it names"
    if not repository.is_ancestor(claims.base, digest.commit):
        yield f"{digest.commit[:12]} does not descend from the base, {claims.base[:12]}"


def measured_problems(meter: Meter, claims: Predicate) -> list[str]:
    between = set(meter.repository.git("rev-list", claims.head, f"^{claims.base}").split())
    chain = [claims.base, *(c for c in claims.checkpoints if c in between), claims.head]
    converged = claims.outcome == "converged"
    waived = {waiver.objection.id for waiver in claims.waivers}
    found = gather(meter, chain, waived, replay=converged or bool(claims.replays))
    problems = [
        *_differences(claims, found),
        *_contradictions(claims),
        *_replay_differences(claims, found),
    ]
    admitted = set() if converged else {objection.id for objection in claims.objections}
    problems += [str(each) for each in found.objections if each.id not in admitted]
    if converged and not problems:
        try:
            canary(meter, claims.head)
        except GreenCanary as error:
            problems.append(str(error))
    return problems


def unchecked(claims: Predicate) -> Iterator[str]:
    yield from claims.unchecked
    if claims.basis != "measured":
        yield "Its ending was judged by models, which cannot be measured again."
    for waiver in claims.waivers:
        yield f"Waived by the {waiver.by}: {one_line(str(waiver.objection))}"
    for objection in claims.allowed:
        yield f"Allowed by the config: {one_line(str(objection))}"


def _differences(claims: Predicate, found: Evidence) -> Iterator[str]:
    for where, said, seen in (
        ("base", claims.before, found.before),
        ("head", claims.after, found.after),
    ):
        for name in sorted(said.keys() | seen.keys()):
            if said.get(name) != seen.get(name):
                yield f"`{name}` at the {where} is {seen.get(name)}, not {said.get(name)}"
    for key, seen_value in found.constraint_met:
        if (said_value := getattr(claims.constraint_met, key)) != seen_value:
            yield f"`{key}` is {seen_value}, not {said_value}"
    if claims.after == found.after and claims.criteria != found.criteria:
        yield "its criteria are not what its config and the measurements give"


def _contradictions(claims: Predicate) -> Iterator[str]:
    first = next(iter(claims.criteria), None)
    headline = (first.metric, first.final_value, first.target) if first else (None, None, None)
    if (claims.metric, claims.final_value, claims.target) != headline:
        yield "its `metric`, `final_value` and `target` are not those of its first criterion"
    if (claims.halting_certificate == "NONE") == (claims.outcome == "converged"):
        yield f"it is marked {claims.halting_certificate}, but its outcome is {claims.outcome}"
    if claims.halting_certificate == "EXACT" and claims.basis != "measured":
        yield "it is marked EXACT, but was not measured"


def _replay_differences(claims: Predicate, found: Evidence) -> Iterator[str]:
    if [(r.check, r.seed) for r in claims.replays] != [(r.check, r.seed) for r in found.replays]:
        yield "its replays are not those that its config asks for"
    for said, seen in zip(claims.replays, found.replays, strict=False):
        steady = not (claims.flaky or said.broke or said.already_broke or seen.already_broke)
        if steady and not seen.broke and said.result != seen.result:
            yield f"the replay with seed {seen.seed} gives {seen.result}, not {said.result}"
    if claims.replay_results != tuple(replay.result for replay in claims.replays):
        yield "its `replay_results` are not those of its replays"
