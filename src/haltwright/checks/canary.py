"""Proves that the tests run the worktree's code, by breaking it and seeing them fail."""

import posixpath
from fnmatch import fnmatchcase

from haltwright.checks import shell
from haltwright.checks.formats import all_formats
from haltwright.checks.meter import Meter
from haltwright.model.errors import HaltwrightError
from haltwright.model.measurement import Focus, Measurement, Unmeasured
from haltwright.source.languages import language_of
from haltwright.source.paths import is_build_script, is_test_path
from haltwright.system.tree import Entry, Tree

_MESSAGE = "broken on purpose by the haltwright canary"
# A file that is given to one of these is what it examines, and not a runner.
_READERS = shell.Program("pytest", "py.test", "ruff", "mypy", "eslint")


class GreenCanary(HaltwrightError):
    """The tests do not run the code that is being measured."""


def run_canary(meter: Meter, commit: str) -> bool:
    """Return True if the tests noticed, and False if that cannot be told. Raise if they passed."""
    measured = meter.require_all(commit)
    names = [
        name
        for name, measurement in measured.items()
        if meter.config.checks[name].canary
        and (measurement.kind == "tests" or meter.runs_tests(name))
    ]
    broken = _break_sources(meter, commit) if names else commit
    if broken == commit:
        return False
    if any(_notices(meter, broken, name, measured[name]) for name in names):
        return True
    if any(measured[name].metric and not measured[name].passed for name in names):
        return False  # nothing passed before, so nothing could start to fail
    raise GreenCanary(
        f"`{names[0]}` gives the same result with every source file broken, so it does not test "
        "the worktree's code (the canary stayed green). It may load an installed copy, old build "
        "output or your checkout. Build or install the project in the check's own command, or set "
        "`canary = false` on a check that is not meant to run the code."
    )


def _notices(meter: Meter, broken: str, name: str, before: Measurement) -> bool:
    """Whether a suite fails on the broken commit. It stops at its first failure."""
    after = meter.known(broken, name)
    if not after:
        after = meter.run(broken, name, focus=Focus(watched=tuple(before.passing)))
        if isinstance(after, Measurement) and not after.partial:
            meter.remember(broken, name, after, lasting=True)
    if isinstance(after, Unmeasured) or _MESSAGE in after.log:
        return True
    return after.passed < before.passed or after.metric > before.metric


def _break_sources(meter: Meter, commit: str) -> str:
    repository = meter.repository
    tree = repository.tree(commit)
    commands = [check.run or "" for check in meter.config.checks.values()]
    words = shell.all_words(shell.edit_arguments(run, [_READERS], lambda _: []) for run in commands)
    named = set(map(posixpath.normpath, words))
    blobs: dict[str, str] = {}
    entries = {}
    for path in _product_files(tree, named):
        language = language_of(path)
        assert language
        if language.name not in blobs:
            blobs[language.name] = repository.write_blob(language.broken.format(_MESSAGE).encode())
        entries[path] = Entry(tree.entries[path].mode, blobs[language.name])
    return repository.edit(commit, entries, "A canary")


def _product_files(tree: Tree, named: set[str]) -> list[str]:
    """The source files to break. Those that a command names are runners, and are left out."""
    runner_files = [glob for reader in all_formats().values() for glob in reader.runner_files]
    return [
        path
        for path in tree.files
        if language_of(path)
        and not is_test_path(path)
        and path not in named
        and not is_build_script(path)  # a runner that fails to start proves nothing
        and not any(fnmatchcase(posixpath.basename(path), glob) for glob in runner_files)
    ]
