"""A re-export, an `export` or an entry of `__all__` is gone.

Why: other code may import the name from there, even if the module itself never uses it.

Example: `from .client import Client` is deleted from `__init__.py` as an unused import.

Passes: an unused import in an ordinary module, and a CommonJS export that becomes a named export
or a member of the default export.

To allow: name it in `expect.symbols`.
"""

from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.symbol_gone import HOW_TO_DECLARE
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.source.namespaces import Modules, Namespace, exposes_all_names, namespace
from haltwright.source.product import Product, Site


@guard("export-gone", "review", f"Keep exporting it; others may import it. {HOW_TO_DECLARE}")
def export_gone(change: Change) -> Iterator[Breach]:
    base, head = Modules(change.base), Modules(change.head)
    for path, source in change.before.sources.items():
        if change.is_tool_config(path):  # which only its tool imports
            continue
        new_path = change.new_path(path)
        old, new = namespace(path, source), head.namespace(new_path)
        keeps_stars = {star.reference for star in old.stars} <= {
            star.reference for star in new.stars
        }
        offered = old.offered if keeps_stars else base.offered(path)
        gone = (offered.keys() - new.offered.keys()) | (old.listed - new.listed)
        reader = source.language.namespaces
        if gone and new_path in change.new and reader.is_commonjs(source.root):
            gone.difference_update(reader.default_members(change.new[new_path].root))
        for name in sorted(gone):
            if not _is_still_offered(change, head, new_path, old, name):
                places = [
                    (path, name),
                    *((found.path, found.name) for found in base.lookup(path, name) or []),
                ]
                expected = any(expects_symbol(change.config, *place) for place in places)
                what = f"`{name}` is no longer exported."
                yield Breach(what, path, offered[name], name, expected=expected)
    yield from _untraced_exports(change)


def _is_still_offered(change: Change, head: Modules, path: str, old: Namespace, name: str) -> bool:
    new, successor = head.namespace(path), change.moves.names.get(name, name)
    if name in old.defined and name not in new.defined:
        return True  # `symbol-gone` follows definitions
    if name in old.listed and new.is_listed:
        return successor in new.listed
    is_bound = exposes_all_names(path) and head.lookup(path, successor) is not None
    return is_bound or successor in head.offered(path)


def _untraced_exports(change: Change) -> Iterator[Breach]:
    """Where names are not followed across files, an export may move to any changed file."""
    added = (new.name for new in change.after.definitions if new not in change.moves.origins)
    remaining = {*_reexports(change.after), *added}
    for name, site in _reexports(change.before).items():
        if change.moves.names.get(name, name) not in remaining:
            expected = expects_symbol(change.config, site.path, name)
            what = f"`{name}` is no longer exported."
            yield Breach(what, site.path, site.line, expected=expected)


def _reexports(product: Product) -> dict[str, Site]:
    imports = product.sites(lambda grammar: grammar.imports)
    return {
        name: site for site in imports for name in site.language.namespaces.reexports(site.node)
    }
