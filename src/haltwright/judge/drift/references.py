"""Tells which words in a line of prose refer to code, and how prose may spell a lost file."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from haltwright.source.languages import all_languages, language_of
from haltwright.source.languages.conventions import FileConventions
from haltwright.source.languages.import_reader import folders_above
from haltwright.source.prose import Line
from haltwright.system.tree import Tree

_DOTTED_NAME = re.compile(r"(?<![\w$/-])[\w$]+(?:(?:\.|::|#)[\w$]+)*(?![\w/-])")
_CODE_SPAN = re.compile(r"``.+?``|`[^`]+`|\{@\w+ [^}]+\}|<code>.+?</code>|@see \S+")
_PATH = re.compile(r"(?<![\w:/.@-])[\w./-]*[\w/]")
# `snake_case`, `_private` or `camelCase`, but not `__special__`.
_CODE_SPELLING = re.compile(r"(?!__\w+__$)(_*[^\W_]+_+[^\W_]\w*|_+[^\W_]+$|\w*[a-z\d][A-Z]\w*)")
_COMMON_NAMES = {"self", "cls", "args", "kwargs", "unicode", "long", "main", "null"}

LostFiles = Mapping[str, str | None]  # each old path, with its new one if it was renamed


class Mention(NamedTuple):
    word: str
    qualifier: str  # the word before its dot
    is_marked: bool  # it is set off as code

    @property
    def is_spelled_as_code(self) -> bool:
        """Whether no sentence would hold it by chance, as with `parse_row` and `parseRow`."""
        return bool(_CODE_SPELLING.match(self.word))

    @property
    def is_reference(self) -> bool:
        if self.is_spelled_as_code:
            return True
        return self.is_marked and not self.qualifier and not _is_common(self.word)


def _is_common(word: str) -> bool:
    if word in _COMMON_NAMES or len(word) < 3 or word.endswith("__"):
        return True
    return any(word in language.vocabulary.builtins for language in all_languages().values())


def mentions(line: Line, wanted: AbstractSet[str]) -> Iterator[Mention]:
    """The parts of each dotted name that holds a wanted word."""
    text = line.text
    spans = list(_CODE_SPAN.finditer(text))
    for match in _DOTTED_NAME.finditer(text):
        words = re.split(r"\.|::|#", match[0])
        if wanted.isdisjoint(words):
            continue  # a line of generated text may hold thousands of others
        before, after = text[: match.start()], text[match.end() :]
        code = next((span[0] for span in spans if span.start() <= match.start() < span.end()), "")
        # In `git status` or `mode="parse"`, the quotes do not make each word a name.
        fills_span = code and re.fullmatch(r"(\W|link|see|code)*", code.replace(match[0], "", 1))
        is_plural = not (code or line.is_example) and after.startswith(("(s)", "(es)"))
        is_called = after.startswith("(") and not is_plural
        is_imported = line.is_example and re.search(r"\bimport\b[\w\s,{]*$", before)
        first_qualifier = "?" if before.endswith((").", "].")) else ""  # of an unknown object
        for qualifier, word in zip([first_qualifier, *words], words, strict=False):
            yield Mention(word, qualifier, bool(fills_span or is_called or is_imported))


def dotted_names(line: Line) -> list[str]:
    return [name for name in _DOTTED_NAME.findall(line.text) if "." in name]


def paths(line: Line) -> list[str]:
    """What looks like a path, without any leading `./` or `../`."""
    found = (re.sub(r"^(\.*/)+", "", path) for path in _PATH.findall(line.text))
    return [path for path in found if "." in path or "/" in path]


def describes_parameter(line: Line, word: str, *, formally: bool) -> bool:
    """Whether a function's documentation names a parameter: `formally`, in a list of them."""
    name = re.escape(word)
    styles = [
        rf":(param|type|arg|keyword)\s+([^:]+\s)?{name}:",  # Sphinx
        rf"@param\s+(\{{.*\}}\s*)?\[?{name}\b",  # JSDoc and Javadoc
        rf"^[\s*/#-]*{name}\s*(\(.*?\)\s*)?(:|--\s)",  # Google, NumPy and PEP 257
    ]
    if not formally:
        styles.append(rf"\b{name}\b" if _CODE_SPELLING.match(word) else rf"`{name}`|\*{name}\*")
    return any(re.search(style, line.text) for style in styles)


def lost_paths(files: LostFiles, head: Tree) -> dict[str, str]:
    """Spellings that fit only a lost file or folder, such as `b.py` and `a/`, and its new path."""
    if not files:
        return {}
    lost = dict.fromkeys(_endings(_folders(files)), "")
    for path, new in files.items():
        lost |= dict.fromkeys(_endings([path]), new or "")
    existing = _endings([*head.files, *_folders(head.files)])
    return {ending: new for ending, new in lost.items() if ending and ending not in existing}


def lost_modules(files: LostFiles, head: Tree) -> dict[str, str]:
    """Dotted names that fit only a lost file, and its new name to as many parts."""
    lost = {}
    for path, new in files.items():
        if _conventions(path).dotted_modules:
            new_parts = _module_path(new).split("/") if new else []
            for ending in _endings([_module_path(path)]):
                if "/" in ending:  # one part alone is an ordinary word
                    lost[ending] = ".".join(new_parts[-ending.count("/") - 1 :])
    existing = _endings(map(_module_path, head.files)) if lost else set()
    return {ending.replace("/", "."): new for ending, new in lost.items() if ending not in existing}


def same_module(path: str, head: Tree) -> str | None:
    """The head's file that is imported as this one was, if a module became a package or back."""
    module, suffix = _module_path(path), posixpath.splitext(path)[1]
    candidates = [module + suffix]
    if package_stem := _conventions(path).package_stem:
        candidates.append(f"{module}/{package_stem}{suffix}")
    return next((candidate for candidate in candidates if candidate in head.files), None)


def module_stem(path: str) -> str:
    """The last part of the name by which a file is imported."""
    return posixpath.basename(_module_path(path))


def _module_path(path: str) -> str:
    module, conventions = posixpath.splitext(path)[0], _conventions(path)
    if conventions.dotted_modules and conventions.package_stem:
        return module.removesuffix(f"/{conventions.package_stem}")
    return module


def _conventions(path: str) -> FileConventions:
    language = language_of(path)
    return language.files if language else FileConventions()


def _folders(files: Iterable[str]) -> set[str]:
    return {f"{folder}/" for path in files for folder in folders_above(path)} - {"/"}


def _endings(files: Iterable[str]) -> set[str]:
    """For `a/b/c`, these are `a/b/c`, `b/c` and `c`."""
    split = (path.split("/") for path in files)
    return {"/".join(parts[start:]) for parts in split for start in range(len(parts))}
