"""`--recipe PATH`. Only the model is scripted."""

import pytest

from haltwright.api.run_request import RunRequest
from haltwright.model.errors import HaltwrightError
from haltwright.system.repository import Repository
from tests.fleet.shop import CAMPAIGN, Shop, by_name

RECIPE = """
until = ["todos == 0"]
replays = 0
checks.todos = {run = "grep -Hn TODO calc.py", format = "lines"}
"""
FILES = {
    "calc.py": "def half(a):\n    return a / 2  # TODO\n",
    "test_calc.py": "from calc import half\n\n\ndef test_half():\n    assert half(4) == 2\n",
}


def test_a_file_is_run_resumed_and_verified_under_its_name(project):
    saved = RECIPE.replace("\n", "\r\n").encode("utf-8-sig")
    project.create(FILES | {"recipes/No todos.toml": saved})
    flags = ("--recipe", "recipes/No todos.toml")
    first = project.run(*flags).json
    assert (first["outcome"], first["before"]) == ("partial", {"todos": 1, "tests": 0})
    agent = project.agent('if role == "solver": replace("calc.py", "  # TODO", "")')
    result = project.run(*flags, "--agent", agent).json
    assert (result["outcome"], result["branch"]) == ("converged", "refactor/no-todos")
    assert project.haltwright("status", "--json").json["campaigns"][0]["outcome"] == "converged"
    verified = project.haltwright("verify", result["certificate"])
    assert (verified.code, "differs from" in verified.out) == (0, False)
    assert "the recipe `recipes/No todos.toml`" in verified.out
    project.commit({"recipes/No todos.toml": None})
    assert "--yes" in project.haltwright("verify", result["certificate"]).err


def config_of(project, content):
    project.create(FILES | ({} if content is None else {"team.toml": content}))
    repository = Repository.discover(project.path)
    return RunRequest.read(repository, None, str(project.path / "team.toml"), {}).config()


def test_its_own_name_and_tests_stand(project):
    config = config_of(project, f'name = "ours"\nchecks.unit.run = "pytest -q"{RECIPE}')
    assert (config.name, set(config.checks)) == ("ours", {"unit", "todos"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "team.toml"),
        ("", "team.toml is empty"),
        ("until = [", "team.toml"),
        ('untill = ["a == 0"]', "team.toml: .*until"),
        ('until = ["a == 0"]', r"team.toml: .*\[checks.a\]"),
        ("checks = 3\nuntil = 4", "team.toml: until"),
        ('name = "a b"', "cannot name a branch"),
    ],
)
def test_a_bad_file_is_named(project, content, message):
    with pytest.raises(HaltwrightError, match=message):
        config_of(project, content)


def test_a_fleet_reads_it_beside_the_fleet_file(tmp_path):
    shop = Shop(tmp_path)
    shop.service("cart")
    shop.plan(campaign="", recipe="tidy.toml").write({"tidy.toml": CAMPAIGN})
    assert by_name(shop.fleet()) == {"cart": "converged"}
    assert shop.landed("cart") == ["Do one in cart"]
    assert by_name(shop.fleet("status")) == {"cart": "converged"}
