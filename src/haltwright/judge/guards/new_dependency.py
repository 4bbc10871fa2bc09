"""Packages that a change comes to need: named in a manifest, or only imported."""

import re
import sys
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_config
from haltwright.judge.rules import Breach, guard
from haltwright.model.verdict import Action
from haltwright.source.imports import import_graph
from haltwright.source.languages.conventions import canonical_name
from haltwright.source.languages.import_reader import Edge
from haltwright.source.manifests import dependencies, is_manifest
from haltwright.system.globs import matches_by_name

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_PACKAGE = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*(?=/|$)")  # not `./a`, `@/a`, `#a` or `node:a`
_IN_PYTHON = {*sys.stdlib_module_names, "__main__", "annotationlib", "compression"}
_IN_NODE = re.compile(
    r"assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|dns|domain"
    r"|diagnostics_channel|events|fs|http[2s]?|inspector|module|net|os|path|perf_hooks|process"
    r"|punycode|querystring|readline|repl|stream|string_decoder|timers|tls|tty|url|util|v8|vm"
    r"|worker_threads|zlib"
)


@guard("new-dependency", "reject", "Do without it, or have it named in `scope.dependencies`.")
def new_dependency(change: Change) -> Iterator[Breach]:
    yield from _in_manifests(change)
    yield from _in_imports(change)
    for path, file in change.files.items():
        if file.new and file.new.mode == "160000" and not file.old:
            expected = matches_by_name(path, change.config.scope.allow)
            yield Breach("A submodule is added.", path, expected=expected)


def _permitted(change: Change) -> set[str]:
    return set(
        map(canonical_name, (*change.config.scope.dependencies, *change.permit.dependencies))
    )


def _in_manifests(change: Change) -> Iterator[Breach]:
    manifests = [path for path in change.files if is_manifest(path) and path in change.head.files]
    config, base, head = change.config, change.base, change.head
    old = filter(is_manifest, base.files) if manifests else ()
    known = {it for path in old for it in dependencies(base, path)}
    for path in manifests:
        opened = expects_config(config, path) or matches_by_name(path, config.scope.allow)
        opened &= change.permit.files is None  # a step that declares its files declares these too
        for new in sorted(dependencies(head, path) - known):
            text = head.text(path).lower().replace("_", "-")
            line = text.count("\n", 0, max(0, text.find(new.name.rpartition(":")[2]))) + 1
            what = f"`{new.name}` is a new dependency{', from a new source' if new.url else ''}."
            expected = opened or new.name in _permitted(change)
            yield Breach(what, path, line, new.name, expected=expected)


def _in_imports(change: Change) -> Iterator[Breach]:
    """In Python and JavaScript, where nothing fails until the import runs."""
    paths = [path for path in change.after.sources if change.role(path).is_production]
    if not change.has_new_imports:
        return
    imports = import_graph(change.head).imports
    outside = [edge for path in paths for edge in imports.get(path, ()) if _package(edge)]
    if not outside:
        return
    known = {_package(it) for edges in import_graph(change.base).imports.values() for it in edges}
    for edge in outside:
        if (name := _package(edge)) not in known and _is_undeclared(change, edge, name):
            what = f"`{name}` is imported for the first time, and no manifest names it."
            is_optional = "ImportError" in change.new[edge.path].text
            action: Action | None = "review" if is_optional else None
            expected = any(_provides(each, name) for each in _permitted(change))
            yield Breach(what, edge.path, edge.line, name, action, expected)


def _package(edge: Edge) -> str:
    """The package that an import takes from outside both the project and its platform."""
    if edge.target or edge.kind in ("types", "mention"):
        return ""
    if edge.path.endswith(".py"):
        name = edge.name.partition(".")[0]
        return "" if name in _IN_PYTHON else name
    found = _PACKAGE.match(edge.name) if _SCRIPT.search(edge.path) else None
    return found[0] if found and not _IN_NODE.fullmatch(found[0]) else ""


def _is_undeclared(change: Change, edge: Edge, name: str) -> bool:
    """A project with no manifest declares nothing, so there is no telling."""
    head, is_python = change.head, edge.path.endswith(".py")
    own = re.compile(rf"(^|/){re.escape(name)}(/|\.\w+$)")  # it may be found by a search path
    if any(map(own.search, head.files)):
        return False
    kinds = (".toml", ".txt", ".in", ".cfg", ".py", "Pipfile") if is_python else "package.json"
    manifests = [path for path in head.files if is_manifest(path) and path.endswith(kinds)]
    if is_python:
        declared = (it.name for path in manifests for it in dependencies(head, path))
        return bool(manifests) and not any(_provides(each, name) for each in declared)
    return bool(manifests) and not any(f'"{name}"' in head.text(path) for path in manifests)


def _provides(distribution: str, module: str) -> bool:
    """As `PyYAML` does `yaml`, and `python-dateutil` does `dateutil`."""
    return canonical_name(module) in distribution
