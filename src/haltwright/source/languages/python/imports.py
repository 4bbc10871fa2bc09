"""Reads Python's imports, and the modules that strings and config files name."""

import functools
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from haltwright.source.languages.conventions import provides
from haltwright.source.languages.import_reader import (
    Edge,
    ImportReader,
    Kind,
    Reference,
    folders_above,
)
from haltwright.source.languages.python.manifests import MANIFESTS
from haltwright.source.paths import is_test_path
from haltwright.system.text import to_text
from haltwright.system.tree import Tree

_CODE = (".py", ".pyi")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")
_DOTTED = r"[^\W\d]\w*+(?:[.:][^\W\d]\w*+)++"
_DOTTED_STRING = rf"""["'](?:[\w.-]++[ ]*+=[ ]*+)?{_DOTTED}["']"""
_IMPORT = r"[ \t]*+(?:import[ \t]|from(?=[ \t.])[\w. \t]+?(?:\\\n\s*)?\bimport\b)"
# One match passes over code, comments and strings, up to the next import or dotted string. That
# is several times faster than parsing, and reads a file of any Python version, broken or not.
_NEXT_IMPORT = re.compile(
    rf"""
    (?: [^"'\#\n;:]++
      | [\n;:](?!{_IMPORT})
      | \#[^\n]*+
      | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]++|\\.|'(?!''))*+'''
      | (?!{_DOTTED_STRING})(?:"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)
    )*+
    (?: (?P<string>{_DOTTED_STRING})
      | [\n;:][ \t]*+(?P<statement>(?:from(?P<module>[\w.\s\\]+?)\b)?import\b
          (?P<names>[ \t]*+\((?:[^)\#]++|\#[^\n]*+)*+|(?:[^\n;\#\\]++|\\.)*+))
      | .?
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_ALIAS_OR_COMMENT = re.compile(r"#.*|\sas\s+\w+")
_LOADER = re.compile(r"""(import_module|__import__|call_command)\(\s*["']([\w.]+)["']""")
_APPS = re.compile(r"^\w*_APPS\s*\+?=\s*[\[(][^\])]*", re.MULTILINE)
_FILE_NAME = re.compile(r"\w+\.(py|txt|json|html|toml|cfg|ini|ya?ml|md|rst|csv|log|js|css|com)")
_COMMAND = "management/commands/"  # where Django finds what `call_command` names
# With the modules that are newer than the oldest Python that we run on.
_STANDARD_LIBRARY = {*sys.stdlib_module_names, "__main__", "annotationlib", "compression"}


class PythonImports(ImportReader):
    suffixes = (*_CODE, "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "Procfile")

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        super().__init__(tree, paths)
        self._modules: dict[str, str] = {}  # `a/b` to `a/b.py` or `a/b/__init__.py`
        self._commands = defaultdict(list)
        for path in sorted((path for path in paths if path.endswith(_CODE)), key=_precedence):
            stem = path.rpartition(".")[0]
            self._modules[stem.removesuffix("/__init__")] = path
            if _COMMAND in stem:
                self._commands[stem[stem.index(_COMMAND) :]].append(path)
        self._packages = {stem for stem, path in self._modules.items() if "/__init__." in path}
        self._folders = {folder for stem in self._modules for folder in folders_above(stem)}
        self._roots = self._shared_roots()
        self._roots_for = functools.cache(self._search_path)
        self._find = functools.cache(self._module)

    @staticmethod
    def scan(path: str, content: bytes) -> Iterator[Reference]:
        text = "\n" + to_text(content).replace("\r\n", "\n")
        if not path.endswith(_CODE):
            for number, line in enumerate(text.split("\n")):
                for name in re.findall(_DOTTED, line.partition("#")[0]):
                    yield Reference(name.replace(":", "."), number, "mention")
            return
        yield from _imports(text)
        yield from _loaded_by_name(text)

    def resolve(self, path: str, reference: Reference) -> list[str]:
        name, folder = reference.name, path.rpartition("/")[0]
        if name.startswith(_COMMAND):
            return self._commands.get(name, [])
        if reference.kind == "mention" and _FILE_NAME.fullmatch(name):
            return []
        if level := len(name) - len(name.lstrip(".")):
            package = [*folders_above(path)][level - 1 : level]
            stem = posixpath.join("", *package, *name[level:].split("."))
            found = self._modules.get(stem) or self._modules.get(posixpath.dirname(stem))
        else:
            found = self._find(self._roots_for(folder), name)
        return [found] if found else []

    @staticmethod
    def allows_cycle(edge: Edge) -> bool:
        """A stub is never run."""
        return edge.path.endswith(".pyi")

    @staticmethod
    def third_party_package(edge: Edge) -> str | None:
        name = edge.name.partition(".")[0]
        return name if edge.path.endswith(".py") and name not in _STANDARD_LIBRARY else None

    @staticmethod
    def is_declared(package: str, manifest_path: str, manifest_text: str) -> bool:
        read = MANIFESTS.reader_for(manifest_path)
        declared = read(manifest_text) if read else ()
        return any(provides(dependency.name, package) for dependency in declared)

    @staticmethod
    def handles_missing_import(text: str) -> bool:
        return "ImportError" in text

    def _module(self, roots: tuple[str, ...], name: str) -> str | None:
        """The longest start of a dotted name that is a module, under the first root with one."""
        parts = name.split(".")
        if parts[0] in sys.stdlib_module_names:
            roots = tuple(root for root in roots if root in ("", "src"))
        for root in roots:
            prefix = f"{root}/" if root else ""
            if prefix + parts[0] in self._modules or prefix + parts[0] in self._folders:
                for end in range(len(parts), 0, -1):
                    if found := self._modules.get(prefix + "/".join(parts[:end])):
                        return found
        return None

    def _search_path(self, folder: str) -> tuple[str, ...]:
        """A folder's `sys.path`. As for a script or a test, the nearest non-package is first."""
        above = [parent for parent in folders_above(f"{folder}/_") if parent not in self._packages]
        roots = []
        if not self._is_in_package(above[0]) or is_test_path(f"{above[0]}/"):
            roots.append(above[0])
        for parent in above:
            roots += [root for root in (parent, f"{parent}/src") if root in self._roots]
        return tuple(dict.fromkeys([*roots, *self._roots]))

    def _is_in_package(self, folder: str) -> bool:
        return not self._packages.isdisjoint(folders_above(folder))

    def _shared_roots(self) -> list[str]:
        """The folders that may be on `sys.path` for any file."""
        projects = {posixpath.dirname(path) for path in self.paths if path.endswith(_PROJECT_FILES)}
        roots = {posixpath.join(project, sub) for project in {"", *projects} for sub in ("", "src")}
        roots |= {
            posixpath.dirname(package)
            for package in self._packages
            if not self._is_in_package(package)
        }
        kept = {root.rstrip("/") for root in roots if not is_test_path(f"{root}/")}
        return sorted(kept & self._folders, key=lambda root: (len(root), root))


def _precedence(path: str) -> tuple[bool, bool]:
    """Sorts last the file that Python picks: code over a stub, and a package over a module."""
    return path.endswith(".py"), "/__init__." in path


def _imports(text: str) -> Iterator[Reference]:
    line = counted = 0
    for match in _NEXT_IMPORT.finditer(text):
        if not match.lastgroup:
            continue
        start = match.start(match.lastgroup)
        line, counted = line + text.count("\n", counted, start), start
        if string := match["string"]:
            name = string[1:-1].rpartition("=")[2].strip().replace(":", ".")
            yield Reference(name, line, "mention")
            continue
        module = "".join((match["module"] or "").replace("\\", "").split())
        prefix = module if module.endswith(".") or not module else f"{module}."
        kind = _kind(text, start)
        for name in re.findall(r"[\w.*]+", _ALIAS_OR_COMMENT.sub("", match["names"])):
            yield Reference(prefix + name, line, kind)


def _kind(text: str, start: int) -> Kind:
    """When the statement at `start` runs, going by the headers of the blocks around it."""
    end, depth = start, sys.maxsize
    while depth and end > 0:
        begin = text.rfind("\n", 0, end)
        line = text[begin + 1 : end]
        code = line.lstrip()
        indent = len(line) - len(code)
        if indent < depth and (end == start or code[:1].isalpha()):
            if code.startswith(("def ", "async def ", "if __name__ ==")):
                return "deferred"
            if re.match(r"if\s+(\w+\.)?TYPE_CHECKING\b", code):
                return "types"
            # A line of a docstring may stand at the margin, and heads no block.
            if end == start or re.match(r"(if|elif|else|try|except|finally|with|class)\b", code):
                depth = indent
        end = begin
    return "load"


def _loaded_by_name(text: str) -> Iterator[Reference]:
    """Modules named by a string with no dot, in a call that imports or in Django's app list."""
    if "import_module(" in text or "call_command(" in text or "__import__(" in text:
        for match in _LOADER.finditer(text):
            name = _COMMAND + match[2] if match[1] == "call_command" else match[2]
            yield Reference(name, text.count("\n", 0, match.start()), "mention")
    if "_APPS" in text:
        for match in _APPS.finditer(text):
            for name in re.findall(r"""["'](\w+)["']""", match[0]):
                yield Reference(name, text.count("\n", 0, match.start()), "mention")
