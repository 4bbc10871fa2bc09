"""The recipes `split` and `strict`. Only the model is scripted."""

import json

import pytest

from tests.support.toolchains import install_node_modules


def functions(first, last):
    return "".join(f"def step_{n}(a):\n    return a + {n}\n\n\n" for n in range(first, last))


def test_split_converges_once_the_old_names_are_kept(project):
    pyproject = '[project]\nname = "steps"\nversion = "1"\n'
    project.create(
        {"pyproject.toml": pyproject, "steps/__init__.py": "", "steps/all.py": functions(0, 130)}
    )
    names = ", ".join(f"step_{n}" for n in range(120, 130))
    agent = project.agent(f"""
        if role == "solver":
            kept = "from steps.late import {names}  # noqa: F401\\n" if turn > 1 else ""
            write("steps/all.py", kept + {functions(0, 120)!r})
            write("steps/late.py", {functions(120, 130)!r})
    """)
    result = project.run("--recipe", "split", "--agent", agent)
    assert (result.json["outcome"], result.json["before"]["size"]) == ("converged", 20)
    assert "step_129" in project.show("refactor/split", "steps/all.py")
    assert len(project.calls("solver")) == 2


def test_strict_says_what_it_needs(project):
    project.create({"go.mod": "module a\n", "a.go": "package a\n"})
    result = project.run("--recipe", "strict")
    assert (result.code, "tsconfig.json" in result.err) == (2, True)


TSCONFIG = {"compilerOptions": {"strict": False, "lib": ["es5"], "types": [], "skipLibCheck": True}}
STRICT = {
    "python": (
        {"calc.py": "def half(a):\n    return a / 2\n", "mypy.ini": "[mypy]\n"},
        'replace("calc.py", "(a):", "(a: float) -> float:")',
        'write("mypy.ini", "[mypy]\\nstrict = True\\n")',
    ),
    "typescript": (
        {
            "calc.ts": "export function half(a) {\n  return a / 2;\n}\n",
            "tsconfig.json": json.dumps(TSCONFIG),
            "package.json": "{}",
            ".gitignore": "node_modules\n",
        },
        'replace("calc.ts", "(a)", "(a: number)")',
        'replace("tsconfig.json", "false", "true")',
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("language", STRICT)
def test_strict_counts_from_the_start_and_ends_with_the_config(project, language):
    files, annotate, switch = STRICT[language]
    project.create(files)
    if language == "typescript":
        install_node_modules(project)
    agent = project.agent(f"if role == 'solver':\n    {annotate} if turn == 1 else {switch}")
    result = project.run("--recipe", "strict", "--agent", agent)
    assert (result.json["outcome"], result.json["before"]) == (
        "converged",
        {"types": 1, "switched": 1},
    )
    assert len(project.subjects("refactor/strict")) == 2
