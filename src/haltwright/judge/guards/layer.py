"""New imports that break a layer rule or close a cycle. Old ones are the baseline."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.imports import import_graph, imports_differ
from haltwright.source.imports.cycles import cycle_through, cyclic_components, load_links
from haltwright.source.imports.layers import Violation, violations

# From the surest sign that two violations are one, to the weakest that we accept.
_IDENTITIES: tuple[Callable[[Violation], Hashable], ...] = (
    lambda it: (it.edge.path, it.edge.target, _last_word(it)),
    lambda it: (it.edge.path, it.edge.target),  # what it imports was renamed
    lambda it: _last_word(it),  # the code moved, and took its import along
)


@guard("layer", "reject", "Go through the layer in between, or move the code.")
def layer(change: Change) -> Iterator[Breach]:
    drift = change.config.drift
    if not (drift.layers or drift.forbid):
        return
    new = list(violations(change.head, drift))
    old = [_followed(change, it) for it in violations(change.base, drift)]
    for identity in _IDENTITIES:
        old, new = _without(old, new, identity), _without(new, old, identity)
    for it in new:
        yield Breach(str(it), it.edge.path, it.edge.line, subject=it.edge.target or it.edge.name)


@guard("import-cycle", "review", "Move what both sides need into a module of its own.")
def import_cycle(change: Change) -> Iterator[Breach]:
    if not imports_differ(change.base, change.head, change.files):
        return
    after = import_graph(change.head)
    if not cyclic_components(after):
        return
    before, moved = import_graph(change.base), change.moves.files
    now = {unit: after.unit(moved.get(path, path)) for path, unit in before.units.items()}
    old_tangles = [{now[unit] for unit in tangle} for tangle in cyclic_components(before)]
    old_links = {(now[u], now[v]) for u, others in load_links(before).items() for v in others}
    for tangle in cyclic_components(after):
        known = tangle & set(now.values())
        # Splitting or rewiring a file within an old tangle draws in nothing that was free.
        if known and any(known <= old for old in old_tangles):
            continue
        added = [
            edges[0]
            for unit in sorted(tangle)
            for other, edges in load_links(after)[unit].items()
            if other in tangle and (unit, other) not in old_links
        ]
        for edge in sorted(added, key=lambda edge: edge.path not in change.files)[:1]:
            what = f"Importing `{edge.name}` makes a new cycle: {cycle_through(after, edge)}."
            yield Breach(what, edge.path, edge.line, subject=edge.target)


def _last_word(it: Violation) -> str:
    return re.split(r"[./:]", it.edge.name)[-1]


def _followed(change: Change, it: Violation) -> Violation:
    moved, edge = change.moves.files, it.edge
    path, target = moved.get(edge.path, edge.path), moved.get(edge.target, edge.target)
    return Violation(edge._replace(path=path, target=target), it.rule)


def _without(
    these: list[Violation], those: list[Violation], identity: Callable[[Violation], Hashable]
) -> list[Violation]:
    twins = Counter((it.rule, identity(it)) for it in those)
    left = []
    for it in these:
        twins[it.rule, identity(it)] -= 1
        left += [it] if twins[it.rule, identity(it)] < 0 else []
    return left
