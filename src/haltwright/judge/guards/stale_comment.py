"""Comments and documents that name a symbol, a parameter or a path which is gone."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from haltwright.judge.change import Change
from haltwright.judge.drift import references
from haltwright.judge.drift.references import Mention
from haltwright.judge.drift.spellings import lost_modules, lost_paths, reshaped_module, stem
from haltwright.judge.drift.vanished import Name, Vanished, vanished, vanished_between
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition, definitions
from haltwright.source.languages import language_of
from haltwright.source.prose import Line, comments, prose
from haltwright.source.syntax import Source, source

# These speak of the past, or of the work to be done, and rightly use the old names.
_RECORD = re.compile(
    r"(^|/)((change(s|log)|history|news|releases?|release.notes|upgrading)(\.\w+$|/)"
    r"|openspec/|adrs?/|\.changeset/|node_modules/)",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"(?<![\w`])(formerly|previously|renamed|no longer|used to be|in place of|replaces"
    r"|(was|were|been) (removed|moved|called|replaced|deleted)|(moved|extracted) (here )?from)\b",
    re.IGNORECASE,
)
_STRING = r""""[^"\n]*"|'[^'\n]*'"""

Stale = tuple[str, str]  # what a line names, and what that is now called, if it is known


@guard("stale-comment", "review", "Bring the text up to date.")
def stale_comment(change: Change) -> Iterator[Breach]:
    """What this change makes stale, and what it writes about things that earlier steps removed."""
    own = vanished(change)
    yield from stale_references(change, own)
    written = {path: _new_prose(change, path) for path in change.files}
    if change.permit.origin and any(written.values()):
        earlier = vanished_between(change, change.permit.origin, change.base.commit)
        search = _Search(change, earlier.then(own))
        for path, lines in written.items():
            yield from search.breaches(path, lines)


def stale_references(change: Change, gone: Vanished) -> Iterator[Breach]:
    search = _Search(change, gone)
    for path in _files_with(change, search.words):
        yield from search.breaches(path, prose(change.head, path))


def _new_prose(change: Change, path: str) -> list[Line]:
    old = {line.text.strip() for line in prose(change.base, path)}
    return [line for line in prose(change.head, path) if line.text.strip() not in old]


def _files_with(change: Change, words: Iterable[str]) -> list[str]:
    """The head's files that hold one of these words, as git finds them without a checkout."""
    if not (listing := "\n".join(filter(None, words))):
        return []
    repository, commit = change.repository, change.head.commit
    options = ["-I", "-l", "-z", "-w", "-F", "-f", "-", "--no-textconv"]
    found = repository.git.attempt("grep", *options, commit, stdin=listing.encode(errors="replace"))
    names = found.stdout.decode(errors="surrogateescape").split("\0")[:-1]
    paths = (repository.relative(name.removeprefix(f"{commit}:")) for name in names)
    return [path for path in paths if path in change.head.files]


