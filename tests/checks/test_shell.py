"""Finding and editing the calls in a shell command."""

import pytest

from haltwright.checks import shell

RUFF = shell.Program("ruff", when=shell.subcommand("check", options=["--config"]))


@pytest.mark.parametrize(
    ("command", "edited"),
    [
        ("ruff check 2>&1 --fix", "ruff check -n 2>&1"),
        ("cd é && ruff 2>log check --fix a", "cd é && ruff check a -n 2>log"),
        ("ruff check 2>&- --fix; ls --fix", "ruff check -n 2>&-; ls --fix"),
        ("ruff check && ls 2>&1 --fix", "ruff check -n && ls 2>&1 --fix"),
        ("(A=1 uv run ruff --config x check --fix)", "(A=1 uv run ruff --config x check -n)"),
        ("sh -c 'ruff check --fix \"a b\"'", "sh -c 'ruff check \"a b\" -n'"),
        ("make ruff check --fix", "make ruff check --fix"),
        ("echo 'ruff check --fix'", "echo 'ruff check --fix'"),
        ("ruff format --fix check", "ruff format --fix check"),
    ],
)
def test_only_the_arguments_of_the_program_are_edited(command, edited):
    def edit(arguments):
        return shell.with_flags(shell.without(arguments, ["--fix"]), "-n")

    assert shell.edit_arguments(command, [RUFF], edit) == edited


@pytest.mark.parametrize(
    ("command", "is_hidden"),
    [
        ("ruff check | head", True),
        ("ruff check > out", True),
        ("sh -c 'ruff check | head'", True),
        ("ruff check 2>&1 || true", False),
        ("ruff check --exclude 'a | b > c'", False),
        ('ruff check "$(git ls-files | head)"', False),
    ],
)
def test_output_that_goes_elsewhere_is_noticed(command, is_hidden):
    assert (shell.has_pipe(command, RUFF) or shell.redirects_output(command, RUFF)) == is_hidden


def test_each_assignment_of_a_variable_gets_the_prefix():
    command = "export P=a; XP=b env P=c sh -c 'P=d run'; echo 'set P=e'"
    expected = "export P=+a; XP=b env P=+c sh -c 'P=+d run'; echo 'set P=e'"
    assert shell.prefix_assignments(command, "P", "+") == expected
