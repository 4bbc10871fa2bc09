"""The public surface of the packages under `drift.api`, to which a change may only add."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.source.compatibility import Comparison
from haltwright.source.definitions import Definition
from haltwright.source.imports import import_graph
from haltwright.source.namespaces import Modules
from haltwright.source.paths import is_test_file
from haltwright.system.globs import matches

_SUFFIXES = (".py", ".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".jsx")
_PRIVATE = re.compile(r"(^|/)(_(?!_init__\.)|internal/)")


@guard("api-changed", "reject", "Keep the old name and signature working; additions are fine.")
def api_changed(change: Change) -> Iterator[Breach]:
    return api_breaches(change, change.config.drift.api)


def api_breaches(change: Change, packages: Sequence[str]) -> Iterator[Breach]:
    """`packages` are dotted names, folders or globs. Each breach is reported once."""
    if not packages or not change.before.sources:
        return
    base, head = Modules(change.base), Modules(change.head)
    seen = set()
    for path in _affected(change, base):
        inner = _inside(path, packages)
        if inner is None or _PRIVATE.search(inner) or change.is_test(path):
            continue
        for breach in _compare(change, base, head, path):
            if (breach.path, breach.what) not in seen:
                seen.add((breach.path, breach.what))
                yield breach


def _inside(path: str, packages: Sequence[str]) -> str | None:
    """The part of a module's path that lies below the package that holds it."""
    if not path.endswith(_SUFFIXES):
        return None
    for package in packages:
        folder = re.escape(package.strip("/").replace(".", "/"))
        if found := re.search(rf"(?:^|/){folder}(?:/(.*)|\.\w+)$", path):
            return found[1] or ""
        if matches(path, [package]):
            return posixpath.basename(path)
    return None


def _affected(change: Change, base: Modules) -> list[str]:
    """The changed modules, and those that pass on what they define."""
    graph = import_graph(change.base)
    found = fresh = set(change.before.sources)
    while fresh:
        fresh = {path for path in graph.importers(fresh) - found if _passes_on(base, path)}
        found = found | fresh
    return sorted(found, key=lambda path: (path not in change.files, path))


def _passes_on(modules: Modules, path: str) -> bool:
    if is_test_file(modules.tree, path):
        return False
    space = modules.namespace(path)
    return bool(space.stars or space.links.keys() & space.offered.keys())


def _compare(change: Change, base: Modules, head: Modules, path: str) -> Iterator[Breach]:
    now = _successor(change, path)
    comparison = Comparison(base, head)
    for name, line in _public(change, base, head, path, now).items():
        old, new = base.lookup(path, name) or [], _offered(base, head, path, now, name)
        expected = expects_symbol(change.config, path, name) or any(
            expects_symbol(change.config, it.path, it.name) for it in old
        )
        if new is None:
            yield Breach(f"The public `{name}` is gone.", path, line, name, expected=expected)
        for symbol, what in comparison.differences(old, new or []):
            members = (symbol.path, symbol.name), (path, symbol.name)
            declared = expected or any(expects_symbol(change.config, *it) for it in members)
            yield Breach(what, symbol.path, symbol.line, expected=declared)


def _successor(change: Change, path: str) -> str:
    """A module may become a package, or change its language, and keep its name."""
    stem = re.sub(r"(/__init__|/index)?\.\w+$", "", path)
    names = (stem + inner + suffix for inner in ("", "/__init__", "/index") for suffix in _SUFFIXES)
    return next(filter(change.head.files.get, (path, *names)), path)


def _public(change: Change, base: Modules, head: Modules, path: str, now: str) -> dict[str, int]:
    """What it offers, and the imports that others rely on or that it has only to pass on."""
    space, found = base.namespace(path), base.offered(path)
    if not path.endswith(".py"):
        return found
    for name, link in space.links.items():
        if name in found or name.startswith("_") or head.namespace(now).binds(name):
            continue
        home = base.target(path, link)
        is_own = bool(home and link.original) and not space.is_listed and name in space.unused
        importers = (it for it in import_graph(change.base).edges if it.target == path)
        if is_own or any(
            it.name.endswith(f".{name}") and _is_from(it.name, path) for it in importers
        ):
            found[name] = link.line
    return found


def _is_from(reference: str, path: str) -> bool:
    """Whether an import takes a name from the module, and is not of the module itself."""
    return (
        not path.removesuffix("/__init__.py")
        .removesuffix(".py")
        .endswith("/" + reference.rpartition(".")[2])
    )


def _offered(
    base: Modules, head: Modules, path: str, now: str, name: str
) -> list[Definition] | None:
    was, space = base.namespace(path), head.namespace(now)
    is_unlisted = space.is_listed and name in was.listed - space.listed
    if is_unlisted or not (now.endswith(".py") or name in head.offered(now)):
        return None
    found = head.lookup(now, name)
    is_lazy = head.serves_lazily(now, name)
    # A name that we could not trace before, such as a submodule in `__all__`, is not lost now.
    return [] if found is None and (is_lazy or base.lookup(path, name) is None) else found
