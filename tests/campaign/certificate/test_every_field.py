"""Whatever is changed in a certificate, `verify` fails, or names it as something not checked."""

import copy
import json
import sys

import pytest

import haltwright
from haltwright.model.certificate import Certificate
from tests.campaign.certificate.forging import certificate
from tests.support.project import Project
from tests.support.task_lists import DO, create, run, task

CONFIG = f"""
until = ["todos == 0"]
replays = 1
pipeline = ["engineer"]

[checks.tests]
run = "{sys.executable} -m unittest"
canary = false
"""
TEST = (
    "import unittest\n\nclass Case(unittest.TestCase):\n    def test_it(self):\n        assert 1\n"
)
SCHEMA = Certificate.model_json_schema()
COMMIT = "1" * 40
OBJECTION = {"id": "stub-1", "rule": "stub", "action": "reject", "message": "A stub."}
# What to put in a list that is empty in the real certificate, where any text will not do.
NEW_ITEMS = {
    "regressions": OBJECTION,
    "allowed": OBJECTION,
    "waivers": {"objection": OBJECTION, "by": "person"},
    "set_aside": {"check": "todos", "rule": "", "path": "src", "reason": "none"},
    "earlier_checkpoints": COMMIT,
    "amendments": {"key": "mode", "value": "gated", "since": COMMIT},
}


def fields(schema, value, path=()):
    """The path to each field of the model, by way of the first item of any list."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
    if "properties" in schema:
        for name, child in schema["properties"].items():
            yield from fields(child, value[name], (*path, name))
    elif isinstance(value, list) and value:
        yield from fields(schema.get("items") or schema["prefixItems"][0], value[0], (*path, 0))
    else:
        yield path


def changed(name, value):
    choices = {"format": 1, "lane": "B", "halting_certificate": "JUDGED", "directory": "src"}
    if name in choices:
        return choices[name]
    match value:
        case bool():
            return not value
        case int() | float():
            return value + 1
        case None:
            return 1
        case str():
            return COMMIT if len(value) == len(COMMIT) else f"{value}x"
        case list():
            return [NEW_ITEMS.get(name, "x")]
    return value | ({"replays": 1, "goal": "x"} if name == "config" else {"x": "x"})


def replaced(document, path):
    document = copy.deepcopy(document)
    parent = document
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = changed(path[-1], parent[path[-1]])
    return document


@pytest.mark.slow
def test_each_field_is_checked_or_said_not_to_be(tmp_path, monkeypatch):
    project = Project(tmp_path)
    create(
        project, task("T1", verify="`test -f src/T1.txt`"), config=CONFIG, files={"test_a.py": TEST}
    )
    honest = certificate(run(project, DO))
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)

    def verified(document):
        (tmp_path / "edited.json").write_text(json.dumps(document))
        return haltwright.verify(tmp_path / "edited.json", project.path)

    assert verified(honest).holds
    in_details = [("predicate", "details", "tasks", 0, key) for key in ("id", "title", "status")]
    unnoticed = []
    for path in [*fields(SCHEMA, honest), *in_details]:
        try:
            result = verified(replaced(honest, path))
        except haltwright.HaltwrightError:
            continue
        name = "subject.name" if path[0] == "subject" else path[1]
        is_listed = path not in in_details and f"`{name}`" in " ".join(result.unchecked)
        if result.holds and not (is_listed and (path[0] == "predicate" or path[-1] == "name")):
            unnoticed.append(path)
    assert unnoticed == []
