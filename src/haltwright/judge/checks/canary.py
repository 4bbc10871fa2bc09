"""After a change to the test harness, the tests pass even with every source file broken.

The harness is the manifests, the runners' config and setup files, makefiles, shell scripts, and any
file that a test command names. When one changes, the judge breaks the sources and runs the tests.

Why: such tests run another copy of the code, so their passing says nothing about the change.

Example: `conftest.py` puts an installed copy of the package first on `sys.path`.

Passes: a change of the harness after which the tests still fail on broken sources.

To allow: `canary = false` on a check that is not meant to run the project's code.
"""

import posixpath
from fnmatch import fnmatchcase

from haltwright.checks import shell
from haltwright.checks.canary import GreenCanary, run_canary
from haltwright.checks.formats import all_formats
from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, Rule
from haltwright.model.text import short_list
from haltwright.model.verdict import Objection
from haltwright.source.manifests import affects_install

CANARY = Rule("canary", "reject", "The tests must load the project's own source.")

_TASK_FILES = ("*.sh", "*.mk", "[Mm]akefile", "GNUmakefile", "[Jj]ustfile")


def canary_objections(meter: Meter, change: Change) -> list[Objection]:
    harness = _changed_harness(meter, change)
    if not harness or not _stays_green(meter, change.head.commit):
        return []
    if _stays_green(meter, change.base.commit):
        return []
    files = short_list(harness)
    what = f"With {files} changed, the tests pass even when every source file is broken."
    return [CANARY.objection(Breach(what, harness[0], subject="canary"))]


def _changed_harness(meter: Meter, change: Change) -> list[str]:
    before = meter.require_all(change.base.commit)
    suites = [name for name in before if before[name].kind == "tests" or meter.runs_tests(name)]
    words = shell.all_words(change.config.checks[name].run for name in suites)
    named = set(map(posixpath.normpath, words))
    return [path for path in change.files if path in named or _is_harness(path)]


def _is_harness(path: str) -> bool:
    globs = [glob for reader in all_formats().values() for glob in reader.harness_files]
    name = posixpath.basename(path)
    return affects_install(path) or any(fnmatchcase(name, glob) for glob in (*_TASK_FILES, *globs))


def _stays_green(meter: Meter, commit: str) -> bool:
    try:
        run_canary(meter, commit)
    except GreenCanary:
        return True
    return False
