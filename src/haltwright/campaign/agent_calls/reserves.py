"""How much of a budget to hold back for the calls that are under way."""

import math
from collections.abc import Iterable, Mapping

from haltwright.model.events.calls import CallFinished

# By kind of call: the most that one has used, in dollars or in tokens.
Reserves = Mapping[str, float]


def kind_of_call(role: str, agent: str) -> str:
    """Calls of one role by one agent are expected to cost about the same."""
    return f"{role}: {agent}"


def updated(reserves: Reserves, call: CallFinished, used: float) -> Reserves:
    """The reserves after a call that used this much."""
    kind = kind_of_call(call.role, call.agent)
    if call.failure and kind not in reserves:
        return reserves  # it may have ended early, so it does not show what a whole call costs
    return {**reserves, kind: max(used, reserves.get(kind, 0))}


def has_room(
    limit: float | None, used: float, under_way: Iterable[str], reserves: Reserves
) -> bool:
    """Whether one more call may start. The first call of a kind holds back all that is left."""
    if limit is None:
        return True
    reserved = sum(reserves.get(kind, math.inf) for kind in under_way)
    return round(used + reserved, 6) < limit
