"""The `[agents]` tables, and which of them plays a role."""

from typing import Self

from pydantic import model_validator

from haltwright.model.config.section import Section, Shell
from haltwright.model.errors import did_you_mean

EDITING_ROLES = frozenset(
    {"solver", "planner", "engineer", "simplifier", "logger", "resolver", "implementer", "author"}
)
READING_ROLES = frozenset(
    {"scout", "skeptic", "contrarian", "explorer", "architect", "pentester", "systems"}
    | {"refuter", "partitioner", "integrator", "auditor", "red_team"}
)
SEATS = frozenset({"builder", "reviewer"}) | EDITING_ROLES | READING_ROLES


class AgentConfig(Section):
    run: Shell | None = None
    model: str = ""


def agent_table(flag: str) -> dict[str, str]:
    """The table that `--agent` stands for."""
    return {"run": flag}


class AgentKeys(Section):
    agents: dict[str, AgentConfig] = {}

    def agent(self, role: str) -> AgentConfig | None:
        """The nearest table that names a tool, with the nearest model."""
        seats = [role, "builder"] if role in EDITING_ROLES else [role, "reviewer", "builder"]
        model = ""
        for agent in (self.agents[seat] for seat in seats if seat in self.agents):
            model = model or agent.model
            if agent.run:
                return agent.but(model=model)
        return None

    @model_validator(mode="after")
    def _seats_are_known(self) -> Self:
        for seat in self.agents:
            if seat not in SEATS:
                raise ValueError(f"agents: unknown role `{seat}`. {did_you_mean(seat, SEATS)}")
            if self.agent(seat) is None:
                raise ValueError(f"agents.{seat} names no agent to run")
        return self
