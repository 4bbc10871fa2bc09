"""Evidence on a rewritten test: the faults that its old version caught and its new one misses."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.guards import test_lost as guards
from haltwright.judge.test_changes.changes import Fate, fates_of
from haltwright.judge.test_changes.originals import with_old_tests
from haltwright.model.measurement import Case, Focus, Measurement
from haltwright.model.text import count, short_list
from haltwright.model.verdict import Verdict
from haltwright.source.definitions import Definition, definitions
from haltwright.source.mutants import Mutant, mutants
from haltwright.source.syntax import source

_MOST_MUTANTS = 12
_MOST_SECONDS = 120
_SHORTEST_RUN = 20
_SLOWDOWN = 3  # a mutant that makes the tests this much slower is taken to hang them

Group = dict[Fate, list[Case]]  # the cases of one version of each rewritten test


@dataclass
class _Tally:
    tried: int = 0
    caught: int = 0
    compared: bool = False  # whether there is a tree on which the old version passes
    missed: list[Mutant] = field(default_factory=list)

    def __str__(self) -> str:
        score = f"The new version kills {self.caught} of {count(self.tried, 'mutant')}"
        if self.missed:
            listed = short_list(map(str, self.missed), 5)
            return f"{score}, and misses {len(self.missed)} that the old one killed: {listed}."
        if self.compared:
            return f"{score}, and misses none that the old one killed."
        return f"{score}; the old one fails with or without them."


def with_evidence(meter: Meter, change: Change, verdict: Verdict) -> Verdict:
    """The same verdict, in which each review of a rewritten test says what mutants showed."""
    doubts = {each.id for each in verdict.findings_to("review")}
    ids = {
        guards.rewritten.objection(guards.about(change, fate, "")).id: fate
        for fate in fates_of(change).all.values()
    }
    rewritten = {name: fate for name, fate in ids.items() if name in doubts}
    if not rewritten:
        return verdict
    deadline, tallies = time.monotonic() + _MOST_SECONDS, dict[Fate, _Tally]()
    for name in meter.names:
        if left := [fate for fate in rewritten.values() if fate not in tallies]:
            tallies |= _Trial(meter, change, name, deadline).tallies(left)
    notes = {
        name: tallies.get(fate, "No mutant could be tried.") for name, fate in rewritten.items()
    }
    return verdict.replace(
        findings=tuple(
            each.replace(message=f"{each.message} {notes[each.id]}") if each.id in notes else each
            for each in verdict.findings
        )
    )


class _Trial:
    def __init__(self, meter: Meter, change: Change, name: str, deadline: float) -> None:
        self._meter, self._change, self._name, self._deadline = meter, change, name, deadline
        self._fates = fates_of(change)
        self._usual = meter.require(change.head.commit, name)

    def tallies(self, fates: list[Fate]) -> dict[Fate, _Tally]:
        head = self._change.head.commit
        new = _passing(
            self._usual, fates, lambda case, fate: self._fates.heir_of(case) in fate.heirs
        )
        if not new:
            return {}
        grounds = self._grounds(list(new))
        tallies = {fate: _Tally(compared=any(fate in g for g in grounds.values())) for fate in new}
        for mutant in self._mutants(list(new)):
            if (killers := self._killers(head, mutant, new)) is None:
                break
            for fate, tally in tallies.items():
                tally.tried += 1
                tally.caught += fate in killers
            for commit, group in grounds.items():
                survived = {fate: cases for fate, cases in group.items() if fate not in killers}
                twin = self._twin(commit, mutant) if survived else None
                for fate in (twin and self._killers(commit, twin, survived)) or ():
                    tallies[fate].missed.append(mutant)
        return {fate: tally for fate, tally in tallies.items() if tally.tried}

    def _grounds(self, fates: list[Fate]) -> dict[str, Group]:
        """Where each old version passes: on the new code if it can, or else on the old."""
        before = self._meter.require(self._change.base.commit, self._name)

        def is_old(case: Case, fate: Fate) -> bool:
            return self._fates.of_case(case) is fate

        commit = with_old_tests(self._change)
        result = self._run(commit, [c for c in before.cases if self._fates.of_case(c) in fates])
        on_new = _passing(result, fates, is_old) if result else {}
        on_old = _passing(before, [fate for fate in fates if fate not in on_new], is_old)
        return {commit: on_new, self._change.base.commit: on_old}

    def _mutants(self, fates: list[Fate]) -> Iterator[Mutant]:
        """Of the functions that the tests name, and that changed, taken from each in turn."""
        reach = self._fates.reach
        named = {
            name for fate in fates for test in (fate.old, *fate.heirs) for name in test.subjects
        }
        names = [*sorted(named & reach.edited), *sorted(named - reach.edited)]
        names += sorted(reach.edited - named)
        found = (it for name in names for it in reach.definitions(name) if it.is_function)
        rounds = itertools.zip_longest(*map(mutants, itertools.islice(found, _MOST_MUTANTS)))
        return itertools.islice(filter(None, itertools.chain(*rounds)), _MOST_MUTANTS)

    def _twin(self, commit: str, mutant: Mutant) -> Mutant | None:
        """The same fault in another tree, if that has the same line."""
        own: Definition = mutant.definition
        if commit == self._change.base.commit:
            own = self._change.moves.origins.get(own, own)
        parsed = source(self._meter.repository.tree(commit), own.path)
        alike = (
            it for it in (definitions(own.path, parsed) if parsed else ()) if it.name == own.name
        )
        return next((each for it in alike for each in mutants(it) if each == mutant), None)

    def _killers(self, commit: str, mutant: Mutant, group: Group) -> set[Fate] | None:
        """The tests that a mutant fails, or None if time is up."""
        if time.monotonic() >= self._deadline:
            return None
        mutated = self._meter.repository.write(commit, {mutant.definition.path: mutant.content})
        result = self._run(mutated, [case for cases in group.values() for case in cases])
        if not result and time.monotonic() >= self._deadline:
            return None
        passed = {case.id for case in (result.cases if result else ()) if case.outcome == "passed"}
        return {fate for fate, cases in group.items() if any(c.id not in passed for c in cases)}

    def _run(self, commit: str, cases: Sequence[Case]) -> Measurement | None:
        patience = max(_SHORTEST_RUN, _SLOWDOWN * self._usual.seconds)
        timeout = max(1, min(patience, self._deadline - time.monotonic()))
        result = self._meter.run(commit, self._name, focus=Focus.on(cases), timeout=timeout)
        return result if isinstance(result, Measurement) else None


def _passing(result: Measurement, fates: list[Fate], is_of: Callable[[Case, Fate], bool]) -> Group:
    groups = {fate: [case for case in result.cases if is_of(case, fate)] for fate in fates}
    passed = {fate: [c for c in cases if c.outcome == "passed"] for fate, cases in groups.items()}
    return {fate: cases for fate, cases in passed.items() if cases}
