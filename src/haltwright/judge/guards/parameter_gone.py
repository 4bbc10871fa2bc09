"""A public function takes fewer parameters.

Why: callers that no test runs may still pass them.

Example: `def send(message, retries)` becomes `def send(message)`.

Passes: parameters that are renamed or added, or collected by a new `*args` that the body uses.

To allow: name the function in `expect.symbols`.
"""

import re
from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.guards.symbol_gone import HOW_TO_DECLARE, breach_about
from haltwright.judge.rules import Breach, guard
from haltwright.model.text import short_list
from haltwright.source.definitions import Definition


@guard("parameter-gone", "review", f"Keep it; callers may pass it. {HOW_TO_DECLARE}")
def parameter_gone(change: Change) -> Iterator[Breach]:
    for old, new in change.moves.pairs.items():
        became_method = new.owner is not None and old.owner is None
        if became_method or not (old.is_function and old.is_public and change.is_product(old)):
            continue
        was = _passed_names(old)
        variadic = (found for found in new.parameters if found.passing in ("rest", "keywords"))
        collectors = {parameter.name for parameter in variadic} - was
        now = _passed_names(new) - collectors
        # If more went than came, they were not just renamed.
        if len(was) > len(now) and collectors.isdisjoint(new.tokens):
            gone = short_list(f"`{name}`" for name in sorted(was - now))
            yield breach_about(change, old, f"`{new.name}` no longer takes {gone}.", new)


def _passed_names(function: Definition) -> set[str]:
    names = {parameter.name for parameter in function.passed_parameters}
    return {name for name in names if not re.fullmatch(function.vocabulary.receiver, name)}
