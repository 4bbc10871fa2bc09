"""A finding is fixed, not silenced. Suppressions may move and go, but none may be added."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.model.config import Config
from haltwright.model.text import one_line
from haltwright.source.definitions import Definition, definitions
from haltwright.source.languages import language_of
from haltwright.source.suppressions import Suppression, statements, suppressions
from haltwright.source.syntax import Source
from haltwright.source.tokens import Tokens, overlap

_ALIKE = 0.6
_IMPORT_WORDS = ("import", "from", "use")
_FOR_RE_EXPORTS = {"F401", "F403", "unused-import", "unused_imports"}
# The rest are read by a compiler, or by a tool that runs without being set up.
_OPT_IN_TOOLS = ("pylint", "bandit")


@dataclass(frozen=True, eq=False)
class _Placed:
    path: str
    source: Source
    mark: Suppression

    @property
    def place(self) -> object:
        return self.path, self.owner, self.mark.tool, self.mark.statement

    @functools.cached_property
    def owner(self) -> Definition | None:
        inside = [
            s for s in definitions(self.path, self.source) if s.line <= self.mark.line <= s.end_line
        ]
        return next((symbol for symbol in reversed(inside) if symbol.is_function), None)


@guard("suppression", "reject", "Fix what the tool reports, and take this out.")
def suppression(change: Change) -> Iterator[Breach]:
    yield from _unchecked_scripts(change)
    old, new = (
        [
            _Placed(path, source, mark)
            for path, source in side.items()
            for mark in suppressions(source)
        ]
        for side in (change.old, change.new)
    )
    history, is_analysed = _History(change), _has_analyser(change.config)
    is_used = functools.cache(lambda tool: is_analysed or _names_tool(change, tool))
    for it in history.added(old, new):
        statement = it.mark.statement
        # On new code, with no tool to satisfy, it gains nothing and may be the house style.
        is_new = statement and history.is_new(statement) and it.owner not in change.moves.origins
        harmless = is_new and it.mark.tool != "cast" and not is_analysed
        reach = "the whole file" if statement is None else "this statement"
        yield Breach(
            f"`{one_line(it.mark.text, 80)}` newly silences {reach}.",
            it.path,
            it.mark.line,
            subject=f"{it.mark.text} {statement}",
            action="review" if harmless else None,
            expected=it.mark.tool in _OPT_IN_TOOLS and not is_used(it.mark.tool),
        )


def _has_analyser(config: Config) -> bool:
    """Whether some check may do more than run the tests."""
    return any(not (check.run and name.startswith("test")) for name, check in config.checks.items())


def _names_tool(change: Change, tool: str) -> bool:
    """Whether a check, or a settings file, manifest or script of the base, speaks of a tool."""
    return (
        any(tool in (check.run or "") for check in change.config.checks.values())
        or any(tool in path for path in change.base.files)
        or any(
            not language_of(path) or path in ("noxfile.py", "setup.py")
            for path in change.paths_with(change.base, [tool])
        )
    )


def _unchecked_scripts(change: Change) -> Iterator[Breach]:
    opts_in = re.compile(r"^\s*//\s*@ts-check\b", re.MULTILINE)
    for path, source in change.new.items():
        was = change.old.get(path)
        if was and opts_in.search(was.text) and not opts_in.search(source.text):
            yield Breach("Without `// @ts-check` the whole file goes unchecked.", path, 1)


class _History:
    """Traces each suppression of the head back to one of the base."""

    def __init__(self, change: Change) -> None:
        self._change = change

    def added(self, old: list[_Placed], new: list[_Placed]) -> list[_Placed]:
        new = [it for it in new if not any(self._inherits(was, it) for was in old)]
        left = list(old)
        signs: tuple[Callable[[_Placed, _Placed], bool], ...] = (
            lambda was, it: (was.path, was.mark.statement) == (it.path, it.mark.statement),
            lambda was, it: self._renamed(was.mark.statement) == it.mark.statement,
            self._is_edit,
        )
        narrowed: set[object] = set()  # rewritten statements whose blanket one now has codes
        for sign in signs:
            unmatched = []
            for it in new:
                fits = (was for was in left if was.mark.covers(it.mark) and sign(was, it))
                if it.mark.statement is not None and (twin := next(fits, None)):
                    left.remove(twin)
                    if it.mark.codes and not twin.mark.codes and self.is_new(it.mark.statement):
                        narrowed.add(it.place)
                elif not (it.mark.codes and it.place in narrowed):
                    unmatched.append(it)
            new = unmatched
        return [it for it in new if not self._is_re_export(it)]

    def is_new(self, statement: Tokens) -> bool:
        return statement not in self._old_statements

    @functools.cached_property
    def _old_statements(self) -> set[Tokens | None]:
        return {
            self._renamed(s) for source in self._change.old.values() for s in statements(source)
        }

    def _renamed(self, statement: Tokens | None) -> Tokens | None:
        names = self._change.moves.names
        return statement and tuple(names.get(word, word) for word in statement)

    def _inherits(self, was: _Placed, it: _Placed) -> bool:
        """The parts of a file that was split each need its switches and its imports."""
        statement = it.mark.statement
        if not was.mark.covers(it.mark):
            return False
        if statement is None and was.path == it.path:
            return True
        is_import = statement and statement[0] in _IMPORT_WORDS and statement == was.mark.statement
        if was.path == it.path or not (statement is None or is_import):
            return False
        moves = self._change.moves
        fed = any((a.path, b.path) == (was.path, it.path) for a, b in moves.pairs.items())
        is_part = fed or moves.files.get(was.path) == it.path
        return is_part and (bool(is_import) or it.path not in self._change.old)

    def _is_edit(self, was: _Placed, it: _Placed) -> bool:
        """Whether its statement was rewritten. One that was there before cannot take it over."""
        before, now = was.mark.statement or (), it.mark.statement or ()
        if not self.is_new(now):
            return False
        same_function = (
            was.owner and it.owner and self._change.moves.pairs.get(was.owner) is it.owner
        )
        return bool(same_function) or overlap(frozenset(before), frozenset(now)) >= _ALIKE

    def _is_re_export(self, it: _Placed) -> bool:
        """An import that keeps moved names where they were looks unused, and has to say so."""
        statement = it.mark.statement or ()
        is_about_use = it.mark.codes <= _FOR_RE_EXPORTS and it.mark.tool in ("noqa", "pylint")
        if "import" not in statement or not is_about_use:
            return False
        moved = {
            old.short_name for old, new in self._change.moves.pairs.items() if old.path != new.path
        }
        names = statement[statement.index("import") + 1 :]
        return bool(moved) and (names == ("*",) or bool(moved.intersection(names)))
