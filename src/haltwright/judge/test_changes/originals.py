"""The head's code with the base's tests, which follow verified renames and nothing else."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.test_changes.changed_files import is_test_side, renamer
from haltwright.judge.test_changes.changes import fates_of
from haltwright.source.definitions import definitions
from haltwright.source.imports import import_graph
from haltwright.source.moves import module_name
from haltwright.source.syntax import Replacement, Source, field_text
from haltwright.source.testcode.scopes import joined


def with_old_tests(change: Change) -> str:
    """A commit. Test files that the change added are left out, since they could lend a hand."""
    sided = {path: file.old for path, file in change.files.items() if is_test_side(change, path)}
    commit = change.repository.edit(change.head.commit, sided, "The old tests")
    contents = {path: _followed(change, path) for path in sided if path in change.old}
    contents |= dict(_inline_tests(change))
    return change.repository.write(commit, contents, "The old tests, following renames")


def _followed(change: Change, path: str) -> bytes:
    old = change.old[path]
    now = change.new.get(change.moves.files.get(path, path))
    is_python = old.language.name == "python"
    edits = _python_paths(change, path, old) if is_python else _script_paths(change, path, old)
    return _renamed(change, old.rewrite(edits), now)


def _renamed(change: Change, content: bytes, now: Source | None) -> bytes:
    """A name that the new version still uses means something else there, and stays."""
    used = set(re.findall(r"[\w$]+", now.text)) if now else set()
    names = {old: new for old, new in fates_of(change).renames.items() if old not in used}
    return renamer(names)(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _python_paths(change: Change, path: str, old: Source) -> Iterator[Replacement]:
    targets = {edge.name: edge.target for edge in import_graph(change.base).imports.get(path, ())}
    for statement in old.nodes("import_from_statement"):
        module = field_text(statement, "module_name")
        wanted = statement.field_children("name")
        names = [field_text(each, "name") or each.text() for each in wanted]
        homes = [_home(change, targets.get(joined(path, module, n), ""), n) for n in names]
        if any(homes):
            lines = (
                f"from {module_name(change.head, home) if home else module} import {each.text()}"
                for home, each in zip(homes, wanted, strict=True)
            )
            yield Replacement.of(statement, "; ".join(lines))
    yield from _patch_targets(change, path, old, targets)


def _patch_targets(
    change: Change, path: str, old: Source, targets: dict[str, str]
) -> Iterator[Replacement]:
    """A patch follows its caller to another module's binding of the same name, test by test."""
    moved = {before: after for before, after in change.moves.pairs.items() if before.path == path}
    for node in old.nodes("string_content"):
        if not targets.get(spelt := node.text()) or "." not in spelt:
            continue
        name = fates_of(change).rename(spelt.rpartition(".")[2])
        holders = (new for it, new in reversed(moved.items()) if _holds(it.node, node))
        holder = next(holders, None)
        now = _with_decorators(holder.node).text() if holder else ""
        others = re.findall(rf"""["']([\w.]+\.{re.escape(name)})["']""", now)
        if others and spelt not in others:
            yield Replacement.of(node, others[0])


def _with_decorators(node: SgNode) -> SgNode:
    parent = node.parent()
    return parent if parent and parent.kind() == "decorated_definition" else node


def _holds(definition: SgNode, node: SgNode) -> bool:
    span = _with_decorators(definition).range()
    return span.start.index <= node.range().start.index < span.end.index


def _script_paths(change: Change, path: str, old: Source) -> Iterator[Replacement]:
    if old.language.name not in ("javascript", "typescript", "tsx"):
        return
    targets = {edge.name: edge.target for edge in import_graph(change.base).imports.get(path, ())}
    for node in old.nodes("string"):
        spelt, statement = node.text()[1:-1], node.parent()
        if not (target := targets.get(spelt)) or not statement or is_test_side(change, target):
            continue
        wanted = statement.find_all(kind="import_specifier")
        homes = [_home(change, target, field_text(each, "name")) for each in wanted]
        if any(homes):
            lines = (
                f"import {{ {each.text()} }} from {_specifier(path, home or target, spelt)};"
                for home, each in zip(homes, wanted, strict=True)
            )
            yield Replacement.of(statement, " ".join(lines))
        elif home := change.moves.files.get(target):
            yield Replacement.of(node, _specifier(path, home, spelt))


def _home(change: Change, path: str, name: str) -> str | None:
    """The other product file that a definition has moved to."""
    home, _ = change.moves.places.get((path, name), (path, name))
    return (
        home
        if home != path and not is_test_side(change, home) and not is_test_side(change, path)
        else None
    )


def _specifier(importer: str, path: str, like: str) -> str:
    stem = posixpath.relpath(f"/{posixpath.splitext(path)[0]}", f"/{posixpath.dirname(importer)}")
    return f'"./{stem}{"".join(re.findall(r"[.][cm]?[jt]sx?$", like))}"'


def _inline_tests(change: Change) -> Iterator[tuple[str, bytes]]:
    """Rust's `mod tests`, put back into the file that it shares with the code."""
    for path, new in change.new.items():
        if path.endswith(".rs") and path in change.old and not is_test_side(change, path):
            was = _test_modules(path, change.old[path])
            edits = [
                Replacement.of(node, _renamed(change, was[name].text().encode(), new).decode())
                for name, node in _test_modules(path, new).items()
                if name in was
            ]
            yield path, new.rewrite(edits)


def _test_modules(path: str, source: Source) -> dict[str, SgNode]:
    found = (it for it in definitions(path, source) if it.is_test and not it.owner)
    return {it.name: it.node for it in found}
