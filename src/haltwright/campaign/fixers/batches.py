"""Applies each check's mechanical fix, keeping all of it but the parts that do harm."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from haltwright.campaign.agent_calls import budget
from haltwright.campaign.campaign import Campaign
from haltwright.campaign.fixers.screening import ScreenedFix, screened_fix
from haltwright.campaign.fixers.units import Unit, describe_fix
from haltwright.campaign.landing import land
from haltwright.checks import fixes
from haltwright.judge.change import Change
from haltwright.judge.checks.new_finding import compare_findings
from haltwright.judge.judge import judge
from haltwright.model.events.campaign import Amended
from haltwright.model.events.steps import FixersDone, FixSetAside
from haltwright.model.measurement import Measurement
from haltwright.model.summary import SetAside
from haltwright.model.text import count, one_line, short_list
from haltwright.model.verdict import Verdict

_SLOW_SECONDS = 30  # beyond this, finer commits are not worth their test runs
_LARGE_RULE = 15
_FOLLOW_UPS = 5


@dataclass(frozen=True)
class _Trial:
    candidate: str
    verdict: Verdict
    units: list[Unit]
    follow_ups: list[Unit]


def run_fixers(campaign: Campaign) -> None:
    """Fix until a whole pass lowers no metric."""
    state, checks = campaign.state, campaign.config.checks
    # Rewrites go first: they often repair the tests by which the other fixes are judged.
    names = sorted(
        (n for n in checks if fixes.has_fix(checks[n])), key=lambda n: bool(checks[n].run)
    )
    done = [event for event in state.since(Amended) if isinstance(event, FixersDone)]
    if not names or (done and done[-1].commit == state.head):
        return
    lowered = True
    while lowered:
        before = state.metrics
        for name in names:
            for rules in _batches(campaign, name):
                _Batch(campaign, name, rules).settle()
        lowered = any(state.metrics[name] < before[name] for name in names)
    campaign.record(FixersDone(commit=state.head))


def _batches(campaign: Campaign, name: str) -> list[list[str]]:
    """The rules that share a commit: a family, less any that is large enough for its own."""
    measurement = campaign.meter.require(campaign.state.head, name)
    aside = _set_aside(campaign)
    slow = budget.judging_seconds(campaign) > _SLOW_SECONDS
    sizes = Counter(finding.rule for finding in measurement.findings if finding.fixable)
    batches = defaultdict(list)
    for rule, paths in sorted(
        fixes.fixable_rules(campaign.config.checks[name], measurement).items()
    ):
        if rule == fixes.WHOLE or any(Unit(name, rule, path) not in aside for path in paths):
            alone = sizes[rule] >= _LARGE_RULE and not slow
            batches[rule if alone else re.sub(r"\d+", "", rule)].append(rule)
    return list(batches.values())


def _set_aside(campaign: Campaign) -> set[Unit]:
    """The units that are set aside whole. Single sites are screened out anew each time."""
    recorded = (event.fix for event in campaign.state.all(FixSetAside))
    return {Unit(fix.check, fix.rule, fix.path) for fix in recorded if not fix.site}


class _Batch:
    """Some rules of one check, which land as one commit."""

    def __init__(self, campaign: Campaign, name: str, rules: list[str]) -> None:
        self._campaign = campaign
        self._meter = campaign.meter
        self._name = name
        self._rules = rules
        self._base = campaign.state.head
        self._fixes: dict[tuple[str, str, str], ScreenedFix] = {}
        self._best: _Trial | None = None

    def settle(self) -> None:
        budget.require_time(self._campaign)
        units = []
        for rule in self._rules:
            fix = self._fixed(self._base, self._name, rule)
            units += [Unit(self._name, rule, path) for path in fix.edits]
            self._record_new(fix.set_aside)
        aside = _set_aside(self._campaign)
        self._sift([unit for unit in units if unit not in aside])
        if self._best:
            self._land(self._best)

    def _sift(self, units: list[Unit]) -> None:
        """Add to the best trial all of these units that the judge accepts, by bisection."""
        if not units:
            return
        trial = self._try([*(self._best.units if self._best else []), *units])
        if not trial.verdict.findings:
            self._best = trial
        elif len(units) == 1:
            self._put_aside(units[0], trial.verdict)
        else:
            named = {finding.path for finding in trial.verdict.findings}
            suspects = [unit for unit in units if unit.path in named]
            if not 0 < len(suspects) < len(units):
                suspects = units[len(units) // 2 :]
            self._sift([unit for unit in units if unit not in suspects])
            self._sift(suspects)

    def _try(self, units: list[Unit]) -> _Trial:
        budget.require_time(self._campaign)
        what = short_list(filter(None, self._rules)) or self._name
        self._campaign.observer.on_activity(
            f"trying {what} on {count(len({u.path for u in units}), 'file')}"
        )
        candidate = self._apply(self._base, units)
        follow_ups: list[Unit] = []
        for _ in range(_FOLLOW_UPS):
            uncovered = self._uncovered(candidate)
            fixed = self._apply(candidate, uncovered)
            if fixed == candidate:
                break
            candidate, follow_ups = fixed, [*follow_ups, *uncovered]
        return _Trial(candidate, judge(self._meter, self._base, candidate), units, follow_ups)

    def _apply(self, commit: str, units: Sequence[Unit]) -> str:
        repository, start = self._meter.repository, commit
        paths = defaultdict(set)
        for unit in units:
            paths[unit.check, unit.rule].add(unit.path)
        for (name, rule), wanted in sorted(paths.items()):
            edits = self._fixed(commit, name, rule).edits
            commit = repository.edit(commit, {p: edits[p] for p in edits if p in wanted})
        if commit == start:
            return commit
        return repository.edit(commit, fixes.run_formatter(self._meter, self._base, commit))

    def _fixed(self, commit: str, name: str, rule: str) -> ScreenedFix:
        if (commit, name, rule) not in self._fixes:
            self._fixes[commit, name, rule] = screened_fix(self._meter, commit, name, rule)
        return self._fixes[commit, name, rule]

    def _record_new(self, set_aside: list[SetAside]) -> None:
        recorded = [event.fix for event in self._campaign.state.all(FixSetAside)]
        # Other fixes may have rewritten a site's line, or the code that its reason quotes.
        known = {key for fix in recorded for key in (fix.replace(site=""), fix.replace(reason=""))}
        for fix in dict.fromkeys(set_aside):
            if known.isdisjoint([fix.replace(site=""), fix.replace(reason="")]):
                self._campaign.record(FixSetAside(fix=fix))

    def _uncovered(self, candidate: str) -> list[Unit]:
        """The fixes for findings that the candidate brought to light."""
        meter = self._meter
        change = Change.between(meter.repository, meter.config, self._base, candidate)
        units = set()
        for name, check in meter.config.checks.items():
            after = meter.measure(candidate, name) if fixes.has_fix(check) else None
            if isinstance(after, Measurement) and after.kind == "findings":
                new, _ = compare_findings(change, meter.require(self._base, name), after)
                rules = fixes.fixable_rules(check, after.replace(findings=tuple(new), exit_code=0))
                units |= {Unit(name, rule, path) for rule in rules for path in rules[rule]}
        return sorted(units - _set_aside(self._campaign))

    def _put_aside(self, unit: Unit, verdict: Verdict) -> None:
        findings = verdict.findings_to("reject") or verdict.findings
        lost = sum(finding.rule.startswith("test-") for finding in findings)
        scale = f"it breaks {count(lost, 'test')}; " if lost > 1 else ""
        reason = scale + one_line(findings[0].message, 300)
        self._campaign.record(FixSetAside(fix=SetAside(**unit._asdict(), reason=reason)))

    def _land(self, trial: _Trial) -> None:
        before = self._meter.require(self._base, self._name)
        after = self._meter.require(trial.candidate, self._name)
        itemised = before.kind in ("findings", "tests")
        if itemised and (after.uncollected, after.metric) >= (before.uncollected, before.metric):
            return  # harmless, but it clears nothing
        check = self._meter.config.checks[self._name]
        title, body = describe_fix(self._name, check, trial.units, trial.follow_ups, before)
        candidate, verdict = trial.candidate, trial.verdict
        land(self._campaign, candidate, verdict, title=title, body=body, by="fixer", progress=True)
