"""Groups edits, and sites, that differ only in the names that they carry along.

A shape keeps every token that an edit brings in or throws away, so an edit that does something
more than the others has a shape of its own.
"""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from haltwright.source.languages import language_of
from haltwright.source.syntax import Source
from haltwright.system.text import to_text
from haltwright.system.tree import Tree

# Not a parser's tokens: the words of strings and comments count too, in files of any kind.
_TOKEN = re.compile(r"\w+|\s+|.")
_WORD = re.compile(r"\w+")
_CARRIED = "\0"  # stands for a word that is on both sides of an edit
_MOST_TOKENS = 2000  # in an edit that is compared token by token, which takes quadratic time
_CONTEXT_LINES = 2
_COMMON = 3  # a word that is in fewer shapes may be a file's own

Key = tuple[str, ...]


@dataclass
class Shape:
    path: str  # of its sample
    line: int
    sample: str  # one edit of this shape, as a diff
    paths: set[str] = field(default_factory=set)


def edit_shapes(before: Tree, after: Tree, paths: Sequence[str], room: int) -> list[Shape]:
    """The shapes of the edits in these files, the commonest first.

    If their samples need more than `room` bytes, shapes that differ only in rare words are joined.
    """
    shapes: dict[Key, Shape] = {}
    for (path, old), (_, new) in zip(before.read_all(paths), after.read_all(paths), strict=True):
        for key, line, sample in _edits(path, old, new):
            shapes.setdefault(key, Shape(path, line, sample)).paths.add(path)
    if sum(map(sample_size, shapes.values())) > room:
        shapes = _without_rare_words(shapes)
    return sorted(shapes.values(), key=lambda shape: -len(shape.paths))


def sample_size(shape: Shape) -> int:
    """The bytes that it takes in a brief, with its heading."""
    return len(f"{shape.path}{shape.sample}".encode(errors="replace")) + 60


def site_shapes(tree: Tree, lines: Mapping[str, Sequence[int]]) -> dict[str, str]:
    """Each file's first site, with `_` for the words that most of the other sites lack."""
    sites = {}
    for path, content in tree.read_all(path for path in lines if path in tree.files):
        line = min(lines[path])
        sites[path] = "".join(to_text(content).split("\n")[line - 1 : line]).strip()[:300]
    uses = Counter(word for site in sites.values() for word in set(_WORD.findall(site)))

    def keep_if_common(word: re.Match[str]) -> str:
        return word[0] if 2 * uses[word[0]] > len(sites) else "_"

    return {path: _WORD.sub(keep_if_common, site) for path, site in sites.items()}


def _edits(path: str, old: bytes, new: bytes) -> Iterator[tuple[Key, int, str]]:
    """Yield each edit of a file: its shape, its line, and its diff."""
    language = language_of(path)
    source = Source(old, language) if language else None
    old_lines, new_lines = _lines(old), _lines(new)
    for removed, added in _hunks(old_lines, new_lines):
        was, now = old_lines[removed], new_lines[added]
        above = new_lines[max(0, added.start - _CONTEXT_LINES) : added.start]
        below = new_lines[added.stop : added.stop + _CONTEXT_LINES]
        diff = [
            sign + _shown(line)
            for sign, lines in zip(" -+ ", (above, was, now, below), strict=True)
            for line in lines
        ]
        key, column = _shape("".join(was), "".join(now))
        if source and was:
            key = (*key, _syntax_at(source, removed.start, "".join(was)[:column]))
        yield key, added.start + 1, "\n".join(diff)


def _lines(content: bytes) -> list[str]:
    # No byte is lost, so that any change of a file is some edit.
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(errors="surrogateescape"))


def _shown(line: str) -> str:
    """A line with its invisible characters spelt out, a carriage return among them."""
    text = line.removesuffix("\n")
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def _hunks(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    """The changed lines. Where they pair up, each is an edit, so that neighbours stay apart."""
    for tag, start, stop, new_start, new_stop in difflib.SequenceMatcher(
        None, old, new
    ).get_opcodes():
        if tag == "replace" and stop - start == new_stop - new_start:
            for one, other in zip(range(start, stop), range(new_start, new_stop), strict=True):
                if old[one] != new[other]:
                    yield slice(one, one + 1), slice(other, other + 1)
        elif tag != "equal":
            yield slice(start, stop), slice(new_start, new_stop)


def _shape(was: str, now: str) -> tuple[Key, int]:
    """The tokens that an edit removes and adds, and the offset of the first."""
    old, new = _TOKEN.findall(was), _TOKEN.findall(now)
    if len(old) + len(new) > _MOST_TOKENS:
        return (f"-{was}", f"+{now}"), 0
    carried = set(_WORD.findall(was)) & set(_WORD.findall(now))
    opcodes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    changes = [opcode for opcode in opcodes if opcode[0] != "equal"]
    key: list[str] = []
    for _, start, stop, new_start, new_stop in changes:
        for token in ("\0-", *old[start:stop], "\0+", *new[new_start:new_stop]):
            key.append(_CARRIED if token in carried else token)
    return tuple(key), len("".join(old[: changes[0][1]]))


def _syntax_at(source: Source, line: int, before: str) -> str:
    """What kind of code follows this text, which tells a call from a method or a comment."""
    place = (line + before.count("\n"), len(before.rpartition("\n")[2]))
    node, kinds = source.root, []
    while children := node.children():
        ends = (child.range().end for child in children)
        passed = sum(1 for _ in itertools.takewhile(lambda e: (e.line, e.column) <= place, ends))
        if passed == len(children):
            break
        node = children[passed]
        kinds.append(node.kind())
    return "\0" + " ".join(kinds[-2:])


def _without_rare_words(shapes: Mapping[Key, Shape]) -> dict[Key, Shape]:
    uses = Counter(token for key in shapes for token in set(key))
    joined: dict[Key, Shape] = {}
    for key, shape in shapes.items():
        rare = {token for token in key if _WORD.fullmatch(token) and uses[token] < _COMMON}
        is_common = len(shape.paths) >= _COMMON
        coarse = key if is_common else tuple("\0_" if token in rare else token for token in key)
        joined.setdefault(coarse, shape).paths |= shape.paths
    return joined
