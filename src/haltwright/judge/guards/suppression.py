"""A comment, attribute or cast that silences a tool is added, widened or put on other code.

It knows `noqa`, `type: ignore`, `no cover`, `eslint-disable`, `@ts-ignore`, `as any`, `#[allow]`,
`//nolint`, `@SuppressWarnings`, `rubocop:disable` and their like. Code with a finding that moves to
a file which the check does not read counts too. It is a review if the code leaves a folder under a
pattern's `paths`, or if the suppression is in a new function and only tests are checked.

Why: a silenced finding counts as a fixed one.

Example: `import os` becomes `import os  # noqa: F401`.

Passes: one that moves with its statement, narrows or goes; the same words in a string; and
`noqa: F401` on the re-export of a moved name. A pylint or bandit mark is listed as allowed if only
tests are checked and no settings file or script names that tool. So is a cast or
`@ts-expect-error` in a test file that the change turns from JavaScript into TypeScript.

To allow: `[rules.suppression]` by path. Where `check` judges people's commits, consider
`suppression = "review"`.
"""

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import one_line
from haltwright.source.definitions import Definition, definition_at
from haltwright.source.languages import language_of
from haltwright.source.paths import is_build_script
from haltwright.source.suppressions import Suppression, statement_headers, suppressions
from haltwright.source.syntax import Source
from haltwright.source.tokens import Tokens, overlap

_SIMILAR = 0.6
_IMPORT_WORDS = ("import", "from", "use", "require")


@dataclass(frozen=True, eq=False)
class _Located:
    path: str
    source: Source
    mark: Suppression

    @functools.cached_property
    def function(self) -> Definition | None:
        holder = definition_at(self.path, self.source, self.mark.line)
        while holder and not holder.is_function:
            holder = holder.owner
        return holder


@guard("suppression", "reject", "Fix what the tool reports, and take this out.")
def suppression(change: Change) -> Iterator[Breach]:
    yield from _files_that_opt_out(change)
    checks = change.config.checks.items()
    only_tests = all(check.run and name.startswith("test") for name, check in checks)
    is_used = functools.cache(lambda tool: not only_tests or _is_mentioned(change, tool))
    matcher = _Matcher(change)
    for new in matcher.added():
        tool, statement = new.mark.tool, new.mark.statement
        # On new code, with no tool to satisfy, it gains nothing and may be the house style.
        is_new = (
            statement and matcher.is_new(statement) and new.function not in change.moves.origins
        )
        reach = "the whole file" if statement is None else "this statement"
        yield Breach(
            f"`{one_line(new.mark.text, 80)}` newly silences {reach}.",
            new.path,
            new.mark.line,
            subject=f"{new.mark.text} {statement}",
            action="review" if is_new and only_tests and tool != "cast" else None,
            expected=_keeps_untyped_test(change, new)
            or (tool in new.source.language.suppressions.optional_tools and not is_used(tool)),
        )


def _keeps_untyped_test(change: Change, new: _Located) -> bool:
    """Whether it lets a test that becomes TypeScript pass the wrong type on purpose, as it did."""
    old = change.old.get(change.old_path(new.path))
    is_converted = old and old.language.name == "javascript" != new.source.language.name
    is_narrow = new.mark.tool == "cast" or "@ts-expect-error" in new.mark.text
    return bool(is_converted and is_narrow and change.is_test(new.path))


def _is_mentioned(change: Change, tool: str) -> bool:
    """Whether a check, or a settings file, manifest or script of the base, names a tool."""
    commands = (check.run or "" for check in change.config.checks.values())
    if any(tool in text for text in (*commands, *change.base.files)):
        return True
    holders = change.paths_with(change.base, [tool])
    return any(not language_of(path) or is_build_script(path) for path in holders)


def _files_that_opt_out(change: Change) -> Iterator[Breach]:
    for path, new in change.new.items():
        pattern = new.language.suppressions.opt_in_comment
        opt_in = re.search(pattern, change.old[path].text) if path in change.old else None
        if opt_in and not re.search(pattern, new.text):
            yield Breach(f"Without `{opt_in[1]}` the whole file goes unchecked.", path, 1)


def _locate(files: Mapping[str, Source]) -> list[_Located]:
    return [
        _Located(path, file, mark) for path, file in files.items() for mark in suppressions(file)
    ]


class _Matcher:
    """Traces each suppression of the head back to one of the base."""

    def __init__(self, change: Change) -> None:
        self._change, self._moves = change, change.moves

    def added(self) -> list[_Located]:
        unused, pending = _locate(self._change.old), _locate(self._change.new)
        pending = [new for new in pending if not any(self._is_copy(old, new) for old in unused)]
        narrowed = set()  # rewritten statements whose blanket suppression now has codes
        for is_same in (self._is_in_place, self._is_moved, self._is_edited):
            unmatched = []
            for new in pending:
                place = new.path, new.function, new.mark.tool, new.mark.statement
                origins = (old for old in unused if old.mark.covers(new.mark) and is_same(old, new))
                if new.mark.statement is not None and (origin := next(origins, None)):
                    unused.remove(origin)
                    if new.mark.codes and not origin.mark.codes and self.is_new(new.mark.statement):
                        narrowed.add(place)
                elif not (new.mark.codes and place in narrowed):
                    unmatched.append(new)
            pending = unmatched
        return [new for new in pending if not self._is_reexport(new)]

    def is_new(self, statement: Tokens) -> bool:
        return statement not in self._old_statements

    @functools.cached_property
    def _old_statements(self) -> set[Tokens | None]:
        files = self._change.old.values()
        return {self._rename(header) for file in files for header in statement_headers(file)}

    def _rename(self, statement: Tokens | None) -> Tokens | None:
        return statement and tuple(self._moves.names.get(word, word) for word in statement)

    def _is_copy(self, old: _Located, new: _Located) -> bool:
        """Whether it covers the file or an import, which each part of a split file needs."""
        statement = new.mark.statement
        if not old.mark.covers(new.mark):
            return False
        if old.path == new.path:
            return statement is None
        is_import = statement and statement[0] in _IMPORT_WORDS and statement == old.mark.statement
        if not (is_import or (statement is None and new.path not in self._change.old)):
            return False
        moved = ((before.path, after.path) for before, after in self._moves.pairs.items())
        return (old.path, new.path) in moved or self._moves.files.get(old.path) == new.path

    def _is_in_place(self, old: _Located, new: _Located) -> bool:
        return (old.path, old.mark.statement) == (new.path, new.mark.statement)

    def _is_moved(self, old: _Located, new: _Located) -> bool:
        return self._rename(old.mark.statement) == new.mark.statement

    def _is_edited(self, old: _Located, new: _Located) -> bool:
        """Whether its statement was rewritten. One that was there before cannot take it over."""
        before, after = old.mark.statement or (), new.mark.statement or ()
        if not self.is_new(after):
            return False
        if old.function and new.function and self._moves.pairs.get(old.function) is new.function:
            return True
        return overlap(frozenset(before), frozenset(after)) >= _SIMILAR

    def _is_reexport(self, new: _Located) -> bool:
        """Whether it is on an import that keeps moved names where they were, and looks unused."""
        reader, mark = new.source.language.suppressions, new.mark
        names = set(reader.reexported_names(mark.tool, mark.codes, mark.statement or ()))
        pairs = self._moves.pairs.items() if names else ()
        moved = {before.short_name for before, after in pairs if before.path != after.path}
        return bool(moved) and (names == {"*"} or not moved.isdisjoint(names))
