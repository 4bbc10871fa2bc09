"""A check that `until` drives down gains a finding, and also loses or shrinks one.

It takes the place of `new-finding` while the check has not met its goal. A new syntax error is
never a trade, since it hides the file's other findings.

Why: splitting one bad function may leave a smaller bad one, which only a reviewer can weigh.

Example: a function of complexity 30 is split, and one of its parts has complexity 12.

To allow: a reviewer accepts it, or `[rules.trade]` by path.
"""

from haltwright.judge.rules import Rule
from haltwright.model.measurement import Finding

TRADE = Rule("trade", "review")

_UNREADABLE_FILE = ("invalid-syntax", "syntax", "E902")


def can_be_traded(finding: Finding) -> bool:
    return finding.rule not in _UNREADABLE_FILE
