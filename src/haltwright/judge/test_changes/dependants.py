"""The unchanged test files that a changed helper, fixture or base class bears on."""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.source.imports import import_graph
from haltwright.source.paths import is_test_path
from haltwright.source.testcode.scopes import Library, statements
from haltwright.source.testcode.terms import Term

_MOST = 150


def dependants(change: Change, paths: list[str], base: Library, head: Library) -> list[str]:
    found: list[str] = []
    tree = change.base
    for path in filter(change.is_test, paths):
        if not (pattern := _changed_names(path, base, head)):
            continue
        users = import_graph(tree).importers([path])
        folder, _, name = path.rpartition("/")
        if name == "conftest.py" or name.endswith("_test.go"):
            users |= {p for p in tree.files if p.startswith(folder) and p[-3:] == name[-3:]}
        others = sorted(p for p in users if is_test_path(p) and p not in change.files)
        found += [p for p, text in tree.read_all(others) if re.search(pattern.encode(), text)]
    return found[:_MOST]


def _changed_names(path: str, base: Library, head: Library) -> str:
    """A pattern for the files that use what changed in this one."""
    try:
        old, new = (set(statements(side.file(path).body)) for side in (base, head))
    except RecursionError:
        return ""
    return "|".join(sorted({name for term in old ^ new for name in _known_by(term, new | old)}))


def _known_by(statement: Term, others: set[Term]) -> Iterator[str]:
    """Its name, and those of the definitions beside it that use it; `.` if it acts unasked."""
    name = _name_of(statement)
    if not name or name in ("TestMain", "pytestmark") or "autouse" in statement.texts("pair"):
        yield "."
    elif not re.match(r"test_", name):
        users = (each for each in others if name in each.texts("name"))
        yield from (rf"\b{re.escape(each)}\b" for each in {name, *map(_name_of, users)} if each)


def _name_of(statement: Term) -> str:
    if statement.kind == "assign" and statement.parts[0].kind == "name":
        return statement.parts[0].text
    return statement.text if statement.kind in ("function", "class") else ""
