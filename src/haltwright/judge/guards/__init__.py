"""The rules that only read the two trees. A module adds one with the `@guard` decorator."""

from haltwright.judge.change import Change
from haltwright.judge.rules import Guard, all_rules
from haltwright.model.verdict import Objection


def guard_objections(change: Change) -> list[Objection]:
    """The objections of all guards, before `apply_policy` applies the config."""
    guards = [rule for rule in all_rules().values() if isinstance(rule, Guard)]
    return [objection for guard in guards for objection in guard(change)] if change.files else []