class _Search:
    def __init__(self, change: Change, gone: Vanished) -> None:
        self._change, self._head, self._gone = change, change.head, gone
        self._names = defaultdict(list)
        for name in gone.names:
            self._names[name.word].append(name)
        self._paths = lost_paths(gone.files, self._head)
        self._modules = lost_modules(gone.files, self._head)
        self._is_in_use = functools.cache(self._is_used_anywhere)
        self.words = {*self._names, *(path.rstrip("/") for path in self._paths), *self._modules}

    def breaches(self, path: str, lines: Iterable[Line]) -> Iterator[Breach]:
        config = self._change.config
        if _RECORD.search(path) or path in (
            config.plan,
            config.spec_path if config.protocol == "spec" else config.spec,
        ):
            return
        for line in lines:
            if self.words.isdisjoint(re.findall(r"[\w$]+", line.text)) and not self._paths:
                continue
            found = {} if _PAST.search(line.text) else dict(self._stale(path, line))
            for old, new in found.items():
                if not new or not re.search(rf"(?<![\w.]){re.escape(new)}\b", line.text):
                    fate = f"is now `{new}`" if new else "no longer exists"
                    subject = f"{old} {line.text.strip()}"
                    yield Breach(f"This names `{old}`, which {fate}.", path, line.number, subject)

    def _stale(self, path: str, line: Line) -> Iterator[Stale]:
        for written in references.paths(line):
            if written in self._paths:
                yield written, self._paths[written]
        for dotted in references.dotted_names(line):
            starts = (dotted.rsplit(".", drop)[0] for drop in range(dotted.count(".") + 1))
            if module := next((each for each in starts if each in self._modules), None):
                yield module, self._modules[module]
        for mention in references.mentions(line, self._names.keys()):
            names = self._names.get(mention.word, ())
            if name := next((it for it in names if self._means(mention, it, path, line)), None):
                yield self._described(name, mention)

    def _means(self, mention: Mention, name: Name, path: str, line: Line) -> bool:
        if name.function:
            if function := self._documented(name, path, line):
                is_back = any(each.name == name.word for each in function.parameters)
                return not is_back and self._is_described(function, name, line)
            if self._is_passed(name, line):
                return True
            return mention.is_distinct and not self._is_in_use(name.word)
        if mention.qualifier == (name.owner or stem(name.path)) and self._has_left(name):
            return mention.is_marked or mention.is_distinct or bool(name.owner)
        return mention.is_reference and not self._is_in_use(name.word)

    def _described(self, name: Name, mention: Mention) -> Stale:
        new = self._gone.names[name]
        if new and new.word == name.word:
            return f"{mention.qualifier}.{name.word}", f"{new.owner or stem(new.path)}.{new.word}"
        return name.word, new.word if new else ""

    def _has_left(self, name: Name) -> bool:
        """Whether its file has no trace of it, and it cannot be inherited or re-exported."""
        new = self._gone.names[name]
        moved = self._gone.files.get(name.path) or name.path
        home = source(
            self._head, (not name.owner and reshaped_module(name.path, self._head)) or moved
        )
        if new and new.word == name.word and (name.owner or stem(new.path) == stem(name.path)):
            return False
        return bool(home and name.word not in _identifiers(home) and "import *" not in home.text)

    def _function(self, name: Name) -> Definition | None:
        parsed = source(self._head, name.path)
        found = definitions(name.path, parsed) if parsed else []
        return next((each for each in reversed(found) if each.name == name.function), None)

    def _documented(self, name: Name, path: str, line: Line) -> Definition | None:
        """The parameter's function, if the line is in it or in the comment just above it."""
        if path != name.path or not (function := self._function(name)):
            return None
        start = min([function.line, *(d.range().start.line + 1 for d in function.decorators)])
        written = {each.number for each in comments(function.source)}
        while start - 1 in written:
            start -= 1
        if function.short_name == "__init__" and function.owner and _is_first(function):
            start = function.owner.line  # its parameters are often described by the class
        return function if start <= line.number <= function.end_line else None

    def _is_described(self, function: Definition, name: Name, line: Line) -> bool:
        """A parameter that became a variable may still be spoken of, but not as a parameter."""
        is_variable = name.word in function.tokens or f'"{name.word}' in function.tokens
        return references.describes_parameter(line, name.word, formally=is_variable)

    def _is_passed(self, name: Name, line: Line) -> bool:
        """Whether an example passes the parameter by name, and the function takes no `**`."""
        callee = name.function.removesuffix(".__init__").rpartition(".")[2]
        call = rf"\b{re.escape(callee)}\(([^()]*[\s,])?{re.escape(name.word)}=(?!=)"
        function = self._function(name) if re.search(call, line.text) else None
        if not function:
            return False
        header = function.node.text().partition(":\n")[0]
        return "**" not in header and all(it.name != name.word for it in function.parameters)

    def _is_used_anywhere(self, word: str) -> bool:
        paths = filter(language_of, _files_with(self._change, [word]))
        parsed = (source(self._head, path) for path in paths)
        return any(each and word in _identifiers(each) for each in parsed) or word in self._stems

    @functools.cached_property
    def _stems(self) -> set[str]:
        return {stem(path) for path in self._head.files}


def _is_first(method: Definition) -> bool:
    others = definitions(method.path, method.source)
    return next(it for it in others if it.owner is method.owner and it.is_function) is method


@functools.lru_cache(maxsize=512)
def _identifiers(parsed: Source) -> set[str]:
    """The names in a file's code, which is what is left without comments and strings."""
    written = {(line.number, line.text) for line in comments(parsed)}
    lines = list(parsed.lines)
    for number, text in written:
        if number <= len(lines):
            lines[number - 1] = lines[number - 1].replace(text, "")
    return set(re.findall(r"[\w$]+", re.sub(_STRING, "", "\n".join(lines))))
