"""`modernize` keeps to the oldest Python 3 that a project declares."""

import pytest

from haltwright.api.recipes import recipe
from haltwright.system.repository import Repository

PYTHON = "Programming Language :: Python ::"


@pytest.mark.parametrize(
    ("files", "oldest", "python_2"),
    [
        ({"setup.py": f"setup(classifiers=['{PYTHON} 3.10', '{PYTHON} 3.8'])"}, 8, False),
        ({"setup.py": "NEEDS = '>=3.9'\nsetup(python_requires=NEEDS)"}, 9, False),
        ({"setup.py": f"setup(python_requires='>=2.7', classifiers=['{PYTHON} 3.6'])"}, 6, True),
        ({"setup.py": "setup(python_requires='>=2.7, !=3.0.*, !=3.1.*')"}, 2, True),
        ({"setup.py": f"setup(python_requires='>=3.9', classifiers=['{PYTHON} 2.7'])"}, 9, False),
        ({"setup.cfg": f"[metadata]\nclassifiers =\n  {PYTHON} 2\n  {PYTHON} 3.7"}, 7, True),
        ({"pyproject.toml": f"[project]\nclassifiers = ['{PYTHON} 3.11']"}, 11, False),
        ({"pyproject.toml": "[tool.poetry.dependencies]\npython = '~2.7 || ^3.8'"}, 8, True),
        ({"pyproject.toml": "[tool.tox]\nenv_list = ['3.12', '3.9', 'lint']"}, 9, False),
        ({"tox.ini": "[tox]\nenvlist = py{27,310,38}-django{22,32}, docs # py36"}, 8, True),
        ({"tox.ini": "[tox]\nenvlist = py38", "ruff.toml": "target-version = 'py312'"}, 8, False),
    ],
)
def test_where_the_oldest_python_is_declared(project, files, oldest, python_2):
    project.create(files | {"shop/__init__.py": ""})
    repository = Repository.discover(project.path)
    table = recipe("modernize", repository, repository.require("HEAD"))
    assert f"--target-version py3{max(oldest, 7)} " in table["checks"]["lint"]["run"]
    assert f"run on Python 3.{oldest}," in table["goal"]
    assert ("Python 2 is dropped" in table["goal"]) == python_2


def test_python_2_is_dropped_aloud_and_python_3_5_gets_no_f_string(project):
    project.create(
        {
            "tox.ini": "[tox]\nenvlist = py27, py35",
            "shop.py": "def greet(name):\n    return u'Hi {}'.format(name)\n",
            "test_shop.py": "import shop\ndef test_it():\n    assert shop.greet('a') == 'Hi a'",
        }
    )
    result = project.run("--recipe", "modernize", "--set", "replays=0")
    assert "Python 2 is dropped" in result.err
    assert project.show(result.json["head"], "shop.py").endswith("return 'Hi {}'.format(name)")
