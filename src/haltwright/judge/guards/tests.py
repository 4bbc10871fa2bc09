"""The guards on tests: none is lost, and none asks less than it did."""

import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_symbol, expects_test
from haltwright.judge.rules import Breach, guard
from haltwright.judge.testing.fates import Fate, fates_of
from haltwright.judge.testing.golden import changed_data
from haltwright.judge.testing.sides import INLINE_TESTS
from haltwright.judge.testing.weakening import new_switches, weakenings
from haltwright.model.text import count
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.reading import tests_in
from haltwright.source.testcode.scopes import Library

_MODULE = re.compile(r"^[^/\n]*?\bmod\s+(\w+)\s*;", re.MULTILINE)


@guard("test-lost", "reject", "Keep every test running, and repair the code that fails it.")
def lost(change: Change) -> Iterator[Breach]:
    for fate in fates_of(change).all.values():
        if switches := new_switches(fate):
            yield about(change, fate, f"is now {' and '.join(switches)}.")
        elif not fate.heirs and not _was_off(fate.old) and not subjects_gone(change, fate.old):
            yield about(change, fate, "is gone, or no longer counts as a test.")
    yield from _newly_exclusive(change)
    yield from _dropped_modules(change)


@guard("test-removed", "review", "If the goal calls for that, list it under `[expect] tests`.")
def removed(change: Change) -> Iterator[Breach]:
    for fate in fates_of(change).all.values():
        if not fate.heirs and (gone := subjects_gone(change, fate.old)):
            yield about(change, fate, f"was deleted along with `{gone[0]}`, which it tested.")


@guard("test-weakened", "reject", "The code that it runs is unchanged. Change that, not the test.")
def weakened(change: Change) -> Iterator[Breach]:
    return (breach for breach, with_code in _alterations(change) if not with_code)


@guard("test-rewritten", "review", "The code that it runs changed too, so no run can settle it.")
def rewritten(change: Change) -> Iterator[Breach]:
    return (breach for breach, with_code in _alterations(change) if with_code)


def about(change: Change, fate: Fate, what: str, *, expected: bool = False) -> Breach:
    old = fate.old
    named = any(expects_test(change.config, test.path, test.id) for test in (old, *fate.heirs))
    expected = expected or named or _subject_was_to_go(change, fate)
    return Breach(f"{old.id} {what}", *fate.place, subject=old.id, expected=expected)


def subjects_gone(change: Change, test: Test) -> list[str]:
    return sorted(test.subjects & fates_of(change).reach.removed)


def _subject_was_to_go(change: Change, fate: Fate) -> bool:
    gone = [] if fate.heirs else subjects_gone(change, fate.old)
    symbols = [it for it in change.moves.before if it.short_name in gone]
    return bool(symbols) and all(expects_symbol(change.config, it.path, it.name) for it in symbols)


def _was_off(test: Test) -> bool:
    return bool(test.switches & {"skipped", "in a file that runners pass over"})


def _alterations(change: Change) -> Iterator[tuple[Breach, bool]]:
    """Each test that asks something else now, and whether the code that it runs changed too."""
    fates = fates_of(change)
    for fate in fates.all.values():
        if not fate.heirs or _was_off(fate.old) or new_switches(fate):
            continue
        if ways := list(dict.fromkeys(weakenings(fate, fates.reach.exists))):
            more = f" ({count(len(ways) - 1, 'more such change')})" if ways[1:] else ""
            yield about(change, fate, f"{ways[0]}{more}."), fates.went_with_code(fate)
    for path, readers in changed_data(change, fates.rename):
        library = Library(change.base, fates.rename)
        tests = [test for reader in readers for test in tests_in(library, reader)]
        name = posixpath.basename(path)
        tests = [test for test in tests if any(name in value for value in test.values)] or tests
        with_code = any(map(fates.reach.touches, tests)) if tests else bool(fates.reach.edited)
        expected = any(expects_test(change.config, each) for each in (path, *readers))
        what = f"{path}, which tests take their input or expected output from, has changed."
        yield Breach(what, path, subject=path, expected=expected), with_code


def _newly_exclusive(change: Change) -> Iterator[Breach]:
    """A new test with `.only` turns the old ones off."""
    fates = fates_of(change)
    heirs = {heir for fate in fates.all.values() for heir in fate.heirs}
    for test in (test for test in fates.after if test not in heirs):
        if any("only one" in switch for switch in test.switches):
            yield Breach(f"{test.id} is marked as the only one to run.", test.path, test.line)


def _dropped_modules(change: Change) -> Iterator[Breach]:
    """Rust compiles a file of tests only while a `mod` names it."""

    def declared(sources: list[str]) -> set[str]:
        return {match[1] for text in sources for match in _MODULE.finditer(text)}

    old, new = (
        [each.text for path, each in side.items() if path.endswith(".rs")]
        for side in (change.old, change.new)
    )
    for name in sorted(declared(old) - declared(new)):
        for path in change.head.files:
            is_it = path.endswith((f"/{name}.rs", f"/{name}/mod.rs")) and path in change.base.files
            if is_it and INLINE_TESTS.search(change.head.text(path)):
                what = f"`mod {name};` is gone, so the tests in {path} are not compiled."
                yield Breach(what, path, expected=expects_test(change.config, path))
