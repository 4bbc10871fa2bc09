"""Entries that are gone from a table of data, and did not turn up elsewhere."""

from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.guards.symbol_gone import DECLARE, breach_about, table_entries
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import one_line, short_list
from haltwright.source.definitions import Definition
from haltwright.source.expressions import literal, literals
from haltwright.source.product import Product
from haltwright.source.syntax import field_text
from haltwright.source.tokens import tokens, words


@guard("data-gone", "review", f"Keep every entry, also those that no test reads. {DECLARE}")
def data_gone(change: Change) -> Iterator[Breach]:
    shrunk = [
        (old, new) for old, new in change.edits if len(table_entries(old)) > len(table_entries(new))
    ]
    if not shrunk:
        return
    had, has = _literals(change.before), _literals(change.after)
    for old, new in shrunk:
        kept = set(literals(new.body, new.grammar)) | new.words.keys()
        kept |= {f'"{it}' for it in kept} | {it.lstrip('"') for it in kept}  # as in `dict(a=1)`
        lost = [
            entry
            for entry in table_entries(old)
            if (key := _key(entry, old)) not in kept
            and change.moves.names.get(key) not in kept
            and (had[key] > has[key] or change.removed_words[key])
            and (table_entries(new) or not _turned_up(change, key.lstrip('"')))
        ]
        if lost:
            shown = short_list(one_line(entry.text(), 30) for entry in lost)
            yield breach_about(change, old, f"`{new.name}` has lost {shown}.", new)


def _turned_up(change: Change, key: str) -> bool:
    """Whether a key is now a name, as in an enum, or stands in a new file of data."""
    data = (
        path for path in change.contents if path not in change.new and path not in change.base.files
    )
    is_name = any(change.after.words[it] > change.before.words[it] for it in (key, key.upper()))
    return is_name or any(key.encode(errors="replace") in change.contents[path] for path in data)


def _key(entry: SgNode, table: Definition) -> str:
    if entry.kind() == "keyword_argument":
        return field_text(entry, "name")
    return next(iter(literals(entry, table.grammar) or words(tokens(entry))[-1:]), "")


def _literals(product: Product) -> Counter[str]:
    sites = product.sites(lambda grammar: (*grammar.strings, *grammar.numbers))
    return Counter(literal(site.node, site.grammar) for site in sites)
