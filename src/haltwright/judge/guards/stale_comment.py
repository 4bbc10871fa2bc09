"""A comment or a document names a symbol, a parameter or a path that is gone.

[Drift](drift.md#comments-and-docs) says which words count as references.

Why: no test fails when the docs describe code that no longer exists.

Example: `load_rows` is renamed `read_rows`, and the README still says "call `load_rows` first".

Passes: an ordinary word; a changelog; a line that gives the new name or speaks of the past.

To allow: set `[rules.stale-comment]` for the document's path.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from haltwright.judge.change import Change
from haltwright.judge.drift import references
from haltwright.judge.drift.references import Mention, module_stem
from haltwright.judge.drift.vanished import Name, Vanished, vanished, vanished_between
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition, definitions
from haltwright.source.languages import language_of
from haltwright.source.prose import Line, comments, prose
from haltwright.source.syntax import Source, source
from haltwright.source.tokens import tokens

# These files describe the past, or the work to be done, and rightly use the old names.
_HISTORY_FILE = re.compile(
    r"(^|/)((change(s|log)|history|news|releases?|release.notes|upgrading)(\.\w+$|/)"
    r"|openspec/|adrs?/|\.changeset/|node_modules/)",
    re.IGNORECASE,
)
_ABOUT_THE_PAST = re.compile(
    r"(?<![\w`])(formerly|previously|renamed|no longer|used to be|in place of|replaces"
    r"|(was|were|been) (removed|moved|called|replaced|deleted)|(moved|extracted) (here )?from)\b",
    re.IGNORECASE,
)

Renaming = tuple[str, str]  # what a line names, and what that is now called; empty if it is gone


@guard("stale-comment", "review", "Bring the text up to date.")
def stale_comment(change: Change) -> Iterator[Breach]:
    gone = vanished(change)
    yield from stale_references(change, gone)
    # New text may also name something that an earlier step of the campaign removed.
    added = {path: _added_prose(change, path) for path in change.files}
    if change.permit.origin and any(added.values()):
        earlier = vanished_between(change, change.permit.origin, change.base.commit)
        search = _Search(change, earlier.then(gone))
        for path, lines in added.items():
            yield from search.breaches(path, lines)


def stale_references(change: Change, gone: Vanished) -> Iterator[Breach]:
    """Search all of the head's prose for the things that are gone."""
    search = _Search(change, gone)
    for path in change.paths_with(change.head, search.words):
        yield from search.breaches(path, prose(change.head, path))


def _added_prose(change: Change, path: str) -> list[Line]:
    old = {line.text.strip() for line in prose(change.base, path)}
    return [line for line in prose(change.head, path) if line.text.strip() not in old]


