"""The `[agents]` tables, and which of them plays a role."""

from collections.abc import Mapping

from haltwright.model.config.section import Section, Shell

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


def agent_for(agents: Mapping[str, AgentConfig], role: str) -> AgentConfig | None:
    """The nearest table that names a tool, with the nearest model."""
    seats = [role, "builder"] if role in EDITING_ROLES else [role, "reviewer", "builder"]
    model = ""
    for agent in (agents[seat] for seat in seats if seat in agents):
        model = model or agent.model
        if agent.run:
            return agent.but(model=model)
    return None
