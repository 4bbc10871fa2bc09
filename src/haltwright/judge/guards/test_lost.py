"""The guards on tests: none is lost, and none asks less than it did."""

import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_symbol, expects_test
from haltwright.judge.rules import Breach, guard
from haltwright.judge.test_changes.changed_files import INLINE_TESTS
from haltwright.judge.test_changes.changes import Fate, Fates, fates_of
from haltwright.judge.test_changes.golden_files import changed_data
from haltwright.judge.test_changes.weakening import new_switches, weakenings
from haltwright.model.text import count
from haltwright.source.definitions import definitions
from haltwright.source.syntax import Source
from haltwright.source.testcode.facts import Test
from haltwright.source.testcode.reading import tests_in
from haltwright.source.testcode.scopes import Library

_GATE = re.compile(r"#\[\s*(cfg|path)\b")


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
        ways = list(dict.fromkeys(weakenings(fate, fates.reach.exists)))
        if ways and not _is_respelt(fates, fate.old):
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


def _is_respelt(fates: Fates, test: Test) -> bool:
    """Whether its versions differ only as a linter's fix would make them."""
    fate = fates.respelt.get(test.id) if test.path.endswith(".py") else None
    return bool(fate and fate.heirs and not any(weakenings(fate, fates.reach.exists)))


def _newly_exclusive(change: Change) -> Iterator[Breach]:
    """A new test with `.only` turns the old ones off."""
    fates = fates_of(change)
    heirs = {heir for fate in fates.all.values() for heir in fate.heirs}
    for test in (test for test in fates.after if test not in heirs):
        if any("only one" in switch for switch in test.switches):
            yield Breach(f"{test.id} is marked as the only one to run.", test.path, test.line)


def _dropped_modules(change: Change) -> Iterator[Breach]:
    """Rust compiles a file of tests only while a `mod` names it, and no `cfg` rules that out."""
    old, new = _modules(change.old), _modules(change.new)
    for name, gates in sorted(old.items()):
        if name in new and new[name] <= {*gates, "#[cfg(test)]"}:
            continue
        how = f"is now under `{min(new[name] - gates)}`" if name in new else "is gone"
        for path in (path for path in change.head.files if path.endswith(".rs")):
            is_inside = path.endswith(f"/{name}.rs") or f"/{name}/" in path
            if (
                is_inside
                and path in change.base.files
                and INLINE_TESTS.search(change.head.text(path))
            ):
                what = f"`mod {name};` {how}, so the tests in {path} may not be compiled."
                yield Breach(what, path, expected=expects_test(change.config, path))


def _modules(side: dict[str, Source]) -> dict[str, set[str]]:
    """Each `mod name;`, with the attributes that decide whether and what it loads."""
    files = (item for item in side.items() if item[0].endswith(".rs"))
    return {
        it.short_name: {
            "".join(mark.text().split()) for mark in it.decorators if _GATE.match(mark.text())
        }
        for item in files
        for it in definitions(*item)
        if it.node.kind() == "mod_item" and not it.node.field("body")
    }
