"""Imports that do more than bind a name, so that removing or moving them matters."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from haltwright.campaign.fixers.hazards.project import (
    IMPORTS,
    Import,
    Project,
    imports_in,
    is_standard,
    used_names,
)
from haltwright.campaign.fixers.hazards.side_effects import Effect, effects_of, loaded_with
from haltwright.campaign.fixers.sites import Site
from haltwright.source.grammar import parts
from haltwright.source.imports import import_graph
from haltwright.source.namespaces import Modules
from haltwright.source.syntax import Source, source

_ACTIVE_STANDARD_MODULES = (
    "readline", "rlcompleter", "site", "this", "antigravity", "_strptime", "encodings",
)  # fmt: skip
# A change to one of these can alter how any later import goes.
_PROCESS_STATE = ("sys", "os", "builtins", "warnings", "site", "importlib", "locale")


def removed_import(site: Site) -> Import | None:
    statement = site.enclosing(*IMPORTS)
    for imported in imports_in(statement) if statement else ():
        span = imported.node.range()
        if span.start.index <= site.start < span.end.index:
            return imported
    return None


def removed_side_effect(site: Site, project: Project) -> str | None:
    removed = removed_import(site)
    if not removed:
        return "it is not clear which import would go"
    kept = _imports_in_use(site, removed)
    target = project.target(site.path, removed)
    if not target:
        return _outside_effect(site, project, removed, kept)
    lost = loaded_with(project, target, site.path)
    for imported in kept:
        lost -= loaded_with(project, project.target(site.path, imported), site.path)
    effect = next(_effects(project, lost), None)
    return f"the import may be there for its side effect: {effect}" if effect else None


def _imports_in_use(site: Site, removed: Import) -> list[Import]:
    """The file's other unconditional imports that it uses."""
    statements = [node for node in parts(site.code.root) if node.kind() in IMPORTS]
    found = (imported for statement in statements for imported in imports_in(statement))
    used = used_names(site.code) - {removed.bound}
    return [imported for imported in found if imported.bound in used]


def _effects(project: Project, paths: set[str]) -> Iterator[Effect]:
    for path in sorted(paths):
        yield from effects_of(project, path)


def _outside_effect(
    site: Site, project: Project, removed: Import, kept: list[Import]
) -> str | None:
    if removed.module.partition(".")[0] in _ACTIVE_STANDARD_MODULES:
        return f"importing `{removed.module}` has a side effect"
    if is_standard(removed.module) or any(other.module == removed.module for other in kept):
        return None
    if not removed.is_bare and _used_as_library(project, removed):
        return None
    return f"`{removed.module}` is outside the project, and may be imported for a side effect"


def _used_as_library(project: Project, removed: Import) -> bool:
    """Whether some file imports the same thing and uses it by name."""
    for path, edges in import_graph(project.tree).imports.items():
        if any(edge.name == removed.reference for edge in edges):
            code = source(project.tree, path)
            if code and removed.bound in used_names(code):
                return True
    return False


def availability_test(site: Site, project: Project) -> str | None:
    block = site.enclosing("block")
    parent = block.parent() if block else None
    if parent and parent.kind() == "try_statement":
        return "the import stands in a `try`, so it may test whether a module is there"
    return None


def needed_future(site: Site, project: Project) -> str | None:
    return "`generator_stop` matters before Python 3.7" if "generator_stop" in site.text else None


@dataclass(frozen=True)
class _Load:
    """One import of a block, with everything that it loads."""

    imported: Import
    target: str
    files: set[str]
    packages: set[str]  # the outside ones
    unused: bool


def reordered_side_effect(site: Site, project: Project) -> str | None:
    loads = {}
    for imported in _parse_imports(site, site.text):
        target = project.target(site.path, imported)
        files = loaded_with(project, target, site.path)
        edges = [edge for path in files for edge in import_graph(project.tree).imports[path]]
        outside = [edge.name for edge in edges if not edge.target] if target else [imported.module]
        packages = {name.partition(".")[0] for name in outside}
        unused = imported.bound not in used_names(site.code)
        loads[imported.reference] = _Load(imported, target, files, packages, unused)
    for first, second in _swapped_pairs(site):
        one, other = loads[first.reference], loads[second.reference]
        if reason := _interference(project, one, other) or _interference(project, other, one):
            return f"`{first.reference}` would follow `{second.reference}`, and {reason}"
    return None


def _interference(project: Project, one: _Load, other: _Load) -> str | None:
    """Say why `other` may load differently depending on whether `one` comes first."""
    module = one.imported.module
    if module == other.imported.module and one.target == other.target:
        return None
    if not one.target:
        is_plugin = one.unused and one.imported.is_bare and not is_standard(module)
        return f"`{module}` seems to be imported for a side effect" if is_plugin else None
    in_cycle = one.target in other.files and other.target in one.files
    has_package = any(load.target.endswith("__init__.py") for load in (one, other))
    if in_cycle and one.target != other.target and not has_package:
        return "they import each other"
    theirs = {effect.subject for effect in _effects(project, other.files - one.files)}
    for effect in _effects(project, one.files - other.files):
        is_ours = effect.subject in project.tree.files
        if effect.certain and is_ours:
            matters = effect.subject in other.files
        elif effect.certain:
            is_global = effect.subject in _PROCESS_STATE or not is_standard(effect.subject)
            matters = is_global or effect.subject in other.packages
        else:
            matters = effect.subject in theirs and (one.unused or effect.code.startswith("@"))
        if matters:
            return str(effect)
    return None


def reordered_binding(site: Site, project: Project) -> str | None:
    """Of two imports that bind one name, the later wins."""
    for first, second in _swapped_pairs(site):
        names = [_bound_names(site, project, imported) for imported in (first, second)]
        shared = names[0] & names[1]
        if shared and not (first.is_bare and second.is_bare):  # those bind the same package
            return f"`{first.module}` and `{second.module}` may both bind `{min(shared)}`"
    return None


def _bound_names(site: Site, project: Project, imported: Import) -> set[str]:
    """The names that an import binds. For `*` from outside the project, that is only `*`."""
    target = project.target(site.path, imported)
    if imported.bound == "*" and target:
        return set(Modules(project.tree).offered(target))
    return {imported.bound}


def _parse_imports(site: Site, text: str) -> list[Import]:
    return list(imports_in(Source(text.encode(), site.code.language).root))


def _swapped_pairs(site: Site) -> Iterator[tuple[Import, Import]]:
    """Each pair of imports that the fix would put in the other order."""
    places: dict[str, int] = {}
    for place, imported in enumerate(_parse_imports(site, site.new_text)):
        places.setdefault(imported.reference, place)
    for first, second in itertools.combinations(_parse_imports(site, site.text), 2):
        if places.get(first.reference, 0) > places.get(second.reference, 0):
            yield first, second
