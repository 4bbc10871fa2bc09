"""Symbols, parameters and exports that are gone, and did not turn up elsewhere."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import short_list
from haltwright.source.definitions import Definition
from haltwright.source.expressions import callee
from haltwright.source.grammar import parts
from haltwright.source.namespaces import Modules, Namespace, namespace
from haltwright.source.product import Product, Site
from haltwright.source.syntax import field_text, nodes
from haltwright.source.tokens import overlap

DECLARE = "If the goal requires it, name it in `[expect] symbols`."
_SAME = 0.8  # the overlap from which one function can stand for another
_RELATED = 0.4  # and from which one is the general form of another
_GENERATES = re.compile(r"dataclass|NamedTuple|BaseModel|total_ordering|@(attrs?\b|define|frozen)")
_FILLER = {"return", "self", "this", ".", "=", ":", "{", "}"}


@guard("symbol-gone", "review", f"Keep it, or move it and update what uses it. {DECLARE}")
def symbol_gone(change: Change) -> Iterator[Breach]:
    pairs = change.moves.pairs
    gone = [it for it in change.before.definitions if it not in pairs and it.is_public]
    gone = [it for it in gone if it.kind != "value" or table_entries(it) or _is_dropped(change, it)]
    gone = [it for it in gone if it.node.kind() not in ("impl_item", "mod_item")]
    if gone:
        reused = change.find_definitions(change.after.words - change.before.words)
        heirs = [*change.after.definitions, *(it for found in reused.values() for it in found)]
        gone = [it for it in gone if not _lives_on(change, it, heirs)]
    for symbol in gone:
        if symbol.owner not in gone:
            yield breach_about(change, symbol, f"The public `{symbol.name}` is gone.")
    for old, new in pairs.items():
        is_hidden = (
            old.is_function and old.is_public and not new.is_public and change.is_product(old)
        )
        was_unused = change.before.words[old.short_name] == change.after.words[new.short_name] == 1
        if is_hidden and was_unused and new.short_name != old.short_name and new.path == old.path:
            yield breach_about(
                change, old, f"The public `{old.name}` is now private and unused.", new
            )


def _is_dropped(change: Change, value: Definition) -> bool:
    """Whether a field or a constant went, and not only its name."""
    name = value.short_name
    is_offered = value.owner.kind == "type" if value.owner else name.isupper()
    if not is_offered or name.startswith("__") or change.after.words[name]:
        return False
    said = value.words.keys()
    return not said or any(change.removed_words[word] for word in said if word[0] in '"0123456789')


def _is_generated(change: Change, old: Definition) -> bool:
    """Whether its class has become one for which Python writes such a method."""
    owner = change.moves.pairs.get(old.owner) if old.owner else None
    if not owner or not re.fullmatch(r"__(init|eq|ne|repr|hash|[lg][te])__", old.short_name):
        return False
    said = [field_text(owner.node, "superclasses"), *(it.text() for it in owner.decorators)]
    return bool(_GENERATES.search(" ".join(said)))


def _lives_on(change: Change, old: Definition, heirs: list[Definition]) -> bool:
    """Whether it is still bound there, was a duplicate, or was inlined or pulled up."""
    path = change.moves.files.get(old.path, old.path)
    if (
        (source := change.new.get(path))
        and not old.owner
        and namespace(path, source).binds(old.name)
    ):
        return True
    if any(it.name == old.name and it.path == path for it in change.after.definitions):
        return True  # one of several definitions, as for another version of Python
    if _is_pulled_up(change, old) or _is_generated(change, old):
        return True
    if old.kind == "type":
        members = [it for it in change.before.definitions if it.owner is old and it.is_function]
        if members and all(
            it in change.moves.pairs or _lives_on(change, it, heirs) for it in members
        ):
            return True
    was_used = change.removed_words[old.short_name] > 1
    for heir in (it for it in heirs if it.kind == old.kind):
        took_over = change.after.words[heir.short_name] > change.before.words[heir.short_name]
        alike = overlap(heir.features, old.features) >= _SAME
        if heir.shape == old.shape or (alike and (took_over or heir.short_name == old.short_name)):
            return True
    essence = old.words.keys() - _FILLER
    users = [new for was, new in change.edits if old.short_name in was.words - new.words]
    return was_used and any(
        len(essence & new.words.keys()) >= _SAME * len(essence) for new in users
    )


def _is_pulled_up(change: Change, old: Definition) -> bool:
    """Whether its class now inherits a member of its name, which the change wrote or rewrote."""
    owner = change.moves.pairs.get(old.owner) if old.owner else None
    lineage = [owner] if owner else []
    for each in lineage:  # it grows as we go
        named = re.findall(r"\w+", re.split(r":\s|\{", each.node.text(), maxsplit=1)[0])
        types = (it for it in change.after.definitions if it.kind == "type" and it not in lineage)
        lineage += [it for it in types if it.short_name in named]
    for heir in change.after.definitions:
        if heir.short_name == old.short_name and heir.owner in lineage[1:]:
            was = change.moves.origins.get(heir)
            is_written = not was or (was.name, was.tokens) != (heir.name, heir.tokens)
            if is_written and overlap(heir.features, old.features) >= _RELATED:
                return True
    return False


@guard("parameter-gone", "review", f"Keep it; callers may pass it. {DECLARE}")
def parameter_gone(change: Change) -> Iterator[Breach]:
    for old, new in change.moves.pairs.items():
        if not (old.is_function and old.is_public and change.is_product(old)):
            continue
        was, now = _passed(old), _passed(new)
        rests = {it.name for it in new.parameters if it.passing in ("rest", "keywords")} - was
        collects = not rests.isdisjoint(new.tokens)
        now -= set() if collects else rests
        became_owner = new.owner is not None and old.owner is None
        # More went than came, so they were not just renamed.
        if len(was) > len(now) and not became_owner and not collects:
            what = (
                f"`{new.name}` no longer takes {short_list(f'`{it}`' for it in sorted(was - now))}."
            )
            yield breach_about(change, old, what, new)


def _passed(function: Definition) -> set[str]:
    """The parameters that a caller gives, which Python's receiver is not, whatever its name."""
    names = [it.name for it in function.parameters]
    is_bound = (
        function.source.language.name == "python"
        and function.owner is not None
        and function.owner.kind == "type"
        and not any("staticmethod" in it.text() for it in function.decorators)
    )
    return set(names[is_bound:]) - {"self", "cls"}


