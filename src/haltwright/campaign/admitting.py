"""Widens the scope for files that a builder needs, where the import graph vouches for them."""

from collections.abc import Sequence

from haltwright.campaign.campaign import Campaign
from haltwright.model.events.campaign import Amended
from haltwright.source.imports import import_graph, scope
from haltwright.system.globs import matches


def admit(campaign: Campaign, needed: Sequence[str]) -> bool:
    """Admits all of these files, on the record, or none. False also if none was outside."""
    state, limits = campaign.state, campaign.config.scope
    if not limits.roots:
        return False
    tree = campaign.repository.tree(state.head)
    inside = scope(tree, limits.roots)
    outside = [path for path in needed if path not in inside and not matches(path, limits.allow)]
    linked = all(import_graph(tree).linked(path, inside) for path in outside)
    if not outside or not linked or any(matches(path, limits.forbid) for path in needed):
        return False
    config = campaign.config.as_written()
    config["scope"]["allow"] = [*limits.allow, *outside]
    campaign.record(Amended(config=config, written=state.written, keys=("scope.allow",)))
    return True
