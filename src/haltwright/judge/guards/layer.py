"""A new import breaks `drift.layers` or `drift.forbid`.

Why: tests pass whichever way imports run, so a design erodes unnoticed.

Example: with `layers = ["shop.web", "shop.db"]`, `shop/db.py` imports `shop.web`.

Passes: an old violation, also when it moves with its code, and a test's import.

To allow: `[rules.layer]` by path.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.imports.layers import Violation, violations
from haltwright.source.languages.import_reader import Edge

Identity = Callable[[Edge], Hashable]


def _imported_name(edge: Edge) -> str:
    return re.split(r"[./:]", edge.name)[-1]


# From the surest sign that two violations are the same, to the weakest that we accept.
_IDENTITIES: tuple[Identity, ...] = (
    lambda edge: (edge.path, edge.target, _imported_name(edge)),
    lambda edge: (edge.path, edge.target),  # what it imports was renamed
    _imported_name,  # the code moved, and took its import along
)


@guard("layer", "reject", "Go through the layer in between, or move the code.")
def layer(change: Change) -> Iterator[Breach]:
    drift = change.config.drift
    if not (drift.layers or drift.forbid):
        return
    old, new = [], list(violations(change.head, drift))
    for violation in violations(change.base, drift):
        path, target = map(change.new_path, (violation.edge.path, violation.edge.target))
        old.append(Violation(violation.edge._replace(path=path, target=target), violation.rule))
    for identity in _IDENTITIES:
        old, new = _subtract(old, new, identity), _subtract(new, old, identity)
    for violation in new:
        edge = violation.edge
        yield Breach(str(violation), edge.path, edge.line, subject=edge.target or edge.name)


def _subtract(
    these: list[Violation], those: list[Violation], identity: Identity
) -> list[Violation]:
    available = Counter((violation.rule, identity(violation.edge)) for violation in those)
    remaining = []
    for violation in these:
        key = violation.rule, identity(violation.edge)
        available[key] -= 1
        if available[key] < 0:
            remaining.append(violation)
    return remaining
