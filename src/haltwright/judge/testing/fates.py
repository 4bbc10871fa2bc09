"""What became of each test that a change could have touched."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from haltwright.judge.change import Change
from haltwright.judge.testing.locating import Locator
from haltwright.judge.testing.reach import Reach
from haltwright.judge.testing.sides import INLINE_TESTS, renamer, renames
from haltwright.model.measurement import Case
from haltwright.source.imports.graph import import_graph
from haltwright.source.languages import is_test_path, language_of
from haltwright.source.testcode.assertions import Claim
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.reading import tests_in
from haltwright.source.testcode.scopes import Library, statements
from haltwright.source.testcode.terms import Term
from haltwright.source.tokens import overlap

_ALIKE = 0.6
_MOST_DEPENDANTS = 150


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
            _inherit(old, heirs[old], missing[old], gained, holders)
        taken = {new for each in heirs.values() for new in each}
        fresh = [new for new in self.after if new not in taken]
        for old in (old for old in self.before if not heirs[old]):
            heirs[old] = (
                _lookalikes(old, fresh)
                or _holding_all(old, self.after, namesakes)
                or self._replacements(old, fresh)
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

    def _replacements(self, old: Test, fresh: list[Test]) -> list[Test]:
        """The new test of changed code that is named for the same thing, and asks no fewer."""
        topic = _topic(old)
        named = (new for new in fresh if topic and (its := _topic(new)) and _nest(topic, its))
        found = (
            new
            for new in named
            if new.claims.total() >= old.claims.total() > 0
            and not new.subjects.isdisjoint(self.reach.edited)
            and self.reach.touches(old)
        )
        return list(found)[:1]

    def _read(self) -> tuple[list[Test], list[Test]]:
        change = self._change
        paths = [path for path in change.files if self._may_hold_tests(path)]
        before, after = [], []
        for path in dict.fromkeys([*paths, *self._dependants(paths)]):
            try:
                old, new = tests_in(self._base, path), tests_in(self._head, path)
            except RecursionError:
                continue  # nested too deeply to read; the census still counts its tests
            before += old
            after += new
        return before, after

    def _may_hold_tests(self, path: str) -> bool:
        change = self._change
        if path.endswith(".rs") and not is_test_path(path):
            return bool(INLINE_TESTS.search(change.base.text(path) + change.head.text(path)))
        return is_test_path(path) and bool(language_of(path)) and "testdata/" not in path

    def _dependants(self, paths: list[str]) -> list[str]:
        """The unchanged test files that a changed helper, fixture or base class bears on."""
        found: list[str] = []
        for path in filter(is_test_path, paths):
            if not (pattern := self._changed_names(path)):
                continue
            base = self._change.base
            users = import_graph(base).importers([path])
            folder, _, name = path.rpartition("/")
            if name == "conftest.py" or name.endswith("_test.go"):
                users |= {p for p in base.files if p.startswith(folder) and p[-3:] == name[-3:]}
            others = sorted(p for p in users if is_test_path(p) and p not in self._change.files)
            found += [p for p, text in base.read_all(others) if re.search(pattern.encode(), text)]
        return found[:_MOST_DEPENDANTS]

    def _changed_names(self, path: str) -> str:
        """A pattern for the files that use what changed in this one."""
        try:
            old, new = (set(statements(side.file(path).body)) for side in (self._base, self._head))
        except RecursionError:
            return ""
        return "|".join(sorted({name for term in old ^ new for name in _known_by(term, new | old)}))


def _known_by(statement: Term, others: set[Term]) -> Iterator[str]:
    """Its name, and those of the definitions beside it that use it; `.` if it acts unasked."""
    name = _name_of(statement)
    if not name or name in ("TestMain", "pytestmark") or "autouse" in statement.texts("pair"):
        yield "."
    elif not re.match(r"test_", name):
        users = (each for each in others if name in each.texts("name"))
        yield from (rf"\b{re.escape(each)}\b" for each in {name, *map(_name_of, users)} if each)


def _name_of(statement: Term) -> str:
    if statement.kind == "assign" and statement.parts[0].kind == "name":
        return statement.parts[0].text
    return statement.text if statement.kind in ("function", "class") else ""


def _inherit(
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


def _lookalikes(old: Test, fresh: list[Test]) -> list[Test]:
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


def _topic(test: Test) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|\d+", test.names[-1])} - {"test"}


def _nest(one: set[str], other: set[str]) -> bool:
    return one <= other or other <= one


def _holding_all(old: Test, after: list[Test], namesakes: dict[Test, Test]) -> list[Test]:
    """The test that took in one which asserts nothing, and so has no claim to be known by."""
    had = {new: set(was.actions) for was, new in namesakes.items()}
    wanted = set() if old.claims else set(old.actions)
    found = (
        new for new in after if wanted <= set(new.actions) and not wanted <= had.get(new, set())
    )
    return list(found)[:1]


def fates_of(change: Change) -> Fates:
    """Worked out once for a change, and shared by the guards and the census."""
    cached = vars(change)  # where `functools.cached_property` keeps the change's own results
    if "fates" not in cached:
        cached["fates"] = Fates(change)
    found: Fates = cached["fates"]
    return found
