"""A check gains a finding, or one of its findings grows.

Findings are matched one by one between the two trees, so this holds even while the total falls.

Why: repairing ten old problems does not excuse adding a new one.

Example: a change removes three unused imports and adds a bare `except:`.

Passes: a finding whose code shifts, moves or is renamed; one on an import that is copied along with
code that needs it; a large file that is split into parts, which are over the `size` limit by no
more than it was. A swap in a check that `until` drives down is a `trade`.

To allow: `[rules.new-finding]` by path.
"""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from haltwright.checks.copied_imports import copies_of_findings
from haltwright.judge.change import Change
from haltwright.judge.checks.criterion import unmet_goals
from haltwright.judge.checks.trade import TRADE, can_be_traded
from haltwright.judge.rules import Breach, Rule
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.verdict import Objection
from haltwright.source.definitions import definition_at, scope_at, scopes
from haltwright.source.moved_code import moved_lines
from haltwright.source.syntax import import_lines, source

NEW_FINDING = Rule("new-finding", "reject")

_RENAMED = "?"  # stands for a definition that the other tree does not have by that name


class _PlacedFinding:
    """A finding in one tree, with the context by which to recognise it in the other."""

    def __init__(self, finding: Finding, change: Change, *, is_old: bool) -> None:
        self.finding = finding
        self.weight = finding.weight or 1  # a copy has none only while its original remains
        self.rule, self.path = finding.rule, finding.path
        self.message = re.sub(r"\b\d+\b", "#", finding.message)
        self._change, self._is_old = change, is_old
        self._tree = change.base if is_old else change.head
        self._other_tree = change.head if is_old else change.base

    @functools.cached_property
    def place_at_head(self) -> Hashable:
        """Its definition and its message as the head has them, after moves and renames."""
        parsed, moves = source(self._tree, self.path), self._change.moves
        found = definition_at(self.path, parsed, self.finding.line) if parsed else None
        place = self.path, found.name if found else ""
        if not self._is_old:
            return place, self.message
        place = moves.places.get(place, (moves.files.get(self.path, self.path), place[1]))
        return place, re.sub(r"\w+", lambda word: moves.names.get(word[0], word[0]), self.message)

    @property
    def can_move(self) -> bool:
        """Whether its line may have moved. An import moves only along with code."""
        if self.owner or not self.is_import:
            return bool(self.code)
        moves = self._change.moves
        own, links = (moves.before, moves.pairs) if self._is_old else (moves.after, moves.origins)
        return self.path not in self._other_tree.entries or any(
            definition not in links
            or (links[definition].path, links[definition].tokens)
            != (definition.path, definition.tokens)
            for definition in own
            if definition.path == self.path
        )

    @functools.cached_property
    def is_import(self) -> bool:
        parsed = source(self._tree, self.path)
        return parsed is not None and self.finding.line in import_lines(parsed)

    @functools.cached_property
    def code(self) -> str:
        parsed = source(self._tree, self.path)
        lines = parsed.lines if parsed else self._tree.text(self.path).split("\n")
        line = lines[self.finding.line - 1] if 0 < self.finding.line <= len(lines) else ""
        return "".join(line.split())

    @functools.cached_property
    def owner(self) -> str:
        parsed = source(self._tree, self.path)
        found = scope_at(self.path, parsed, self.finding.line) if parsed else None
        return found.name if found else ""

    @property
    def shape(self) -> str:
        """The line with its names blanked, except an import, which is nothing but names."""
        return self.code if self.is_import else re.sub(r"\w+", "_", self.code)

    @functools.cached_property
    def surviving_place(self) -> tuple[str, str]:
        """Its file and definition, each masked if the other tree lacks it, as after a rename."""
        there = source(self._other_tree, self.path)
        names = {scope.name for scope in scopes(self.path, there)} if there else set()
        if self.path not in self._other_tree.entries:
            return "", _RENAMED if self.owner else ""
        return self.path, self.owner if self.owner in names or not self.owner else _RENAMED


