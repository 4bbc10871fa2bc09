"""Uses of a name that its module no longer binds."""

import builtins
import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition, definition_at, definitions
from haltwright.source.imports import import_graph
from haltwright.source.namespaces import Modules, namespace
from haltwright.source.syntax import Source, line_of, source


@guard("dangling-name", "review", "Update every use, also those that no test runs.")
def dangling_name(change: Change) -> Iterator[Breach]:
    head, base = Modules(change.head), Modules(change.base)
    lost = [
        (path, name)
        for path, code in change.before.sources.items()
        if code.language.name not in ("go", "java", "rust")  # their compilers see to it
        for name in (*namespace(path, code).defined, *namespace(path, code).links)
        if not head.namespace(path).binds(name) and head.lookup(path, name) is None
        if not head.serves_lazily(path, name)
    ]
    yield from _lost_methods(change)
    users = change.sources_with(change.head, (name for _, name in lost))
    for path, name in lost:
        for user, code in users.items():
            if not _may_use(change, user, code, path, name):
                continue
            if line := _use(base, head, user, path, name):
                what = f"`{name}` is gone from {path}, but is still used here."
                yield Breach(what, user, line, name)


def _may_use(change: Change, user: str, code: Source, path: str, name: str) -> bool:
    """Told without parsing, since a name such as `os` is in half of a project's files."""
    if name not in code.text or user == path:
        return name in code.text
    edges = [it for it in import_graph(change.base).imports.get(user, ()) if it.target == path]
    if not edges or not path.endswith(".py"):
        return bool(edges)
    return f"{_stem(path)}.{name}" in code.text or any(it.name.endswith(f".{name}") for it in edges)


def _stem(path: str) -> str:
    return posixpath.splitext(re.sub(r"/(__init__|index)\.\w+$", "", path))[0].rpartition("/")[2]


def _lost_methods(change: Change) -> Iterator[Breach]:
    """Methods that their own class still calls. One with a base class may inherit them."""
    names = {it.short_name for it in change.after.definitions}
    for old in change.before.definitions:
        owner = change.moves.pairs.get(old.owner) if old.owner and old.is_function else None
        if owner and owner.kind == "type" and old.short_name not in names:
            text, member = owner.node.text(), rf"\b(self|this|cls)\.{re.escape(old.short_name)}"
            inherits = re.search(r"\(|\bextends\b", text.partition("\n")[0])
            if (use := re.search(rf"{member}\(", text)) and not (
                inherits or re.search(rf"{member} *=", text)
            ):
                line = owner.line + text.count("\n", 0, use.start())
                yield Breach(f"`{old.name}` is gone, but is still called here.", owner.path, line)


def _use(base: Modules, head: Modules, user: str, path: str, name: str) -> int | None:
    """The line on which a file still reaches for a module's name."""
    code = source(head.tree, user)
    if code is None:
        return None
    if user == path:
        is_star_bound = bool(head.namespace(path).stars)
        return None if is_star_bound else _bare_use(path, code, name)
    stem, was = _stem(path), base.namespace(user).links
    for bound, link in head.namespace(user).links.items():
        same = bound in was and was[bound].reference == link.reference
        dotted = re.search(rf"(?m)^[^#\n\"']*\b{re.escape(stem)}\.{re.escape(name)}\b", code.text)
        wanted = link.original == name or (dotted and bound == stem)
        if same and wanted and base.target(user, link) == path:
            moved = head.target(user, link)  # a module may have become a package
            return (
                link.line
                if head.lookup(moved, name) is None and not moved.endswith(f"/{name}.py")
                else None
            )
    return None


def _bare_use(path: str, code: Source, name: str) -> int | None:
    if hasattr(builtins, name):
        return None
    for node in code.root.find_all(kind="identifier", regex=f"^{re.escape(name)}$"):
        parent, owner = node.parent(), definition_at(path, code, line_of(node))
        is_read = parent and node in (parent.field("function"), parent.field("object"))
        if is_read and not re.search(rf"\b(import|as)\b.*\b{re.escape(name)}\b", code.text):
            while owner and name not in owner.locals and not _nests(owner, name):
                owner = owner.owner
            if owner is None:
                return line_of(node)
    return None


def _nests(owner: Definition, name: str) -> bool:
    return any(
        it.owner is owner and it.short_name == name for it in definitions(owner.path, owner.source)
    )
