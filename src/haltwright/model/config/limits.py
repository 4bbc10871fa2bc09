"""The `[limits]` table."""

from pydantic import Field

from haltwright.model.config.section import Count, Seconds, Section

DEFAULT_ITERATIONS = 20


class Limits(Section):
    iterations: Count | None = None
    stall: Count = 3
    groundwork: int = Field(default=3, ge=0)
    attempts: Count = 3
    jobs: Count = 2
    usd: float | None = Field(default=None, ge=0)
    tokens: Count | None = None
    hours: float | None = Field(default=None, gt=0)
    agent_seconds: Seconds = 1800
    brief_tokens: int = Field(default=12_000, ge=2_000)
    idle_seconds: Seconds | None = None

    @property
    def max_iterations(self) -> int | None:
        """The limit on steps. It has a default only if money, tokens and time are unlimited."""
        if (self.iterations, self.usd, self.tokens, self.hours) == (None, None, None, None):
            return DEFAULT_ITERATIONS
        return self.iterations
