"""A test is deleted, skipped, expected to fail, or no longer collected.

The rule reads the source, for marks such as `.only`, `#[ignore]`, `t.Skip`, `@Disabled`, a build
tag, a dropped `mod` or a `TestMain` that drops its result. It also compares the runner's results.

Why: a test that does not run cannot fail.

Example: `@pytest.mark.skip` is put on the one test that the change breaks.

Passes: a test that is moved, renamed, split, merged or parametrised, and an old skip that moves
with its test.

To allow: name the test or its file in `expect.tests`.
"""

from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_test
from haltwright.judge.rules import Breach, guard
from haltwright.judge.test_changes.changes import changed_tests
from haltwright.source.languages import all_languages
from haltwright.source.paths import declares_tests
from haltwright.source.testcode.language_support import EXCLUSIVE


@guard("test-lost", "reject", "Keep every test running, and repair the code that fails it.")
def lost(change: Change) -> Iterator[Breach]:
    tests = changed_tests(change)
    for test in tests:
        if test.new_switches:
            yield tests.breach(test, f"is now {' and '.join(test.new_switches)}.")
        elif not (test.successors or test.old.is_off or tests.deleted_subjects(test)):
            yield tests.breach(test, "is gone, or no longer counts as a test.")
    successors = {new for test in tests for new in test.successors}
    for new in tests.after:
        # A new test that is the only one to run turns the old ones off.
        if new not in successors and any(switch.startswith(EXCLUSIVE) for switch in new.switches):
            yield Breach(f"{new.id} is {EXCLUSIVE}.", new.path, new.line)
    yield from _unloaded_files(change)


def _unloaded_files(change: Change) -> Iterator[Breach]:
    for language in all_languages().values():
        old, new = (
            [file.root for file in side.values() if file.language is language]
            for side in (change.old, change.new)
        )
        kept = [path for path in change.head.files if path in change.base.files] if old else []
        for path, what in language.tests.unloaded_files(old, new, kept):
            if path.endswith(language.suffixes) and declares_tests(change.head, path):
                yield Breach(what, path, expected=expects_test(change.config, path))
