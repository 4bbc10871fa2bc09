"""Which words in a line of prose refer to code. An ordinary word is not a reference."""

import builtins
import re
from collections.abc import Iterator
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from haltwright.source.prose import Line

_DOTTED = re.compile(r"(?<![\w$/-])[\w$]+(?:(?:\.|::|#)[\w$]+)*(?![\w/-])")
_QUOTED = re.compile(r"``.+?``|`[^`]+`|\{@\w+ [^}]+\}|<code>.+?</code>|@see \S+")
_PATH = re.compile(r"(?<![\w:/.@-])[\w./-]*[\w/]")
_DISTINCT = re.compile(r"(?!__\w+__$)(_*[^\W_]+_+[^\W_]\w*|_+[^\W_]+$|\w*[a-z\d][A-Z]\w*)")
_EVERYWHERE = {*dir(builtins), "self", "cls", "args", "kwargs", "unicode", "long", "main", "null"}


class Mention(NamedTuple):
    word: str
    qualifier: str  # the word before its dot
    is_marked: bool  # it is set off as code

    @property
    def is_distinct(self) -> bool:
        """Whether no sentence would hold it by chance, as `parse_row` and `parseRow`."""
        return bool(_DISTINCT.match(self.word))

    @property
    def is_reference(self) -> bool:
        if self.is_distinct:
            return True
        is_common = self.word in _EVERYWHERE or len(self.word) < 3 or self.word.endswith("__")
        return self.is_marked and not self.qualifier and not is_common


def mentions(line: Line, wanted: AbstractSet[str]) -> Iterator[Mention]:
    text = line.text
    quoted = [match.span() for match in _QUOTED.finditer(text)]
    for match in _DOTTED.finditer(text):
        words = re.split(r"\.|::|#", match[0])
        if wanted.isdisjoint(words):
            continue  # a line of generated text may hold thousands of others
        before, after = text[: match.start()], text[match.end() :]
        span = next((text[a:b] for a, b in quoted if a <= match.start() < b), "")
        # In `git status` or `mode="parse"`, the quotes do not make each word a name.
        stands_alone = bool(re.fullmatch(r"(\W|link|see|code)*", span.replace(match[0], "", 1)))
        is_called = bool(re.match(r"\(" if span or line.is_example else r"\((?!e?s\))", after))
        is_imported = line.is_example and bool(re.search(r"\bimport\b[\w\s,{]*$", before))
        is_marked = (bool(span) and stands_alone) or is_called or is_imported
        first = "?" if before.endswith(".") and before[-2:-1] in (")", "]") else ""
        for qualifier, word in zip([first, *words], words, strict=False):
            yield Mention(word, qualifier, is_marked)


def dotted_names(line: Line) -> list[str]:
    return [name for name in _DOTTED.findall(line.text) if "." in name]


def paths(line: Line) -> list[str]:
    found = (re.sub(r"^(\.*/)+", "", path) for path in _PATH.findall(line.text))
    return [path for path in found if "." in path or "/" in path]


def describes_parameter(line: Line, word: str, *, formally: bool) -> bool:
    """Whether a function's own documentation names a parameter, in one of the usual styles."""
    name = re.escape(word)
    styles = (
        rf":(param|type|arg|keyword)\s+([^:]+\s)?{name}:",
        rf"@param\s+(\{{.*\}}\s*)?\[?{name}\b",
        rf"^[\s*/#-]*{name}\s*(\(.*?\)\s*)?(:|--\s)",
        rf"\b{name}\b" if _DISTINCT.match(word) else rf"`{name}`|\*{name}\*",
    )
    return any(re.search(style, line.text) for style in styles[: -1 if formally else None])