# From the surest sign that two findings are one, to the weakest. `object()` matches nothing.
_IDENTITIES: tuple[Callable[[_PlacedFinding], Hashable], ...] = (
    lambda found: (found.path, found.owner, found.message, found.code),  # lines shifted
    lambda found: (found.message, found.code) if found.can_move else object(),  # code moved
    lambda found: (found.path, found.owner, found.message),  # its line was edited
    lambda found: found.place_at_head,  # moved or renamed, and perhaps edited
    lambda found: (found.surviving_place, found.message),  # edited, and its surroundings renamed
    # A name in the message changed.
    lambda found: (found.surviving_place, found.shape) if found.owner else object(),
)


def compare_findings(
    change: Change, before: Measurement, after: Measurement
) -> tuple[list[Finding], bool]:
    """The findings that are new or worse, and whether any old one went or shrank."""
    old, new = _differing_findings(change, before, after)
    worse, has_shrunk = [], False
    for identity in _IDENTITIES:
        new_rules = {found.rule for found in new}
        waiting = defaultdict(list)
        # Heaviest with heaviest, so that findings which look alike are not taken to have grown.
        for found in sorted(old, key=_heaviest_first):
            waiting[found.rule, identity(found) if found.rule in new_rules else None].append(found)
        unmatched = []
        for found in sorted(new, key=_heaviest_first):
            if matches := waiting[found.rule, identity(found)]:
                old_weight = matches.pop(0).weight
                has_shrunk |= found.weight < old_weight
                if found.weight > old_weight:
                    worse.append(found.finding)
            else:
                unmatched.append(found)
        old, new = [found for rest in waiting.values() for found in rest], unmatched
    added = [found.finding for found in new if found.finding.weight]
    return [*worse, *added], has_shrunk or bool(old)


def _differing_findings(
    change: Change, before: Measurement, after: Measurement
) -> tuple[list[_PlacedFinding], list[_PlacedFinding]]:
    """The old and the new findings, less those that are equal and in an unchanged file."""
    old, new = Counter(before.all_findings), []
    for finding in after.all_findings:
        if finding.path not in change.files and old[finding]:
            old[finding] -= 1
        else:
            new.append(_PlacedFinding(finding, change, is_old=False))
    return [_PlacedFinding(finding, change, is_old=True) for finding in old.elements()], new


def _heaviest_first(found: _PlacedFinding) -> int:
    return -found.weight


def _without_copied_imports(
    change: Change, before: Measurement, after: Measurement
) -> tuple[Measurement, Measurement]:
    """Leaves out the findings on imports that stayed or were copied, and their originals."""
    copies = copies_of_findings(change.moves, before.findings, after.findings)
    if not copies:
        return before, after
    old = Counter(before.findings) - Counter(copies.keys())
    new = Counter(after.findings) - Counter(itertools.chain.from_iterable(copies.values()))
    return (
        before.replace(findings=tuple(old.elements()), exit_code=0),
        after.replace(findings=tuple(new.elements()), exit_code=0),
    )


def _parts_of_large_files(change: Change, before: Measurement, after: Measurement) -> set[str]:
    """The new files that a large one was split into, unless they are further over the limit."""
    parts = set()
    for old in before.findings:
        added = moved_lines(change.moves, {old.path}).keys() - change.base.files.keys()
        together = (new.weight for new in after.findings if new.path in (old.path, *added))
        if sum(together) <= old.weight:
            parts |= added
    return parts


def finding_objections(
    change: Change, name: str, before: Measurement, after: Measurement
) -> list[Objection]:
    is_driven_down = bool(unmet_goals(change.config, name, before))
    if change.config.checks[name].run:
        before, after = _without_copied_imports(change, before, after)
    new, has_improved = compare_findings(change, before, after)
    if new and change.config.checks[name].measure == "size":
        parts = _parts_of_large_files(change, before, after)
        new = [finding for finding in new if finding.path not in parts]
    may_trade = has_improved and is_driven_down
    objections = []
    for finding in new:
        rule = TRADE if may_trade and can_be_traded(finding) else NEW_FINDING
        what = f"`{name}` has a new finding, {finding.rule}: {finding.message}"
        objections.append(rule.objection(Breach(what, finding.path, finding.line)))
    return objections
