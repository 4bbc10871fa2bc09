"""Tells chance from cause, by trying a test again on both sides when its result has changed."""

from collections.abc import Iterable, Sequence

from haltwright.checks.meter import Meter
from haltwright.model.measurement import Case, Focus, Measurement, Unmeasured

Pair = tuple[Case, Case]  # one test, at the base and at the head

_SAMPLE = 5  # one real loss settles the verdict, so a few are tried before the rest
_TRIES = 2
_TRIES_OF_A_KNOWN_FLAKE = 5


class Retrial:
    """One check on one change."""

    def __init__(self, meter: Meter, name: str, base: str, head: str) -> None:
        self._meter = meter
        self._history = meter.history
        self._name = name
        self._base, self._head = base, head
        self._narrowed = False  # whether the runner has been seen to run single tests

    def settled(self, after: Measurement, pairs: Sequence[Pair]) -> Measurement:
        """The head's measurement, in which a flaky test has the result that it had at the base."""
        losses = [(old, new) for old, new in pairs if _turned(old, new, "passed", "failed")]
        gains = [(old, new) for old, new in pairs if _turned(old, new, "failed", "passed")]
        chance = self.by_chance(losses[:_SAMPLE])
        if len(chance) == len(losses[:_SAMPLE]):
            chance += self.by_chance(losses[_SAMPLE:])
        if len(chance) == len(losses):
            chance += self.by_chance(gains)
        was = {new: new.but(outcome=old.outcome, message=old.message) for old, new in chance}
        return after.with_cases(was.get(case, case) for case in after.cases) if was else after

    def settled_exit(self, before: Measurement, after: Measurement) -> Measurement:
        """The same for a suite that gives only an exit code, which counts as one test."""
        pair = self._as_one_test(before), self._as_one_test(after)
        turned = pair[0].outcome != pair[1].outcome
        return after.but(exit_code=before.exit_code) if turned and self.by_chance([pair]) else after

    def by_chance(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Those of these tests whose change of result is not the change's doing."""
        history = self._history
        at_head = self._wavering(self._head, [new for _, new in pairs])
        # That a known flake passes at the base is no excuse for failing every try at the head.
        doubted = [
            old for old, new in pairs if new not in at_head and (old.red or not self._is_known(new))
        ]
        at_base = self._wavering(self._base, doubted)
        chance = [(old, new) for old, new in pairs if new in at_head or old in at_base]
        history.flaky |= {new.id for _, new in chance}
        real = [new for old, new in pairs if new.red and (old, new) not in chance]
        history.caught |= {case.id for case in real}
        history.catches.update({case.path for case in real})
        return chance

    def _wavering(self, commit: str, cases: list[Case]) -> set[Case]:
        """The cases whose result does not repeat on this tree."""
        steady = self._history.steady
        cases = [case for case in cases if (commit, self._name, case.id) not in steady]
        if not cases:
            return set()
        tries = [self._repeating(commit, cases, alone=True)]
        while len(tries) < self._tries_for(commit, cases, tries[0]):
            tries.append(self._repeating(commit, cases, alone=True))
        always, ever = set.intersection(*tries), set.union(*tries)
        wavering, never = ever - always, set(cases) - ever
        if never and self._narrowed:
            # It may differ because it ran alone: another test helps it, or hurts it.
            dependent = self._repeating(commit, never, alone=False)
            self._history.dependent |= {case.id for case in dependent}
            never -= dependent
        wavering |= never
        if commit == self._base:
            steady |= {(commit, self._name, case.id) for case in cases if case not in wavering}
        return wavering

    def _tries_for(self, commit: str, cases: list[Case], repeated: set[Case]) -> int:
        if not self._narrowed:
            return 1
        if any(map(self._is_known, cases)):
            return _TRIES_OF_A_KNOWN_FLAKE
        unproven = any(case.red and case.id not in self._history.caught for case in cases)
        return _TRIES if len(repeated) < len(cases) or (unproven and commit == self._head) else 1

    def _repeating(self, commit: str, cases: Iterable[Case], *, alone: bool) -> set[Case]:
        """Run them again. With no word of a test, its first result stands."""
        cases = list(cases)
        result = self._meter.run(commit, self._name, focus=Focus.on(cases) if alone else None)
        if isinstance(result, Unmeasured):
            return set(cases)
        self._narrowed |= result.partial
        seen = result.cases if result.kind == "tests" else [self._as_one_test(result)]
        reds = {case.id for case in seen if case.red}
        ran = reds | {case.id for case in seen if case.outcome == "passed"}
        return {case for case in cases if case.id not in ran or case.red == (case.id in reds)}

    def _is_known(self, case: Case) -> bool:
        return self._narrowed and case.id in self._history.flaky

    def _as_one_test(self, result: Measurement) -> Case:
        return Case(id=self._name, outcome="failed" if result.exit_code else "passed")


def _turned(old: Case, new: Case, was: str, now: str) -> bool:
    return (old.outcome, new.outcome) == (was, now)
