"""A change needs a package that the project did not have.

A manifest names a new package, or a new source for one. A submodule is added. Or Python or
JavaScript product code imports a package that no manifest names and no file imported; that goes to
review if the file handles an `ImportError`.

Why: a dependency is a lasting cost and a risk, and a person should choose it.

Example: `package.json` gains `"left-pad": "^1.3.0"`.

Passes: a new version, a move between manifests, and a workspace's own packages.

To allow: name the package, or its npm scope as in `@types/*`, in `scope.dependencies`; or name the
manifest in `expect.config`.
"""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_config
from haltwright.judge.rules import Breach, guard
from haltwright.model.verdict import Action
from haltwright.source.imports import import_graph
from haltwright.source.languages import Language, language_of
from haltwright.source.languages.conventions import canonical_name, provides
from haltwright.source.languages.import_reader import Edge
from haltwright.source.manifests import dependencies, is_manifest
from haltwright.system.globs import matches_by_name
from haltwright.system.tree import Tree


@guard("new-dependency", "reject", "Do without it, or have it named in `scope.dependencies`.")
def new_dependency(change: Change) -> Iterator[Breach]:
    yield from _in_manifests(change)
    yield from _in_imports(change)
    for path, file in change.files.items():
        if file.new and file.new.mode == "160000" and not file.old:
            expected = matches_by_name(path, change.config.scope.allow)
            yield Breach("A submodule is added.", path, expected=expected)


def _permitted(change: Change) -> set[str]:
    names = (*change.config.scope.dependencies, *change.permit.dependencies)
    return set(map(canonical_name, names))


def _is_permitted(change: Change, name: str) -> bool:
    """Only the config may name a whole npm scope, as in `@types/*`."""
    owner = name.partition("/")[0]
    in_named_scope = owner.startswith("@") and f"{owner}/*" in change.config.scope.dependencies
    return in_named_scope or name in _permitted(change)


def _in_manifests(change: Change) -> Iterator[Breach]:
    manifests = [path for path in change.files if is_manifest(path) and path in change.head.files]
    config, base, head = change.config, change.base, change.head
    old = filter(is_manifest, base.files) if manifests else ()
    known = {dependency for path in old for dependency in dependencies(base, path)}
    for path in manifests:
        is_allowed = expects_config(config, path) or matches_by_name(path, config.scope.allow)
        is_allowed &= (
            change.permit.files is None
        )  # a step that declares its files declares these too
        for new in sorted(dependencies(head, path) - known):
            text = head.text(path).lower().replace("_", "-")
            line = text.count("\n", 0, max(0, text.find(new.name.rpartition(":")[2]))) + 1
            what = f"`{new.name}` is a new dependency{', from a new source' if new.url else ''}."
            expected = is_allowed or _is_permitted(change, new.name)
            yield Breach(what, path, line, new.name, expected=expected)


def _in_imports(change: Change) -> Iterator[Breach]:
    """For languages in which nothing fails until the import runs."""
    if not change.has_new_imports:
        return
    imports = import_graph(change.head).imports
    paths = [path for path in change.after.sources if change.role(path).is_production]
    outside = [edge for path in paths for edge in imports.get(path, ()) if _package(edge)]
    old_imports = import_graph(change.base).imports.values() if outside else ()
    known = {_package(edge) for edges in old_imports for edge in edges}
    for edge in outside:
        name, source = _package(edge), change.new[edge.path]
        if name and name not in known and _is_undeclared(change.head, source.language, name):
            what = f"`{name}` is imported for the first time, and no manifest names it."
            is_optional = source.language.imports.handles_missing_import(source.text)
            action: Action | None = "review" if is_optional else None
            expected = any(provides(permitted, name) for permitted in _permitted(change))
            yield Breach(what, edge.path, edge.line, name, action, expected)


def _package(edge: Edge) -> str | None:
    """The package that an import takes from outside both the project and its platform."""
    language = language_of(edge.path)
    if not language or edge.target or edge.kind in ("types", "mention"):
        return None
    return language.imports.third_party_package(edge)


def _is_undeclared(tree: Tree, language: Language, name: str) -> bool:
    """A project with no manifest declares nothing, so there is no telling."""
    own_file = re.compile(rf"(^|/){re.escape(name)}(/|\.\w+$)")  # it may be found by a search path
    if any(map(own_file.search, tree.files)):
        return False
    manifests = list(filter(language.manifests.reader_for, filter(is_manifest, tree.files)))
    declared = (language.imports.is_declared(name, path, tree.text(path)) for path in manifests)
    return bool(manifests) and not any(declared)
