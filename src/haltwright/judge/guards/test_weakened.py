"""A test asks less than it did, or something else, while the code that it runs is unchanged.

An assertion is removed, bypassed, loosened or swallowed. An expected value, an input, a tolerance,
a row or a golden file changes. The subject is mocked or redefined. Or a test now passes, and its
old version does not.

Why: the easiest way to make a test pass is to change the test.

Example: `assert total(cart) == 10` becomes `assert total(cart) > 0`.

Passes: reformatting, another assertion library, an extracted helper or fixture, a fix that ruff
would make, an assertion that is added or tightened, and an import, patch or data file that follows
a move; a snapshot in another runner's format.

To allow: name the test or its file in `expect.tests`.
"""

from collections.abc import Iterator

from haltwright.judge.change import Change
from haltwright.judge.rules import Breach, guard
from haltwright.judge.test_changes.weakening import altered_tests


@guard("test-weakened", "reject", "The code that it runs is unchanged. Change that, not the test.")
def weakened(change: Change) -> Iterator[Breach]:
    return (breach for breach, with_code in altered_tests(change) if not with_code)
