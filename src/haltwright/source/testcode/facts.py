"""What is known of one test from reading it, helpers and fixtures included."""

import functools
from collections import Counter
from dataclasses import dataclass, field

from haltwright.model.text import one_line
from haltwright.source.testcode.assertions import Claim
from haltwright.source.testcode.terms import Term

_QUOTED = 160


@dataclass(eq=False)
class Test:
    path: str
    names: tuple[str, ...]  # the classes or `describe` blocks around it, then its own
    line: int
    rows: int = 0  # the cases that a runner makes of it
    claims: Counter[Claim] = field(default_factory=Counter)
    actions: list[Term] = field(default_factory=list)  # its other calls, and what it sets
    switches: set[str] = field(default_factory=set)  # such as "skipped"
    mocks: set[str] = field(default_factory=set)  # the names in the project that it replaces
    statements: dict[Term, Term] = field(default_factory=dict)  # the one that makes each claim

    @property
    def id(self) -> str:
        return "::".join([self.path, *self.names])

    def quote(self, claim: Claim) -> str:
        """The statement that makes a claim, as it is written."""
        node = self.statements.get(claim.term, claim.term).node
        return one_line(node.text(), _QUOTED) if node else repr(claim.term)

    @functools.cached_property
    def whole(self) -> Term:
        return Term("list", "", [*(claim.term for claim in self.claims), *self.actions])

    @functools.cached_property
    def values(self) -> frozenset[str]:
        return frozenset(self.whole.texts("value"))

    @property
    def subjects(self) -> set[str]:
        """The names in it that may be the project's."""
        return self.whole.texts("name", "member")
