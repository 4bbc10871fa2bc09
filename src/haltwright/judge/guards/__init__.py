"""The rules that need nothing to be run. A module adds one by decorating a search with `@guard`."""

from haltwright.judge.change import Change
from haltwright.judge.rules import Guard, all_rules
from haltwright.model.verdict import Objection


def guard_objections(change: Change) -> list[Objection]:
    """What the guards have against a change, before `policy.apply_policy` applies the config."""
    guards = [rule for rule in all_rules().values() if isinstance(rule, Guard)]
    return [objection for guard in guards for objection in guard(change)] if change.files else []
