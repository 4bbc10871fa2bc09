"""Uses of names that Python's standard library has removed, and their drop-in replacements."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from haltwright.source.syntax import Replacement, Source, field_text, line_of, nodes

LANGUAGE_WITH_REMOVALS = "python"
_ABSTRACT_CLASSES = (
    *("AsyncGenerator", "AsyncIterable", "AsyncIterator", "Awaitable", "ByteString", "Callable"),
    *("Collection", "Container", "Coroutine", "Generator", "Hashable", "ItemsView", "Iterable"),
    *("Iterator", "KeysView", "Mapping", "MappingView", "MutableMapping", "MutableSequence"),
    *("MutableSet", "Reversible", "Sequence", "Set", "Sized", "ValuesView"),
)
SUCCESSORS = {
    **{f"collections.{name}": f"collections.abc.{name}" for name in _ABSTRACT_CLASSES},
    "base64.decodestring": "base64.decodebytes",
    "base64.encodestring": "base64.encodebytes",
    "cgi.parse_qs": "urllib.parse.parse_qs",
    "cgi.parse_qsl": "urllib.parse.parse_qsl",
    "configparser.SafeConfigParser": "configparser.ConfigParser",
    "fractions.gcd": "math.gcd",
    "time.clock": "time.perf_counter",
}
_IMPORT_FAILURES = re.compile(r"except\s*:|ImportError|ModuleNotFoundError|AttributeError")
_VERSION_TEST = re.compile(r"version|hasattr|py_?[23]", re.IGNORECASE)


@dataclass(frozen=True)
class Removal:
    name: str
    line: int
    repair: tuple[Replacement, ...]


def removals(source: Source) -> list[Removal]:
    if not any(name.partition(".")[2] in source.text for name in SUCCESSORS):
        return []
    return [*_imported_names(source), *_attributes(source)]


def _imported_names(source: Source) -> Iterator[Removal]:
    """`from collections import Mapping, OrderedDict` becomes two imports."""
    for statement in source.nodes("import_from_statement"):
        module = field_text(statement, "module_name")
        names = _names(statement)
        gone = [f"{module}.{name}" for name, _ in names if f"{module}.{name}" in SUCCESSORS]
        if not gone or _is_fallback(statement):
            continue
        homes = defaultdict(list)
        for name, bound in names:
            home, _, new = SUCCESSORS.get(f"{module}.{name}", f"{module}.{name}").rpartition(".")
            homes[home].append(new if new == bound else f"{new} as {bound}")
        imports = [f"from {home} import {', '.join(homes[home])}" for home in sorted(homes)]
        repair = Replacement.of(statement, _separator(source, statement).join(imports))
        yield from (Removal(name, line_of(statement), (repair,)) for name in gone)


def _attributes(source: Source) -> Iterator[Removal]:
    """`collections.Mapping` becomes `collections.abc.Mapping`, with the import that it needs."""
    imports = [
        (statement, module, bound)
        for statement in source.nodes("import_statement")
        for module, bound in _names(statement)
    ]
    for node in source.nodes("attribute"):
        for statement, module, bound in imports:
            name = f"{module}.{field_text(node, 'attribute')}"
            if name not in SUCCESSORS or field_text(node, "object") != bound:
                continue
            if _sees(node, statement) and not _is_fallback(node):
                home = SUCCESSORS[name].rpartition(".")[0]
                repair = [Replacement.of(node, SUCCESSORS[name])]
                if not any(m == b == home and _sees(node, s) for s, m, b in imports):
                    added = f"{statement.text()}{_separator(source, statement)}import {home}"
                    repair.append(Replacement.of(statement, added))
                yield Removal(name, line_of(node), tuple(repair))
                break


def _names(statement: SgNode) -> list[tuple[str, str]]:
    """Each imported name, and the name that it is bound to."""
    return [
        (field_text(node, "name") or node.text(), field_text(node, "alias") or node.text())
        for node in statement.field_children("name")
    ]


def _separator(source: Source, statement: SgNode) -> str:
    """What goes between this statement and one that is put after it."""
    start = statement.range().start
    line = source.lines[start.line]
    before = line[: start.column].removeprefix("\ufeff")
    return "; " if before.strip() else ("\r\n" if line.endswith("\r") else "\n") + before


def _sees(node: SgNode, statement: SgNode) -> bool:
    """Whether an import is at module level, or in a function that also holds the node."""
    scopes = [p for p in statement.ancestors() if p.kind() == "function_definition"]
    return not scopes or scopes[0].range() in [p.range() for p in node.ancestors()]


def _is_fallback(node: SgNode) -> bool:
    """Whether the code already chooses between the old name and the new one."""
    for parent in node.ancestors():
        if parent.kind() == "function_definition":
            break
        if parent.kind() == "if_statement":
            guarded = bool(_VERSION_TEST.search(field_text(parent, "condition")))
        else:
            handlers = nodes(parent, ["except_clause"]) if parent.kind() == "try_statement" else []
            guarded = any(_IMPORT_FAILURES.search(h.text().split("\n")[0]) for h in handlers)
        if guarded and re.search(r"\bimport\b|\babc\b|perf_counter", parent.text()):
            return True
    return False
