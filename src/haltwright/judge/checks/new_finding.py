"""No check may gain a finding. They are matched by identity, so a falling total hides nothing."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Hashable

from haltwright.judge.change import Change
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.verdict import Action, Objection
from haltwright.source.definitions import definition_at, scope_at, scopes
from haltwright.source.syntax import source

_UNREADABLE = ("invalid-syntax", "syntax", "E902")  # these hide the file's other findings


class _Sighting:
    """A finding in one tree, with the surroundings by which it is known in another."""

    def __init__(self, finding: Finding, change: Change, *, is_old: bool) -> None:
        self.finding = finding
        self.rule, self.path = finding.rule, finding.path
        self.message = re.sub(r"\b\d+\b", "#", finding.message)
        self._change, self._is_old = change, is_old
        self._tree, self._other = (change.base, change.head)[:: 1 if is_old else -1]

    @functools.cached_property
    def heir(self) -> Hashable:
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
        """An import moves only along with code; otherwise one went and another came."""
        if self.owner or not re.match(r"import|from.*import", self.code):
            return bool(self.code)
        moves = self._change.moves
        own, links = (moves.before, moves.pairs) if self._is_old else (moves.after, moves.origins)
        return self.path not in self._other.entries or any(
            it not in links or (links[it].path, links[it].tokens) != (it.path, it.tokens)
            for it in own
            if it.path == self.path
        )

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
        return self.code if "import" in self.code else re.sub(r"\w+", "_", self.code)

    @functools.cached_property
    def home(self) -> tuple[str, str]:
        """Its file and definition, each blank where the other tree lacks it: it was renamed."""
        there = source(self._other, self.path)
        names = {each.name for each in scopes(self.path, there)} if there else set()
        if self.path not in self._other.entries:
            return "", self.owner and "?"
        return self.path, self.owner if self.owner in names or not self.owner else "?"


# From the surest sign that two findings are one, to the weakest that we accept.
_IDENTITIES: tuple[Callable[[_Sighting], Hashable], ...] = (
    lambda it: (it.path, it.owner, it.message, it.code),  # lines shifted
    lambda it: (it.message, it.code) if it.can_move else object(),  # code moved
    lambda it: (it.path, it.owner, it.message),  # its line was edited
    lambda it: it.heir,  # moved or renamed, and perhaps edited
    lambda it: (it.home, it.message),  # edited, and its surroundings renamed
    lambda it: (it.home, it.shape) if it.owner else object(),  # a name in the message changed
)


def compare_findings(
    change: Change, before: Measurement, after: Measurement
) -> tuple[list[Finding], bool]:
    """The findings that are new or worse, and whether any old one went or shrank."""
    unchanged = defaultdict(list)
    for finding in before.all_findings:
        unchanged[finding].append(finding)
    fresh = [
        finding
        for finding in after.all_findings
        if finding.path in change.files or not (unchanged[finding] and unchanged[finding].pop())
    ]
    old = [_Sighting(f, change, is_old=True) for left in unchanged.values() for f in left]
    new = [_Sighting(f, change, is_old=False) for f in fresh]
    worse, better = [], False
    for identity in _IDENTITIES:
        rules = {it.rule for it in new}
        waiting = defaultdict(list)
        # Heaviest with heaviest, so that findings which look alike are not taken to have grown.
        for it in sorted(old, key=_weight):
            waiting[it.rule, identity(it) if it.rule in rules else None].append(it)
        unmatched = []
        for it in sorted(new, key=_weight):
            if twins := waiting[it.rule, identity(it)]:
                weight = twins.pop(0).finding.weight
                worse += [it.finding] if it.finding.weight > weight else []
                better |= it.finding.weight < weight
            else:
                unmatched.append(it)
        old, new = [it for left in waiting.values() for it in left], unmatched
    return [*worse, *(it.finding for it in new)], better or bool(old)


def _weight(it: _Sighting) -> int:
    return -it.finding.weight


def finding_objections(
    change: Change, name: str, before: Measurement, after: Measurement, *, driven: bool
) -> list[Objection]:
    """In a check that `until` is driving down, swapping findings is a trade for a reviewer."""
    new, improved = compare_findings(change, before, after)
    objections = []
    for finding in new:
        is_trade = driven and improved and finding.rule not in _UNREADABLE
        action: Action = "review" if is_trade else "reject"
        objections.append(
            Objection.of(
                "trade" if is_trade else "new-finding",
                action,
                f"`{name}` has a new finding, {finding.rule}: {finding.message}",
                path=finding.path,
                line=finding.line,
            )
        )
    return objections
