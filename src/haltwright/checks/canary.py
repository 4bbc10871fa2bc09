"""Proves that the tests run the worktree's code, by breaking it and watching them go red."""

import posixpath
import re

from haltwright.checks.meter import Meter
from haltwright.model.errors import HaltwrightError
from haltwright.model.measurement import Measurement, Unmeasured
from haltwright.source.languages import language_of
from haltwright.source.paths import is_build_script, is_test_path
from haltwright.system.tree import Entry, Tree

_MESSAGE = "broken on purpose by the haltwright canary"
# Django's runner loads its settings, and would stop before it loads any code under test.
_SETTINGS = re.compile(r"(\w+_)?settings\.py")


class GreenCanary(HaltwrightError):
    """The tests do not run the code that is being measured."""


def run_canary(meter: Meter, commit: str) -> bool:
    """True if the tests noticed, False if there is no telling. Raises if they stayed green."""
    measured = meter.require_all(commit)
    names = [
        name
        for name, measurement in measured.items()
        if meter.config.checks[name].canary
        and (measurement.kind == "tests" or meter.runs_tests(name))
    ]
    broken = _broken(meter, commit) if names else commit
    if broken == commit:
        return False
    if any(_noticed(measured[name], meter.measure(broken, name)) for name in names):
        return True
    if any(measured[name].metric and not measured[name].passed for name in names):
        return False  # nothing passed before, so nothing could go red
    raise GreenCanary(
        f"`{names[0]}` gives the same result with every source file broken, so it does not test "
        "the worktree's code (the canary stayed green). It may load an installed copy, old build "
        "output or your checkout. Build or install the project in the check's own command, or set "
        "`canary = false` on a check that is not meant to run the code."
    )


def _noticed(before: Measurement, after: Measurement | Unmeasured) -> bool:
    if isinstance(after, Unmeasured) or _MESSAGE in after.log:
        return True
    return after.passed < before.passed or after.metric > before.metric


def _broken(meter: Meter, commit: str) -> str:
    repository = meter.repository
    tree = repository.tree(commit)
    commands = " ".join(check.run or "" for check in meter.config.checks.values())
    blobs: dict[str, str] = {}
    entries = {}
    for path in _product_files(tree, commands):
        language = language_of(path)
        assert language
        if language.name not in blobs:
            blobs[language.name] = repository.write_blob(language.broken.format(_MESSAGE).encode())
        entries[path] = Entry(tree.entries[path].mode, blobs[language.name])
    return repository.edit(commit, entries, "A canary")


def _product_files(tree: Tree, commands: str) -> list[str]:
    named = {posixpath.normpath(word) for word in commands.split()}
    return [
        path
        for path in tree.files
        if language_of(path)
        and not is_test_path(path)
        and path not in named
        and not is_build_script(path)  # a runner that fails to start proves nothing
        and not _SETTINGS.fullmatch(posixpath.basename(path))
    ]
