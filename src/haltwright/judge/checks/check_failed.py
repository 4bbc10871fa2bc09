"""A command that passed at the base now fails.

It applies where no single test or finding can be blamed: to a check that gives only an exit code,
and to a suite that fails although its tests pass. A command that the change makes flaky counts too.

Why: a refactoring must leave working whatever worked before.

Example: `make test` exited with 0, and now exits with 2.

Passes: a command that already failed at the base.

To allow: `check-failed = "review"` under `[rules]`.
"""

from haltwright.judge.rules import Breach, Rule
from haltwright.model.measurement import Measurement
from haltwright.model.verdict import Objection

CHECK_FAILED = Rule("check-failed", "reject")


def exit_code_objections(name: str, before: Measurement, after: Measurement) -> list[Objection]:
    if before.metric or before.exit_code or not (after.metric or after.exit_code):
        return []
    what = f"`{name}` passed before and now fails (exit code {after.exit_code})."
    return [CHECK_FAILED.objection(Breach(what, subject=name))]
