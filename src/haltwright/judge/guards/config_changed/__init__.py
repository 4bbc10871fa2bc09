"""The rules come from the base. A change may tighten them, and may not otherwise touch them."""

from collections.abc import Iterator
from dataclasses import replace

from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed import commands, ignores, own, tools
from haltwright.judge.policy import expects_config
from haltwright.judge.rules import Breach, guard


@guard(
    "config-changed",
    "reject",
    "Change the code, not how it is checked. If the goal needs this, [expect] must name it.",
)
def config_changed(change: Change) -> Iterator[Breach]:
    for part in (tools, commands, ignores, own):
        for breach in part.breaches(change):
            yield replace(breach, expected=expects_config(change.config, breach.path))
