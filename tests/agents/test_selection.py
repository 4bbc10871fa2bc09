"""Which agent plays a role."""

import pytest

from haltwright.agents.selection import agent_for, escalate, is_weaker, same_model
from haltwright.model.config import Config
from haltwright.model.config.agents import agent_table
from haltwright.model.errors import HaltwrightError
from tests.support.agents.real_tools import ONE_TODO
from tests.support.samples import DO_ONE

CLAUDE, CODEX = {"use": "claude"}, {"use": "codex"}


def config(**agents):
    return Config.parse({"agents": agents})


@pytest.mark.parametrize(
    ("agents", "solver", "skeptic", "hard", "red_team"),
    [
        ({"builder": CLAUDE}, "claude sonnet", "claude opus", "claude opus", "claude sonnet"),
        (
            {"builder": CLAUDE | {"model": "haiku"}},
            *("claude haiku", "claude opus", "claude opus", "claude haiku"),
        ),
        ({"builder": CLAUDE | {"model": "mine"}}, *["claude mine"] * 4),
        (
            {"builder": CLAUDE, "reviewer": CODEX},
            "claude sonnet",
            "codex",
            "codex",
            "claude sonnet",
        ),
        (
            {"builder": CLAUDE | {"model": "opus"}, "reviewer": {"model": "haiku"}},
            *("claude opus", "claude haiku", "claude opus", "claude opus"),
        ),
        ({"builder": CODEX, "fallback": {"use": "gemini"}}, *["codex"] * 3, "gemini flash"),
        ({"builder": CODEX, "red_team": {"run": "./r"}}, *["codex"] * 3, "./r"),
        (
            {"builder": {"run": "./b", "model": "s"}, "reviewer": {"run": "./r", "model": "l"}},
            *("./b s", "./r l", "./b l", "./r l"),
        ),
    ],
)
def test_roles_are_filled(agents, solver, skeptic, hard, red_team):
    cast = config(**agents)
    labels = [agent_for(cast, role).label for role in ("solver", "skeptic", "red_team")]
    assert labels == [solver, skeptic, red_team]
    assert escalate(cast, agent_for(cast, "solver")).label == hard


def test_a_role_inherits_only_from_the_table_that_names_its_tool():
    builder = CLAUDE | {"args": ["--bare"], "env": {"A": "1", "B": "1"}}
    cast = config(builder=builder, solver={"env": {"B": "2"}}, reviewer=CODEX)
    assert (agent_for(cast, "solver").args, agent_for(cast, "solver").env) == (
        ("--bare",),
        {"A": "1", "B": "2"},
    )
    assert (agent_for(cast, "skeptic").args, agent_for(cast, "skeptic").env) == ((), {})


def test_one_model_is_recognised_behind_two_tools():
    cast = config(
        builder={"use": "opencode", "model": "openai/gpt-5.5"},
        reviewer=CODEX | {"model": "gpt-5.5"},
        red_team=CLAUDE,
    )
    assert same_model(cast, "implementer", "auditor")
    assert not same_model(cast, "auditor", "red_team")


@pytest.mark.parametrize(
    ("flag", "table"),
    [
        ("claude", CLAUDE),
        ("gemini:pro", {"use": "gemini", "model": "pro"}),
        ("api:openai:gpt-5.5", {"use": "api", "model": "openai:gpt-5.5"}),
        ("claude -p", {"run": "claude -p"}),
        ("./codex", {"run": "./codex"}),
    ],
)
def test_the_agent_flag(flag, table):
    assert agent_table(flag) == table


@pytest.mark.parametrize(
    ("builder", "said"),
    [
        ({"use": "cluade"}, "Did you mean `claude`"),
        (CLAUDE | {"run": "x"}, "not both"),
        ({"model": "opus"}, "names no agent"),
        ({"use": "api"}, "needs a `model`"),
        (CLAUDE | {"url": "http://localhost"}, "`url` is only for"),
        ({"use": "api", "model": "m", "url": "localhost:1"}, "url"),
        ({"run": "x", "args": ["-v"]}, "`args` is only for"),
        (CLAUDE | {"env": {"A=B": "x"}}, "env"),
    ],
)
def test_a_table_that_cannot_work_is_refused(builder, said):
    with pytest.raises(HaltwrightError, match=said):
        config(builder=builder)


@pytest.mark.parametrize(
    ("weak", "strong"),
    [("haiku", "sonnet"), ("gemini-2.5-flash-lite", "flash"), ("openai:gpt-5-mini", "gpt-5.5")],
)
def test_strength(weak, strong):
    assert is_weaker(weak, strong)
    assert not is_weaker(strong, weak)
    assert not is_weaker(weak, "unheard-of")


def test_a_builder_that_keeps_failing_moves_up_to_the_reviewers_model(project):
    agent = project.agent(f"if role == 'solver' and turn == 3:\n    {DO_ONE}")
    models = ["--set", "agents.builder.model=small", "--set", "agents.reviewer.model=large"]
    result = project.create(ONE_TODO).run("--agent", agent, *models)
    assert result.code == 0
    assert [call["model"] for call in project.calls("solver")] == ["small", "small", "large"]
    assert "set below" not in result.err


def test_a_reviewer_below_the_builder_draws_a_warning(project):
    models = ["--set", "agents.builder.model=opus", "--set", "agents.reviewer.model=haiku"]
    result = project.create(ONE_TODO | {"notes.txt": ""}).run("--agent", project.agent(""), *models)
    assert "warning: the reviewer (haiku) is set below the builder (opus)" in result.err
