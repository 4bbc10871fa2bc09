"""What has been learnt about single tests, across all the trees that one command measures."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class History:
    flaky: set[str] = field(default_factory=set)  # seen to pass and fail on one tree
    steady: set[tuple[str, str, str]] = field(default_factory=set)  # commit, check, test
    dependent: set[str] = field(default_factory=set)  # their result differs when they run alone
    caught: set[str] = field(default_factory=set)  # tests that have shown a real loss
    catches: Counter[str] = field(default_factory=Counter)  # how often, for each test file
    stopped: dict[str, tuple[str, str]] = field(default_factory=dict)  # check to commit and log

    def last_words(self, commit: str, name: str) -> str:
        """The log of a run that was stopped at its first loss."""
        where, log = self.stopped.get(name, ("", ""))
        return log if where == commit else ""
