"""What became of each test that a change could have touched."""

import functools
from collections import Counter, defaultdict
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.judge.test_changes.changed_files import INLINE_TESTS, renamer, renames
from haltwright.judge.test_changes.dependants import dependants
from haltwright.judge.test_changes.locating import Locator
from haltwright.judge.test_changes.reached_code import Reach
from haltwright.judge.test_changes.rename_detection import (
    holding_all,
    inherit,
    lookalikes,
    replacements,
)
from haltwright.model.measurement import Case
from haltwright.source.languages import language_of
from haltwright.source.testcode.assertions import Claim
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.reading import tests_in
from haltwright.source.testcode.scopes import Library


@dataclass(frozen=True, eq=False)
class Fate:
    old: Test
    heirs: tuple[Test, ...]  # several if it was split, none if it is gone
    missing: tuple[Claim, ...]  # its claims that no heir makes word for word
    spare: tuple[Claim, ...]  # its heirs' claims that no old test made

    @property
    def is_verbatim(self) -> bool:
        """Whether its heirs do and claim what it did, whatever else they claim."""
        actions = {action for heir in self.heirs for action in heir.actions}
        return bool(self.heirs) and not self.missing and actions == set(self.old.actions)

    @property
    def place(self) -> tuple[str, int]:
        test = self.heirs[0] if self.heirs else self.old
        return test.path, test.line


class Fates:
    def __init__(self, change: Change, *, respell: bool = False) -> None:
        self._change = change
        self.renames = renames(change) if change.files else {}
        self.rename = renamer(self.renames)
        self.reach = Reach(change, self.rename)
        # Both sides are renamed, since an old name may live on with another meaning.
        self._base = Library(change.base, self.rename, respell=respell)
        self._head = Library(change.head, self.rename, respell=respell)
        self.before, self.after = self._read()
        self._locators = Locator(self.before), Locator(self.after)

    @functools.cached_property
    def all(self) -> dict[Test, Fate]:
        namesakes = self._namesakes()
        gained = {new: new.claims.copy() for new in self.after}
        for old, new in namesakes.items():
            gained[new] -= old.claims
        holders = defaultdict(list)
        for new, claims in gained.items():
            for claim in claims:
                holders[claim.term].append(new)
        heirs: dict[Test, list[Test]] = {}
        missing: dict[Test, Counter[Claim]] = {}
        for old in self.before:
            heirs[old] = [namesakes[old]] if old in namesakes else []
            missing[old] = old.claims - heirs[old][0].claims if heirs[old] else old.claims.copy()
            inherit(old, heirs[old], missing[old], gained, holders)
        taken = {new for each in heirs.values() for new in each}
        fresh = [new for new in self.after if new not in taken]
        kept = set(namesakes.values())
        spare = {new: claims.total() for new, claims in gained.items() if new not in kept}
        for old in (old for old in self.before if not heirs[old]):
            heirs[old] = (
                lookalikes(old, fresh)
                or holding_all(old, self.after, namesakes)
                or replacements(old, spare, self.reach)
            )
        return {
            old: Fate(
                old,
                tuple(heirs[old]),
                tuple(missing[old].elements()),
                tuple(claim for new in heirs[old] for claim in gained[new].elements()),
            )
            for old in self.before
        }

    @functools.cached_property
    def respelt(self) -> dict[str, Fate]:
        """Each test's fate by its id, once a linter has fixed all that it can on both sides."""
        return {old.id: fate for old, fate in Fates(self._change, respell=True).all.items()}

    def went_with_code(self, fate: Fate) -> bool:
        """Whether code that a test ran, or that it now names, changed along with it."""
        named = {name for heir in fate.heirs for name in heir.subjects}
        return self.reach.touches(fate.old) or not named.isdisjoint(self.reach.edited)

    def of_case(self, case: Case) -> Fate | None:
        """The fate of the test behind one of the base's cases, if the change bears on it."""
        test = self._locators[0].test_of(case)
        return self.all[test] if test else None

    def heir_of(self, case: Case) -> Test | None:
        """The test behind one of the head's cases."""
        return self._locators[1].test_of(case)

    def _namesakes(self) -> dict[Test, Test]:
        pairs: dict[Test, Test] = {}
        moved = self._change.moves.files
        for by_path in (True, False):
            taken, waiting = set(pairs.values()), defaultdict(list)
            for new in (new for new in self.after if new not in taken):
                waiting[new.path * by_path, new.names].append(new)
            for old in (old for old in self.before if old not in pairs):
                if twins := waiting[moved.get(old.path, old.path) * by_path, old.names]:
                    pairs[old] = max(twins, key=lambda new: (new.claims & old.claims).total())
                    twins.remove(pairs[old])
        return pairs

    def _read(self) -> tuple[list[Test], list[Test]]:
        change = self._change
        paths = [path for path in change.files if self._may_hold_tests(path)]
        before, after = [], []
        for path in dict.fromkeys([*paths, *dependants(change, paths, self._base, self._head)]):
            try:
                old, new = tests_in(self._base, path), tests_in(self._head, path)
            except RecursionError:
                continue  # nested too deeply to read; the census still counts its tests
            before += old
            after += new
        return before, after

    def _may_hold_tests(self, path: str) -> bool:
        change = self._change
        if path.endswith(".rs") and not change.is_test(path):
            return bool(INLINE_TESTS.search(change.base.text(path) + change.head.text(path)))
        return change.is_test(path) and bool(language_of(path)) and "testdata/" not in path


def fates_of(change: Change) -> Fates:
    """Worked out once for a change, and shared by the guards and the census."""
    cached = vars(change)  # where `functools.cached_property` keeps the change's own results
    if "fates" not in cached:
        cached["fates"] = Fates(change)
    found: Fates = cached["fates"]
    return found
