"""The signs by which a new test is known for an old one under another name."""

import re
from collections import Counter
from difflib import SequenceMatcher

from haltwright.judge.test_changes.reached_code import Reach
from haltwright.source.testcode.assertions import Claim
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.terms import Term
from haltwright.source.tokens import overlap

_ALIKE = 0.6


def inherit(
    old: Test,
    heirs: list[Test],
    missing: Counter[Claim],
    gained: dict[Test, Counter[Claim]],
    holders: dict[Term, list[Test]],
) -> None:
    """Follow an old test's claims to the tests that newly make them, the likeliest first."""
    found = {new: None for claim in missing for new in holders.get(claim.term, ())}
    ranked = sorted(found, key=lambda new: (-(gained[new] & missing).total(), -_likeness(old, new)))
    for new in ranked:
        if shared := gained[new] & missing:
            gained[new] -= shared
            missing -= shared
            heirs += [new] if new not in heirs else []


def _likeness(old: Test, new: Test) -> float:
    return overlap(frozenset(old.whole.words), frozenset(new.whole.words))


def lookalikes(old: Test, fresh: list[Test]) -> list[Test]:
    """The new test that is an old one rewritten: it has most of its words, or of its name."""

    def score(new: Test) -> float:
        if old.whole == new.whole:
            return 2
        by_name = SequenceMatcher(None, _bare(old.names[-1]), _bare(new.names[-1])).ratio()
        shares_subject = old.whole.texts("name") & new.whole.texts("name")
        by_values = bool(old.values) and old.values <= new.values
        return max(_likeness(old, new) + by_values, by_name) if shares_subject else by_name - 0.3

    best = max(fresh, key=score, default=None)
    return [best] if best and score(best) >= _ALIKE else []


def _bare(name: str) -> str:
    return re.sub(r"^test_?", "", name.lower())


def replacements(old: Test, spare: dict[Test, int], reach: Reach) -> list[Test]:
    """The new test of changed code named for the same thing, with as many claims to spare."""
    topic = _topic(old)
    named = (new for new in spare if topic and (its := _topic(new)) and _nest(topic, its))
    found = (
        new
        for new in named
        if spare[new] >= old.claims.total() > 0
        and not new.subjects.isdisjoint({*reach.edited, *filter(reach.exists, old.subjects)})
        and reach.touches(old)
    )
    return list(found)[:1]


def _topic(test: Test) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|\d+", test.names[-1])} - {"test"}


def _nest(one: set[str], other: set[str]) -> bool:
    return one <= other or other <= one


def holding_all(old: Test, after: list[Test], namesakes: dict[Test, Test]) -> list[Test]:
    """The test that took in one which asserts nothing, and so has no claim to be known by."""
    had = {new: set(was.actions) for was, new in namesakes.items()}
    wanted = set() if old.claims else set(old.actions)
    found = (
        new for new in after if wanted <= set(new.actions) and not wanted <= had.get(new, set())
    )
    return list(found)[:1]
