"""A check can no longer be measured.

It timed out, stopped early, could not start or left no usable report.

Why: with no measurement, there is nothing to compare with the base and nothing to certify.

Example: a new `os._exit(0)` ends pytest before its last test.

To allow: this rule cannot be set. If the check only needs longer, raise its `timeout`.
"""

from haltwright.judge.rules import Breach, Rule
from haltwright.model.measurement import Unmeasured
from haltwright.model.verdict import Objection

UNMEASURED = Rule("unmeasured", "reject")


def unmeasured_objection(name: str, result: Unmeasured) -> Objection:
    what = f"`{name}` can no longer be measured: {result.reason}"
    return UNMEASURED.objection(Breach(what, subject=name))
