"""A table at module or class level loses entries.

Why: tests usually read only a few entries of a long table.

Example: `CURRENCIES = {"EUR": 2, "JPY": 0, "KWD": 3}` loses `"KWD"`.

Passes: entries that moved, also into an enum or a new data file, and duplicates.

To allow: name the table in `expect.symbols`.
"""

from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from haltwright.judge.change import Change
from haltwright.judge.guards.symbol_gone import HOW_TO_DECLARE, breach_about
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import one_line, short_list
from haltwright.source.definitions import Definition
from haltwright.source.expressions import literal, literals
from haltwright.source.product import Product
from haltwright.source.syntax import field_text
from haltwright.source.tokens import tokens, words


@guard("data-gone", "review", f"Keep every entry, also those that no test reads. {HOW_TO_DECLARE}")
def data_gone(change: Change) -> Iterator[Breach]:
    shrunk = [
        (old, new) for old, new in change.edits if len(old.table_entries) > len(new.table_entries)
    ]
    if not shrunk:
        return
    removed = (_literals(change.before) - _literals(change.after)) + change.removed_words
    for old, new in shrunk:
        kept = set(literals(new.body, new.grammar)) | new.words.keys()
        # A key may change between a string and a name, as in `dict(a=1)`.
        kept |= {f'"{key}' for key in kept} | {key.lstrip('"') for key in kept}
        lost = []
        for entry in old.table_entries:
            key = _key(entry, old)
            if key in kept or change.moves.names.get(key) in kept or not removed[key]:
                continue
            if new.table_entries or not _is_elsewhere(change, key.lstrip('"')):
                lost.append(one_line(entry.text(), 30))
        if lost:
            yield breach_about(change, old, f"`{new.name}` has lost {short_list(lost)}.", new)


def _is_elsewhere(change: Change, key: str) -> bool:
    """Whether a key is now a name, as in an enum, or stands in a new file of data."""
    if any(change.after.words[name] > change.before.words[name] for name in (key, key.upper())):
        return True
    data_files = change.contents.keys() - change.new.keys() - change.base.files.keys()
    return any(key.encode(errors="replace") in change.contents[path] for path in data_files)


def _key(entry: SgNode, table: Definition) -> str:
    parent = entry.parent()
    if parent and parent.kind() not in table.grammar.tables:  # a keyword argument
        return field_text(entry, "name")
    return next(iter(literals(entry, table.grammar) or words(tokens(entry))[-1:]), "")


def _literals(product: Product) -> Counter[str]:
    sites = product.sites(lambda grammar: (*grammar.strings, *grammar.numbers))
    return Counter(literal(site.node, site.grammar) for site in sites)
