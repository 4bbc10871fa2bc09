"""A public function, type, field or constant is gone.

Why: code outside the repository, or code that no test runs, may still use it.

Example: `def export_csv(...)` has a lint finding, and is deleted.

Passes: private code, and what was moved, renamed, inlined, de-duplicated, pulled up into a base
class or is now generated, as by `@dataclass`.

To allow: name it in `expect.symbols`.
"""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.policy import expects_symbol
from haltwright.judge.rules import Breach, guard
from haltwright.source.definitions import Definition
from haltwright.source.namespaces import namespace
from haltwright.source.tokens import overlap

HOW_TO_DECLARE = "If the goal requires it, name it in `[expect] symbols`."
_SAME = 0.8  # the overlap from which one function can stand for another
_RELATED = 0.4  # the overlap from which one is the general form of another
_FILLER = {"return", "self", "this", ".", "=", ":", "{", "}"}


@guard("symbol-gone", "review", f"Keep it, or move it and update what uses it. {HOW_TO_DECLARE}")
def symbol_gone(change: Change) -> Iterator[Breach]:
    gone = [old for old in change.before.definitions if _is_unmatched(change, old)]
    if gone:
        # The class that is imported in place of a deleted one may lie in an unchanged file.
        members = [old for old in gone if old.owner and _is_imported_now(change, old.owner)]
        names = {*(change.after.words - change.before.words), *(old.short_name for old in members)}
        reused = change.find_definitions(names)
        candidates = change.after.definitions + [new for found in reused.values() for new in found]
        gone = [old for old in gone if not _has_replacement(change, old, candidates)]
    for old in gone:
        if old.owner not in gone:
            yield breach_about(change, old, f"The public `{old.name}` is gone.")
    for old, new in change.moves.pairs.items():
        is_hidden = (
            old.is_function and old.is_public and not new.is_public and change.is_product(old)
        )
        was_unused = change.before.words[old.short_name] == change.after.words[new.short_name] == 1
        if is_hidden and was_unused and new.short_name != old.short_name and new.path == old.path:
            what = f"The public `{old.name}` is now private and unused."
            yield breach_about(change, old, what, new)


def breach_about(
    change: Change, old: Definition, what: str, new: Definition | None = None
) -> Breach:
    """A breach that `expect.symbols` can declare, placed at the successor if there is one."""
    expected = expects_symbol(change.config, old.path, old.name)
    return Breach(what, (new or old).path, (new or old).line, old.name, expected=expected)


def _is_unmatched(change: Change, old: Definition) -> bool:
    """Whether a definition that others could miss has no successor."""
    if old in change.moves.pairs or not old.is_public or old.node.kind() in old.grammar.groupings:
        return False
    if change.is_tool_config(old.path):
        return False
    return old.kind != "value" or bool(old.table_entries) or _is_value_dropped(change, old)


def _is_value_dropped(change: Change, value: Definition) -> bool:
    """Whether a field or a constant went, and not only its name."""
    name = value.short_name
    is_offered = value.owner.kind == "type" if value.owner else name.isupper()
    if not is_offered or name.startswith("__") or change.after.words[name]:
        return False
    literals = (word for word in value.words if word[0] in '"0123456789')
    return not value.words or any(change.removed_words[word] for word in literals)


def _is_imported_now(change: Change, old: Definition) -> bool:
    return old not in change.moves.pairs and _is_still_bound(change, old)


def _is_still_bound(change: Change, old: Definition) -> bool:
    """Whether a top-level name is still in its module, as by an import."""
    path = change.new_path(old.path)
    source = change.new.get(path)
    return source is not None and not old.owner and namespace(path, source).binds(old.name)


def _has_replacement(change: Change, old: Definition, candidates: list[Definition]) -> bool:
    if _is_still_bound(change, old):
        return True
    path = change.new_path(old.path)
    if any(new.name == old.name and new.path == path for new in change.after.definitions):
        return True  # it was one of several definitions, as for different platforms
    owner = change.moves.pairs.get(old.owner) if old.owner else None
    if owner and (_is_pulled_up(change, old, owner) or _is_generated(old, owner)):
        return True
    methods = [member for member in old.members if member.is_function] if old.kind == "type" else []
    if methods and all(
        method in change.moves.pairs or _has_replacement(change, method, candidates)
        for method in methods
    ):
        return True
    return any(_is_duplicate(change, old, new) for new in candidates) or _is_inlined(change, old)


def _is_generated(old: Definition, owner: Definition) -> bool:
    markers = [*owner.bases, *owner.decorator_texts]
    return owner.language.definitions.generates(markers, old.short_name)


def _is_duplicate(change: Change, old: Definition, new: Definition) -> bool:
    if new.kind != old.kind:
        return False
    took_over = change.after.words[new.short_name] > change.before.words[new.short_name]
    is_similar = overlap(new.features, old.features) >= _SAME
    return new.shape == old.shape or (
        is_similar and (took_over or new.short_name == old.short_name)
    )


def _is_inlined(change: Change, old: Definition) -> bool:
    if change.removed_words[old.short_name] <= 1:
        return False
    content = old.words.keys() - _FILLER
    callers = (new for was, new in change.edits if old.short_name in was.words - new.words)
    return any(len(content & caller.words.keys()) >= _SAME * len(content) for caller in callers)


def _is_pulled_up(change: Change, old: Definition, owner: Definition) -> bool:
    """Whether its class now inherits a member of its name, which the change wrote or rewrote."""
    types = [new for new in change.after.definitions if new.kind == "type"]
    lineage = [owner]
    for subtype in lineage:  # grows during the loop
        named = re.findall(r"\w+", re.split(r":\s|\{", subtype.heading, maxsplit=1)[0])
        lineage += [base for base in types if base.short_name in named and base not in lineage]
    for new in change.after.definitions:
        if new.short_name == old.short_name and new.owner in lineage[1:]:
            was = change.moves.origins.get(new)
            is_written = not was or (was.name, was.tokens) != (new.name, new.tokens)
            if is_written and overlap(new.features, old.features) >= _RELATED:
                return True
    return False
