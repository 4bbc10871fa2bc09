"""The limits of `docs/limits.md`. Without them these inputs crash, or take hours."""

import json

import pytest

from haltwright import plans
from haltwright.checks.formats.base import NoMeasurement
from haltwright.model.errors import HaltwrightError
from haltwright.plans.schedule import waves
from haltwright.source import data_formats
from haltwright.source.openapi import differences
from haltwright.source.openapi.documents import Documents
from haltwright.source.openapi.graph import SpecGraph
from haltwright.system.text import LARGEST_FILE
from tests.inputs.readers import READERS

DEEP = "[" * 200_000 + "]" * 200_000
ALIASES = "\n".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60))
ENTITIES = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(60))
CASE = '<testsuite><testcase name="&e60;"/></testsuite>'
BEYOND = {
    "deep JSON": ("prd.json", DEEP, "more than 100 levels"),
    "deep YAML": ("openapi.yaml", "- " * 200_000, "more than 100 levels"),
    "deep TOML": ("fleet.toml", f"a = {DEEP}", "more than 100 levels"),
    "a long key": ("haltwright.toml", "a." * 500_000 + "a = 1", "more than 100 levels"),
    "a long number": ("haltwright.toml", "a = " + "9" * 5000, "not valid TOML"),
    "deep SARIF": ("sarif.json", f'{{"runs": {DEEP}}}', "no valid sarif report"),
    "aliases": ("openapi.yaml", f"x:\n  a0: &a0 a\n{ALIASES}", "more than 16 MB"),
    "a cycle": ("CLAUDE.md", "phuc_loop_config: &a\n  b: *a", r"\*a refers to itself"),
    "entities": ("junit.xml", f'<!DOCTYPE a [<!ENTITY e0 "a">{ENTITIES}]>{CASE}', "undefined"),
    "a large plan": ("tasks.md", "- [ ] a\n" * 600_000, "larger than 4 MB"),
    "many lines": ("tasks.md", "\n" * 50_001, "at most 50000 lines"),
    "many tasks": ("tasks.md", "- [ ] a\n" * 5001, "more than 5000 tasks"),
}


@pytest.mark.parametrize(("name", "text", "said"), BEYOND.values(), ids=BEYOND)
def test_what_is_beyond_a_limit_is_refused(name, text, said):
    with pytest.raises((HaltwrightError, NoMeasurement), match=said):
        READERS[name][1](text.encode())


@pytest.mark.parametrize("parse", [data_formats.parse_json, data_formats.parse_yaml])
def test_the_limit_of_nesting_is_exact(parse):
    assert parse("[" * 100 + "]" * 100, "it")
    with pytest.raises(HaltwrightError, match="100 levels"):
        parse("[" * 101 + "]" * 101, "it")


def test_half_of_a_character_is_replaced():
    assert data_formats.parse_json(r'["\ud83d", "\ud83d\ude00"]', "it") == ["?", "\U0001f600"]


@pytest.mark.parametrize("command", [["plan"], ["verify"], ["fleet", "run"], ["run", "--config"]])
def test_a_huge_file_is_refused(project, command):
    project.create({"a.txt": "a"})
    with (project.base / "huge").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    result = project.haltwright(*command, "../huge")
    assert (result.code, "is larger than 64 MB" in result.err) == (2, True)


def test_the_longest_plan_keeps_its_order():
    tasks = plans.read(b"- [ ] a\n" * 5000, "plan.md").tasks
    assert [unit.id for (unit,) in waves(tasks)] == [task.id for task in tasks]


def test_a_difference_is_found_at_the_far_side_of_a_long_ring_of_references():
    def spec(last):
        ring = [{"items": {"$ref": f"#/definitions/{(n + 1) % 2000}"}} for n in range(2000)]
        ring[-1]["type"] = last
        paths = {"/": {"get": {"schema": {"$ref": "#/definitions/0"}}}}
        text = json.dumps({"swagger": "2.0", "paths": paths, "definitions": ring})
        return SpecGraph(Documents("a.json", {"a.json": text.encode()}.get))

    (found,) = differences(spec("array"), spec("object"))
    assert found.what.endswith('type changed from "array" to "object".')
