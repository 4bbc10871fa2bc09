"""A name is gone from a module or a class, and is still used.

It reads Python, JavaScript and TypeScript. In compiled languages the build finds such uses.

Why: the use fails only when it runs, and no test may run it.

Example: `parse` is renamed in `reader.py`, and `cli.py` still has `from reader import parse`.

Passes: a change that updates every use.

To allow: set `[rules.dangling-name]` by path.
"""

import posixpath
import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition, definition_at
from haltwright.source.imports import import_graph
from haltwright.source.namespaces import Modules, exposes_all_names, module_path, namespace
from haltwright.source.syntax import Source, line_of


@guard("dangling-name", "review", "Update every use, also those that no test runs.")
def dangling_name(change: Change) -> Iterator[Breach]:
    base, head = Modules(change.base), Modules(change.head)
    yield from _lost_methods(change)
    lost = list(_lost_names(change, head))
    users = change.sources_with(change.head, (name for _, name in lost))
    for path, name in lost:
        for user, code in users.items():
            if name not in code.text:
                continue
            line = None
            if user == path and not head.namespace(path).stars:
                line = _local_use(path, code, name)
            elif user != path and _may_import(change, user, code, path, name):
                line = _importing_use(base, head, user, path, name)
            if line:
                what = f"`{name}` is gone from {path}, but is still used here."
                yield Breach(what, user, line, name)


def _lost_names(change: Change, head: Modules) -> Iterator[tuple[str, str]]:
    """Each module with a name that it no longer binds."""
    for path, code in change.before.sources.items():
        if not code.language.namespaces.is_traced:
            continue
        old = namespace(path, code)
        for name in (*old.defined, *old.links):
            is_bound = head.namespace(path).binds(name) or head.lookup(path, name) is not None
            if not (is_bound or head.serves_lazily(path, name)):
                yield path, name


def _lost_methods(change: Change) -> Iterator[Breach]:
    """Methods that their own class still calls. A class with a base may inherit them."""
    names = {new.short_name for new in change.after.definitions}
    for old in change.before.definitions:
        owner = change.moves.pairs.get(old.owner) if old.owner and old.is_function else None
        if not owner or owner.kind != "type" or old.short_name in names or owner.bases:
            continue
        text = owner.node.text()
        member = rf"\b({owner.vocabulary.receiver})\.{re.escape(old.short_name)}"
        use = re.search(rf"{member}\(", text)
        if use and not re.search(rf"{member} *=", text):
            line = owner.line + text.count("\n", 0, use.start())
            yield Breach(f"`{old.name}` is gone, but is still called here.", owner.path, line)


def _may_import(change: Change, user: str, code: Source, path: str, name: str) -> bool:
    """A quick test that needs no parsing, since a name such as `os` is in many files."""
    imports = import_graph(change.base).imports.get(user, ())
    references = [edge.name for edge in imports if edge.target == path]
    if not references or not exposes_all_names(path):
        return bool(references)
    is_named = any(reference.endswith(f".{name}") for reference in references)
    return is_named or f"{_module_name(path)}.{name}" in code.text


def _module_name(path: str) -> str:
    return posixpath.basename(module_path(path))


def _importing_use(base: Modules, head: Modules, user: str, path: str, name: str) -> int | None:
    """The line of the import through which a file still uses another module's name."""
    module, old_links = _module_name(path), base.namespace(user).links
    qualified = rf"(?m)^[^#\n\"']*\b{re.escape(module)}\.{re.escape(name)}\b"
    for bound, link in head.namespace(user).links.items():
        is_unchanged = bound in old_links and old_links[bound].reference == link.reference
        uses = link.original == name or (
            bound == module and re.search(qualified, head.tree.text(user))
        )
        if is_unchanged and uses and base.target(user, link) == path:
            target = head.target(user, link)  # a module may have become a package
            is_submodule = (
                exposes_all_names(target) and target != path and _module_name(target) == name
            )
            return link.line if head.lookup(target, name) is None and not is_submodule else None
    return None


def _local_use(path: str, code: Source, name: str) -> int | None:
    """The line on which a module still calls one of its former names, or reads a member of it."""
    is_imported = re.search(rf"\b(import|as)\b.*\b{re.escape(name)}\b", code.text)
    if is_imported or name in code.language.vocabulary.builtins:
        return None
    for node in code.root.find_all(kind="identifier", regex=f"^{re.escape(name)}$"):
        parent = node.parent()
        is_read = parent and node in (parent.field("function"), parent.field("object"))
        if is_read and not _is_local(name, definition_at(path, code, line_of(node))):
            return line_of(node)
    return None


def _is_local(name: str, scope: Definition | None) -> bool:
    if scope is None:
        return False
    is_member = any(member.short_name == name for member in scope.members)
    return is_member or name in scope.locals or _is_local(name, scope.owner)
