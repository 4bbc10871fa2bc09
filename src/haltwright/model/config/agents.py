"""The `[agents]` tables, and which of them plays a role."""

import re
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from haltwright.model.config.section import Section, Shell, Strings
from haltwright.model.errors import did_you_mean

EDITING_ROLES = frozenset(
    {"solver", "planner", "engineer", "simplifier", "logger", "resolver", "implementer", "author"}
)
READING_ROLES = frozenset(
    {"scout", "skeptic", "contrarian", "explorer", "architect", "pentester", "systems"}
    | {"refuter", "partitioner", "integrator", "auditor", "red_team"}
)
SEATS = frozenset({"builder", "reviewer", "fallback"}) | EDITING_ROLES | READING_ROLES
TOOLS = ("claude", "codex", "gemini", "opencode", "api")
# A tool's own aliases, which follow its newest models: the one that builds, the one that reviews.
_USUAL_MODELS = {"claude": ("sonnet", "opus"), "gemini": ("flash", "pro")}
_CHEAP = re.compile("haiku|sonnet|flash")

_Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]


class AgentConfig(Section):
    use: str | None = None
    run: Shell | None = None
    model: _Word = ""
    url: Annotated[str, Field(pattern=r"^https?://[^\s@]+$")] | None = None
    args: Strings = ()
    env: dict[_Variable, _Word] = {}

    @property
    def label(self) -> str:
        """What it is called in messages. Agents with one label share their rate limits."""
        return " ".join(filter(None, [self.use or self.run, self.model, self.url]))

    def is_like(self, other: Self) -> bool:
        """Whether both are one model, as far as the config shows."""
        if self.model and other.model:
            return _bare(self.model) == _bare(other.model)
        return self.label == other.label

    @field_validator("use")
    @classmethod
    def _tool_is_known(cls, use: str) -> str:
        if use not in TOOLS:
            raise ValueError(f"unknown tool `{use}`. {did_you_mean(use, TOOLS)}")
        return use

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.use and self.run:
            raise ValueError("give `use` for a known tool or `run` for a command, not both")
        return self


def agent_table(flag: str) -> dict[str, str]:
    """The table that `--agent` stands for: a tool, `TOOL:MODEL`, or a command."""
    tool, _, model = flag.strip().partition(":")
    if tool not in TOOLS or " " in model:
        return {"run": flag}
    return {"use": tool, "model": model} if model else {"use": tool}


class AgentKeys(Section):
    agents: dict[str, AgentConfig] = {}
    sandbox: bool = False
    notify: Strings = ()

    def agent(self, role: str) -> AgentConfig | None:
        """The agent that plays a role or fills a seat, with what it inherits filled in."""
        if role == "red_team" and role not in self.agents:
            return self._outsider()
        return self._nearest(role)

    def same_model(self, role: str, other: str) -> bool:
        first, second = self.agent(role), self.agent(other)
        return bool(first and second and first.is_like(second))

    def _nearest(self, role: str) -> AgentConfig | None:
        """The nearest table that names a tool, under the keys of those that are nearer."""
        builds = role in EDITING_ROLES or role in ("builder", "fallback")
        seats = [role, "builder"] if builds else [role, "reviewer", "builder"]
        nearer = AgentConfig()
        for seat in (seat for seat in seats if seat in self.agents):
            table = self.agents[seat]
            cheap, strong = _USUAL_MODELS.get(table.use or "", ("", ""))
            inherits_cheap = (
                strong and not builds and seat == "builder" and _CHEAP.search(table.model)
            )
            nearer = table.but(
                model=nearer.model or ("" if inherits_cheap else table.model),
                url=nearer.url or table.url,
                args=nearer.args or table.args,
                env=table.env | nearer.env,
            )
            if table.use or table.run:
                return nearer.but(model=nearer.model or (cheap if builds else strong))
        return None

    def _outsider(self) -> AgentConfig | None:
        """A second opinion: a model that is not the auditor's, and if possible did not build."""
        usual, auditor = self._nearest("red_team"), self._nearest("auditor")
        seats = ["red_team", *({"fallback"} & self.agents.keys()), "implementer"]
        # A builder's command may know nothing but editing; a tool can play any role.
        able = [a for a in map(self._nearest, seats) if a and (a.use or a == usual)]
        return next((agent for agent in able if auditor and not agent.is_like(auditor)), usual)

    @model_validator(mode="after")
    def _seats_are_filled(self) -> Self:
        for seat in self.agents:
            if seat not in SEATS:
                raise ValueError(f"agents: unknown role `{seat}`. {did_you_mean(seat, SEATS)}")
            agent = self.agent(seat)
            if agent is None:
                raise ValueError(f"agents.{seat} names no agent: give it `use` or `run`")
            if agent.use == "api" and not agent.model:
                raise ValueError(f"agents.{seat}: `api` needs a `model`, such as openai:gpt-5.5")
            if agent.url and agent.use != "api":
                raise ValueError(f'agents.{seat}: `url` is only for `use = "api"`')
            if agent.args and agent.use in (None, "api"):
                raise ValueError(f"agents.{seat}: `args` is only for a command-line tool's `use`")
        return self


def _bare(model: str) -> str:
    return re.sub(r"^(anthropic|openai|openai-chat|google)[:/]", "", model.lower())