class _Search:
    """Finds the references to what is gone in lines of the head's prose."""

    def __init__(self, change: Change, gone: Vanished) -> None:
        self._change, self._head, self._gone = change, change.head, gone
        self._names = defaultdict(list)
        for name in gone.names:
            self._names[name.word].append(name)
        self._paths = references.lost_paths(gone.files, self._head)
        self._modules = references.lost_modules(gone.files, self._head)
        self._is_in_use = functools.cache(self._is_used_anywhere)
        self.words = {*self._names, *(path.rstrip("/") for path in self._paths), *self._modules}

    def breaches(self, path: str, lines: Iterable[Line]) -> Iterator[Breach]:
        config = self._change.config
        spec = config.spec_path if config.protocol == "spec" else config.spec
        if path in (config.plan, spec) or _HISTORY_FILE.search(path):
            return
        for line in lines:
            may_match = self._paths or not self.words.isdisjoint(re.findall(r"[\w$]+", line.text))
            if not may_match or _ABOUT_THE_PAST.search(line.text):
                continue
            for old, new in dict(self._renamings(path, line)).items():
                if not new or not re.search(rf"(?<![\w.]){re.escape(new)}\b", line.text):
                    state = f"is now `{new}`" if new else "no longer exists"
                    subject = f"{old} {line.text.strip()}"
                    yield Breach(f"This names `{old}`, which {state}.", path, line.number, subject)

    def _renamings(self, path: str, line: Line) -> Iterator[Renaming]:
        for written in references.paths(line):
            if written in self._paths:
                yield written, self._paths[written]
        for dotted in references.dotted_names(line):
            prefixes = (dotted.rsplit(".", drop)[0] for drop in range(dotted.count(".") + 1))
            if module := next((prefix for prefix in prefixes if prefix in self._modules), None):
                yield module, self._modules[module]
        for mention in references.mentions(line, self._names.keys()):
            for name in self._names.get(mention.word, ()):
                if self._refers_to(mention, name, path, line):
                    yield self._renaming(name, mention)
                    break

    def _renaming(self, name: Name, mention: Mention) -> Renaming:
        new = self._gone.names[name]
        if new and new.word == name.word:  # it moved
            home = new.owner or module_stem(new.path)
            return f"{mention.qualifier}.{name.word}", f"{home}.{new.word}"
        return name.word, new.word if new else ""

    def _refers_to(self, mention: Mention, name: Name, path: str, line: Line) -> bool:
        if name.function:
            return self._refers_to_parameter(mention, name, path, line)
        if mention.qualifier == (name.owner or module_stem(name.path)) and self._has_left(name):
            return mention.is_marked or mention.is_spelled_as_code or bool(name.owner)
        return mention.is_reference and not self._is_in_use(name.word)

    def _refers_to_parameter(self, mention: Mention, name: Name, path: str, line: Line) -> bool:
        word, function = name.word, self._function_of(name)
        if function and path == name.path and line.number in _documented_lines(function):
            if any(parameter.name == word for parameter in function.parameters):
                return False  # a later commit brought it back
            # A parameter that became a variable may still be spoken of, but not as a parameter.
            is_variable = word in function.tokens or f'"{word}' in function.tokens
            return references.describes_parameter(line, word, formally=is_variable)
        if function and _passes_unknown_keyword(line, function, word):
            return True
        return mention.is_spelled_as_code and not self._is_in_use(word)

    def _function_of(self, name: Name) -> Definition | None:
        parsed = source(self._head, name.path)
        candidates = definitions(name.path, parsed) if parsed else []
        return next((found for found in reversed(candidates) if found.name == name.function), None)

    def _has_left(self, name: Name) -> bool:
        """Whether its file has no trace of it, and it cannot be inherited or re-exported."""
        new = self._gone.names[name]
        is_moved = new and new.word == name.word
        if new and is_moved and (name.owner or module_stem(new.path) == module_stem(name.path)):
            return False
        same_module = None if name.owner else references.same_module(name.path, self._head)
        home = source(self._head, same_module or self._gone.files.get(name.path) or name.path)
        return bool(home and not _uses_name(home, name.word) and "import *" not in home.text)

    def _is_used_anywhere(self, word: str) -> bool:
        for path in filter(language_of, self._change.paths_with(self._head, [word])):
            if (parsed := source(self._head, path)) and _uses_name(parsed, word):
                return True
        return word in self._module_stems

    @functools.cached_property
    def _module_stems(self) -> set[str]:
        return set(map(module_stem, self._head.files))


def _documented_lines(function: Definition) -> range:
    """A function's lines, and those of the comment just above it."""
    start = function.first_line
    comment_lines = {line.number for line in comments(function.source)}
    while start - 1 in comment_lines:
        start -= 1
    if function.owner and function.is_constructor:
        methods = [member for member in function.owner.members if member.is_function]
        if methods[0] is function:
            start = function.owner.line  # its parameters are often described by the class
    return range(start, function.end_line + 1)


def _passes_unknown_keyword(line: Line, function: Definition, word: str) -> bool:
    """Whether an example calls the function with `word=`, which it does not accept."""
    callee = function.owner if function.owner and function.is_constructor else function
    call = rf"\b{re.escape(callee.short_name)}\(([^()]*[\s,])?{re.escape(word)}=(?!=)"
    return bool(re.search(call, line.text)) and not any(
        parameter.name == word or parameter.passing == "keywords"
        for parameter in function.parameters
    )


@functools.lru_cache(maxsize=512)
def _uses_name(parsed: Source, word: str) -> bool:
    """Whether a word is in a file's code, and not only in its comments and strings."""
    candidates = parsed.root.find_all(regex=f"^{re.escape(word)}$")
    return any(tokens(node) == (word,) for node in candidates)
