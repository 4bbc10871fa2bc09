"""`skill install`."""

import re
import shlex

import yaml

from haltwright.api.config_tables import with_settings
from haltwright.cli.main import haltwright
from haltwright.model.config import Config


def installed(project):
    home = project.base / "home"
    return sorted(str(path.parent.relative_to(home)) for path in home.rglob("SKILL.md"))


def test_it_overwrites_nothing_unasked(project):
    project.path.mkdir()
    assert project.haltwright("skill", "install", "--web").code == 0
    assert installed(project) == [".agents/skills/haltwright-web", ".claude/skills/haltwright-web"]
    assert project.haltwright("skill", "install", "--web").out.count("up to date") == 2

    edited = project.base / "home/.claude/skills/haltwright-web/SKILL.md"
    edited.write_text("mine")
    result = project.haltwright("skill", "install")
    assert result.code == 2 and str(edited) in result.err
    assert (edited.read_text(), len(installed(project))) == ("mine", 2)
    assert project.haltwright("skill", "install", "--force").code == 0
    assert edited.read_text() != "mine" and len(installed(project)) == 4


def test_every_command_and_setting_in_a_skill_exists(project):
    project.path.mkdir()
    result = project.haltwright("skill", "install", "--python", "--to", "here", "--json")
    (path,) = result.json["skills"]
    _, front, body = (project.path / path).read_text().split("---\n", 2)
    assert yaml.safe_load(front)["name"] == "haltwright-python"
    snippets = [
        shlex.split(each)
        for each in re.findall(r"(?m)(?:`|^)((?:haltwright |--set |--mode )[^`\n]+)", body)
    ]
    assert len(snippets) > 15
    for words in snippets:
        name, *args = words[1:] if words[0] == "haltwright" else ["run", *words]
        parsed = haltwright.get_command(None, name).make_context(name, args).params
        Config.parse(with_settings({}, parsed.get("settings", {})))
