from tests.support.project import predicate

BRANCH = "refactor/campaign"


def lint(rules):
    return f"""
        until = ["lint == 0"]
        replays = 0
        [checks.tests]
        run = "python -m pytest"
        [checks.lint]
        run = "ruff check --select {rules} --target-version py311 lib"
        fix = "ruff check --select {rules} --target-version py311 --fix --unsafe-fixes lib"
    """


def test_only_the_harmful_rule_in_the_harmful_file_is_set_aside(project):
    project.create(
        {
            "haltwright.toml": lint("F401,UP004"),
            "lib/a.py": "import os\nfrom json import JSONDecodeError\nclass A(object):\n    pass",
            "lib/b.py": "import sys\nB = 1\n",
            "lib/c.py": "import re\nC = 1\n",
            "test_it.py": """
                from pkgutil import resolve_name
                def test_it():  # computed, so that only running it shows the harm
                    assert resolve_name("lib." + "a" + ":JSONDecodeError")
            """,
        }
    )
    result = project.run()
    assert (result.code, result.json["outcome"]) == (1, "partial")
    assert (result.json["before"]["lint"], result.json["after"]["lint"]) == (5, 2)
    [aside] = predicate(result)["set_aside"]
    assert (aside["rule"], aside["path"]) == ("F401", "lib/a.py")
    assert "JSONDecodeError" in aside["reason"]
    assert [subject[:9] for subject in project.subjects(BRANCH)] == ["Fix F401:", "Fix UP004"]
    assert "class A:" in project.show(BRANCH, "lib/a.py")


def test_a_fix_is_judged_with_the_fixes_for_what_it_uncovers(project):
    project.create(
        {
            "haltwright.toml": lint("F401,UP045"),
            "lib/a.py": "from typing import Optional\ndef f(x: Optional[int]):\n    return x\n",
            "test_it.py": "from lib.a import f\ndef test_it():\n    assert f(1) == 1",
        }
    )
    assert project.run().json["outcome"] == "converged"
    assert len(project.subjects(BRANCH)) == 1
    assert project.show(BRANCH, "lib/a.py") == "def f(x: int | None):\n    return x"


def test_a_rewrite_keeps_arguments_nesting_and_encoding(project):
    config = """
        until = ["old == 0"]
        [checks.old]
        language = "python"
        pattern = "old($$$ARGS)"
        rewrite = "new($$$ARGS)"
    """
    code = "# coding: latin-1\r\nx = old('é',  old(1), k=2)  # old(3)\r\ny = old()\r\n"
    project.create({"haltwright.toml": config, "a.py": code.encode("latin-1")})
    assert project.run().json["outcome"] == "converged"
    project.git("merge", "--quiet", BRANCH)
    expected = "# coding: latin-1\r\nx = new('é',  new(1), k=2)  # old(3)\r\ny = new()\r\n"
    assert (project.path / "a.py").read_bytes() == expected.encode("latin-1")


def test_any_codemod_is_bisected_by_file(project):
    config = """
        until = ["todos == 0"]
        [checks.todos]
        run = "grep -Hn TODO *.txt"
        format = "lines"
        fix = "sed -i s/TODO/done/ *.txt"
        [checks.pinned]
        run = "grep -q TODO c.txt"
    """
    project.create({"haltwright.toml": config} | {f"{name}.txt": "TODO" for name in "abcde"})
    result = project.run()
    assert [fix["path"] for fix in result.json["set_aside"]] == ["c.txt"]
    assert result.json["after"]["todos"] == len(project.subjects(BRANCH)) == 1


def test_modernize_repairs_a_suite_that_cannot_be_collected(project):
    project.create(
        {
            "pyproject.toml": "[project]\nrequires-python = '>=3.8'\n[tool.ruff.format]",
            "src/lib/__init__.py": """
                import collections
                from collections import OrderedDict, Sized


                class Box(Sized):
                    def __len__(self):
                        return len(OrderedDict())


                def is_mapping(value):
                    return isinstance(value, collections.Mapping)
            """,
            "tests/test_lib.py": """
                import lib

                def test_it():
                    assert lib.is_mapping({}) and not lib.Box()
            """,
        }
    )
    result = project.run("--recipe", "modernize", "--set", "replays=0")
    assert (result.json["outcome"], result.json["before"]["tests"]) == ("converged", 1)
    assert "from collections.abc import Sized" in project.show(
        result.json["head"], "src/lib/__init__.py"
    )
    assert project.haltwright("verify", result.json["certificate"]).code == 0


def test_a_project_in_a_subfolder(project):
    config = (
        'until = ["old == 0"]\n[checks.old]\nlanguage = "python"\npattern = "f()"\nrewrite = "g()"'
    )
    project.create({"sub dir/haltwright.toml": config, "sub dir/é.py": "f()", "other.py": "f()"})
    assert project.haltwright("run", cwd="sub dir").code == 0
    assert (project.show(BRANCH, "sub dir/é.py"), project.show(BRANCH, "other.py")) == (
        "g()",
        "f()",
    )


def test_fixes_that_no_test_vouches_for_come_with_a_warning(project):
    files = {
        "haltwright.toml": lint("F401"),
        "lib/a.py": "import os",
        "test_it.py": "import absent",
    }
    result = project.create(files).run()
    assert "test_it.py cannot be loaded: ModuleNotFoundError" in result.err
    assert "not one test passes" in result.json["reason"]
