"""The canary again, when a change touches what decides how the tests run and what they load."""

import posixpath
import re

from haltwright.checks.canary import GreenCanary, run_canary
from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, Rule
from haltwright.model.text import short_list
from haltwright.model.verdict import Objection
from haltwright.source.manifests import affects_install

CANARY = Rule("canary", "reject", "The tests must load the project's own source.")

_HARNESS = re.compile(
    r"(conftest|\w*customize|noxfile|manage|run_?tests?|pytest|unittest)\.py|.*\.(pth|ini|sh|mk)"
    r"|(GNU)?[Mm]akefile|[Jj]ustfile|.*\.(config|setup|workspace)\.\w+|setupTests\.\w+|\.mocharc.*"
    r"|tsconfig.*\.json|build\.rs|go\.work|main_test\.go"
)


def canary_objections(meter: Meter, change: Change) -> list[Objection]:
    """An objection if the tests notice broken code at the base, and no longer at the head."""
    before = meter.require_all(change.base.commit)
    suites = (name for name, it in before.items() if it.kind == "tests" or meter.runs_tests(name))
    commands = " ".join(change.config.checks[name].run or "" for name in suites)
    named = {posixpath.normpath(word) for word in commands.split()}
    harness = [
        path
        for path in change.files
        if path in named or affects_install(path) or _HARNESS.fullmatch(posixpath.basename(path))
    ]
    if not harness or not _is_deaf(meter, change.head.commit):
        return []
    if _is_deaf(meter, change.base.commit):
        return []
    what = (
        f"With {short_list(harness)} changed, the tests pass even when every source file is broken."
    )
    return [CANARY.objection(Breach(what, harness[0], subject="canary"))]


def _is_deaf(meter: Meter, commit: str) -> bool:
    try:
        run_canary(meter, commit)
    except GreenCanary:
        return True
    return False