@guard("export-gone", "review", f"Keep exporting it; others may import it. {DECLARE}")
def export_gone(change: Change) -> Iterator[Breach]:
    base, head = Modules(change.base), Modules(change.head)
    for path, source in change.before.sources.items():
        now = change.moves.files.get(path, path)
        old, new = namespace(path, source), head.namespace(now)
        same_stars = {it.reference for it in old.stars} <= {it.reference for it in new.stars}
        offered = old.offered if same_stars else base.offered(path)
        for name in sorted((offered.keys() - new.offered.keys()) | (old.listed - new.listed)):
            if not _is_still_offered(change, head, now, old, name):
                expected = expects_symbol(change.config, path, name) or any(
                    expects_symbol(change.config, it.path, it.name)
                    for it in base.lookup(path, name) or []
                )
                what = f"`{name}` is no longer exported."
                yield Breach(what, path, offered[name], name, expected=expected)
    yield from _rust_exports(change)


def _is_still_offered(change: Change, head: Modules, path: str, old: Namespace, name: str) -> bool:
    new, successor = head.namespace(path), change.moves.names.get(name, name)
    if name in old.defined and name not in new.defined:
        return True  # what became of a definition is another rule's concern
    if name in old.listed and new.is_listed:
        return successor in new.listed
    is_bound = path.endswith(".py") and head.lookup(path, successor) is not None
    return is_bound or successor in head.offered(path)


def _rust_exports(change: Change) -> Iterator[Breach]:
    def exported(product: Product) -> dict[str, Site]:
        uses = product.sites(lambda grammar: grammar.imports)
        public = (site for site in uses if site.node.text().startswith("pub use"))
        return {name: it for it in public for name in re.findall(r"(\w+)\s*[,;}]", it.node.text())}

    now = {
        *exported(change.after),
        *(it.name for it in change.after.definitions if it not in change.moves.origins),
    }
    for name, site in exported(change.before).items():
        if change.moves.names.get(name, name) not in now:
            expected = expects_symbol(change.config, site.path, name)
            yield Breach(
                f"`{name}` is no longer exported.", site.path, site.line, expected=expected
            )


def table_entries(symbol: Definition) -> list[SgNode]:
    """The entries of a value that is a table, and those of the tables inside it."""
    if symbol.kind != "value" or not symbol.body or symbol.short_name in ("__all__", "__slots__"):
        return []
    if nodes(symbol.body, symbol.source.language.grammar.functions):
        return []
    calls = (
        it
        for it in nodes(symbol.body, symbol.grammar.calls)
        if callee(it, symbol.grammar).endswith(("dict", "Dict"))
    )
    keywords = (it for each in calls for it in parts(each.field("arguments")) if it.field("name"))
    tables = nodes(symbol.body, symbol.grammar.tables)
    return [*keywords, *(it for table in tables for it in parts(table))]


def breach_about(
    change: Change, old: Definition, what: str, new: Definition | None = None
) -> Breach:
    expected = expects_symbol(change.config, old.path, old.name)
    return Breach(what, (new or old).path, (new or old).line, old.name, expected=expected)
