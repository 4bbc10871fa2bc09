"""`[rules]`, `[expect]`, `[scope]` and a step's own permit."""

import re

import pytest

from haltwright.api.config_tables import with_settings
from haltwright.judge.change import Permit
from haltwright.judge.policy import settings_to_allow, validate_rules
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from tests.judge.guards.snippets import changed, guarded, rules
from tests.support import samples

WORK = "def f(x):\n    return g(x) + 1\n"
STUB = "def f(x):\n    pass\n"


def test_rules_are_set_by_path_through_the_command(project):
    files = dict.fromkeys(["a.py", "old/b.py", "old/v1.c.py"], WORK)
    project.create({**samples.TODOS, **files})
    project.write(dict.fromkeys(files, STUB))
    table = '[rules.stub]\n"old/**" = "off"\n"old/v1.c.py" = "review"\n'
    config = project.base / "rules.toml"
    config.write_text((project.path / "haltwright.toml").read_text() + table)
    result = project.check(None, "--config", config)
    found = {it["path"]: it["action"] for it in result.json["findings"]}
    assert (result.code, found) == (1, {"a.py": "reject", "old/v1.c.py": "review"})
    typo = project.check(None, "--set", "rules.stubs=off")
    assert typo.code == 2
    assert "Did you mean `stub`?" in typo.out + typo.err


@pytest.mark.parametrize(
    "table, said",
    [
        ({"stub": "of"}, "Did you mean `off`"),
        ({"stub": False}, "cannot be `False`"),
        ({"stub": {"a": {"py": "off"}}}, "in quotes"),
        ({"unmeasured": "off"}, "always rejects"),
    ],
)
def test_a_bad_setting_is_explained(table, said):
    with pytest.raises(HaltwrightError, match=said):
        validate_rules(Config.parse({"rules": table}))


@pytest.mark.parametrize("pattern", ["p.m.f", "p.m.*", "p.m", "f", "src/p/m.py"])
def test_what_is_expected_is_let_through_on_the_record(stage, pattern):
    config = f'[expect]\nsymbols = ["{pattern}"]'
    verdict = guarded(changed(stage, {"src/p/m.py": WORK}, {"src/p/m.py": STUB}, config))
    assert (verdict.verdict, [it.rule for it in verdict.allowed]) == ("accept", ["stub"])


def test_expecting_another_symbol_excuses_nothing(stage):
    config = '[expect]\nsymbols = ["p.m.ff", "q.m.f", "p.n.*"]'
    assert rules(stage, {"p/m.py": WORK}, {"p/m.py": STUB}, config) == {"stub"}


@pytest.mark.parametrize(
    "scope, permissions, left",
    [
        ({}, ["stub:db/a.b.py"], {"stub"}),
        ({}, ["stub:db/a.b.py", "stub:c.py", "docs"], set()),
        ({"allow": ["c.py"]}, ["stub:**"], {"out-of-scope"}),
        ({"allow": ["c.py"], "forbid": ["db"]}, ["stub:**", "db/a.b.py"], set()),
        ({"forbid": ["db/*.py"]}, ["stub:**", "db"], {"forbidden-path"}),
    ],
)
def test_a_permission_lifts_only_what_it_names(stage, scope, permissions, left):
    table = {"scope": scope}
    for permission in permissions:
        table = with_settings(table, settings_to_allow(Config.parse(table), permission))
    files = ["db/a.b.py", "c.py"]
    change = changed(stage, dict.fromkeys(files, WORK), dict.fromkeys(files, STUB))
    verdict = guarded(
        type(change)(change.repository, Config.parse(table), change.base, change.head)
    )
    assert {it.rule for it in verdict.findings} == left


def test_a_file_that_the_graph_admits_is_recorded(stage):
    files = {"auth.py": "import db\n", "db.py": "A = 1\n", "view.py": "import auth\n"}
    edits = {"db.py": "A = 2\n", "view.py": "import auth\nB = 1\n"}
    verdict = guarded(changed(stage, files, edits, '[scope]\nroots = ["auth.py"]'))
    assert (verdict.verdict, [it.path for it in verdict.allowed]) == ("accept", ["db.py"])
    config = '[scope]\nroots = ["auth.py"]\nforbid = ["db.py"]'
    assert "forbidden-path" in rules(stage, files, edits, config)


def test_a_step_is_held_to_what_it_declared(stage):
    edits = {"requirements.txt": "rich\n", "a.txt": "a\n"}
    assert not rules(stage, {}, edits, permit=Permit(("*.txt",), ("Rich>=1",)))
    narrow = Permit(("requirements.txt",), max_files=1)
    assert rules(stage, {}, edits, permit=narrow) == {"out-of-scope", "new-dependency", "too-large"}


@pytest.mark.parametrize(
    "path, text",
    [
        ("pyproject.toml", '[project.optional-dependencies]\ndev = ["old", @]\n'),
        ("pyproject.toml", '[dependency-groups]\ndev = ["old", @]\n'),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nold = "1"\n#@ = "1"\n'),
        ("Pipfile", '[packages]\nold = "*"\n#@ = "*"\n'),
        ("setup.py", 'setup(install_requires=["old[a]>=1", @], packages=["p"])\n'),
        ("setup.py", 'setup(extras_require={"dev": ["old", @]})\n'),
        ("setup.cfg", "[options]\ninstall_requires =\n  old\n  #fresh\n"),
        ("requirements/dev.in", "-r base.in\nold==1\n#fresh>=2\n"),
        (
            "Cargo.toml",
            '[target.\'cfg(unix)\'.dev-dependencies]\nold = "1"\n#@ = { version = "1" }\n',
        ),
        ("go.mod", "module a.org/a\nrequire (\n\ta.org/old v1.0.0\n#\ta.org/fresh v1.0.0\n)\n"),
        (
            "pom.xml",
            "<project><dependencies><!--<dependency><groupId>g</groupId>"
            "<artifactId>fresh</artifactId></dependency>--></dependencies></project>",
        ),
        ("build.gradle.kts", 'dependencies {\n#  implementation("g:fresh:1")\n}\n'),
    ],
)
def test_each_manifest_is_read(stage, path, text):
    grown = re.sub(r"#|<!--|-->", "", text).replace("@", '"fresh"')
    change = changed(stage, {path: text.replace("@", "")}, {path: grown})
    found = [it.message for it in guarded(change).findings if it.rule == "new-dependency"]
    assert len(found) == 1
    assert "fresh`" in found[0]


def test_what_is_no_new_dependency(stage):
    files = {"requirements.txt": "Old_Name==1\n", "web/package.json": "{}"}
    edits = {
        "requirements.txt": None,
        "pyproject.toml": '[project]\ndependencies = ["old-name"]\n'
        '[tool.setuptools.packages.find]\nwhere = ["src"]\n',
        "web/package.json": '{"dependencies": {"ui": "workspace:*"}}',
    }
    assert "new-dependency" not in rules(stage, files, edits)
