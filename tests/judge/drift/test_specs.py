import json
from textwrap import dedent

import pytest
import yaml

from haltwright.source.openapi import differences
from haltwright.source.openapi.documents import Documents
from haltwright.source.openapi.graph import SpecGraph
from haltwright.system.text import Unreadable
from tests.support import samples

SPEC = dedent("""\
    openapi: 3.0.3
    info: {title: Shop, version: "1"}
    security: [{token: [read]}]
    paths:
      /orders/{id}:
        parameters:
          - {name: id, in: path, required: true, schema: {type: integer}}
        get:
          summary: One order
          parameters:
            - {name: X-Trace, in: header, schema: {type: string}}
            - {name: full, in: query, schema: {type: string, enum: [yes, no], default: no}}
          responses:
            200:
              content:
                application/json:
                  schema: {$ref: "#/components/schemas/Order"}
            404: {description: Unknown}
    components:
      securitySchemes:
        token: {type: http, scheme: bearer}
      schemas:
        Order:
          required: [total, parts]
          properties:
            total: {type: number, minimum: 0, exclusiveMinimum: true}
            description: {type: string, nullable: true}
            parts: {type: array, items: {$ref: "#/components/schemas/Order"}}
            payment: {oneOf: [{type: string}, {$ref: "card.yaml#/Card"}]}
""")
CARD = "Card: {properties: {number: {type: string}}}\n"
SWAGGER = dedent("""\
    swagger: "2.0"
    paths:
      /pets:
        post:
          parameters: [{$ref: "#/parameters/body"}]
          responses: {default: {description: Fine}}
    parameters:
      body: {name: pet, in: body, schema: {$ref: "#/definitions/Pet"}}
    definitions:
      Pet: {properties: {age: {type: integer}}}
""")
SERVICE = """
    from fastapi import FastAPI
    from pydantic import BaseModel

    app = FastAPI()


    class Order(BaseModel):
        total: float
        note: str | None = None


    @app.get("/orders/{number}")
    def read_order(number: int, full: bool = False) -> Order:
        return Order(total=number)
"""


def graph(text, card=CARD):
    files = {"api/spec.yaml": text, "api/card.yaml": card.encode()}
    files["api/spec.yaml"] = text if isinstance(text, bytes) else text.encode()
    return SpecGraph(Documents("api/spec.yaml", files.get))


def changes(old, new, **files):
    return [difference.what for difference in differences(graph(old), graph(new, **files))]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Order", "Purchase"),
        ("token", "bearerAuth"),
        ("[total, parts]", "[parts, total]"),
        ("[yes, no]", '["no", "yes"]'),
        ("200:", '"200":'),
        ("X-Trace, in: header", "x-trace, required: false, in: header"),
        ("One order", "An order"),
        ("3.0.3", "3.1.0"),
        ("type: string, nullable: true", "type: ['null', string]"),
        ("minimum: 0, exclusiveMinimum: true", "exclusiveMinimum: 0.0"),
        ('{$ref: "card.yaml#/Card"}', "{properties: {number: {type: string}}}"),
        (
            '{type: string}, {$ref: "card.yaml#/Card"}',
            '{$ref: "./card.yaml#/Card"}, {type: string}',
        ),
        ('{$ref: "card.yaml#/Card"}', '{allOf: [{$ref: "card.yaml#/Card"}], description: A card}'),
        ("\n", "\r\n"),
    ],
)
def test_another_spelling_is_no_drift(old, new):
    assert old in SPEC
    assert changes(SPEC, SPEC.replace(old, new)) == []


def test_json_in_another_order_and_encoding_is_no_drift():
    table = yaml.safe_load(SPEC.replace("yes, no], default: no", "'yes', 'no'], default: 'no'"))
    text = json.dumps(table, sort_keys=True, indent="\t")
    assert changes(SPEC, text.encode("utf-16")) == changes(SPEC, text.encode("utf-8-sig")) == []


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("type: number", "type: string", 'total > type changed from "number" to "string"'),
        ("[total, parts]", "[total]", 'required lost "parts"'),
        ("description: {type: string,", "remark: {type: string,", "lost `description`"),
        ("default: no", "default: yes", 'full > schema > default changed from "no" to "yes"'),
        ("in: query,", "in: query, required: true,", "query parameter full gained `required`"),
        ("404:", "410:", "responses lost `404`"),
        ("    get:", "    post:", "lost `GET /orders/{}`"),
        ("security: [{token: [read]}]", "", "lost `security`"),
        ("[read]", "[write]", 'scopes lost "read"'),
        (", nullable: true", "", "description > type changed"),
        ("card.yaml#/Card", "https://example.org/card", "gained `$ref`"),
    ],
)
def test_a_change_of_meaning_is_named(old, new, what):
    assert any(what in message for message in changes(SPEC, SPEC.replace(old, new)))


def test_a_change_in_another_file_is_placed_there():
    card = "\nCard:\n  properties:\n    number:\n      type: integer\n"
    found = differences(graph(SPEC), graph(SPEC, card))
    assert [(finding.path, finding.line) for finding in found] == [("api/card.yaml", 5)]


def test_swagger():
    assert changes(SWAGGER, SWAGGER.replace("Pet", "Animal").replace("name: pet", "name: it")) == []
    assert len(changes(SWAGGER, SWAGGER.replace("integer", "string"))) == 1


@pytest.mark.parametrize("text", ["", "a: [", b"\xff\x00", SPEC.replace("#/Card", "#/Cart")])
def test_a_bad_spec_is_an_error_that_names_it(text):
    with pytest.raises(Unreadable, match=r"api/spec\.yaml"):
        graph(text)


def test_a_spec_file_is_guarded_on_a_step_and_found_by_its_name(project):
    project.create({**samples.TODOS, "openapi.yaml": SPEC, "card.yaml": CARD})
    project.write({"card.yaml": CARD.replace("string", "integer")})
    result = project.haltwright("drift", "--json")
    assert (result.code, [finding["kind"] for finding in result.json["findings"]]) == (1, ["spec"])
    listed = ("--set", "drift.openapi=openapi.yaml")
    assert "spec-drift" in project.check({}, *listed).rules
    assert "can no longer be read" in project.check({"card.yaml": "{"}, *listed).out
    assert project.haltwright("drift", "--set", "drift.openapi=opnapi.yaml").code == 2


def test_a_fastapi_service_keeps_its_interface(project):
    command = "python -c 'import json, shop; print(json.dumps(shop.app.openapi()))'"
    config = f'[checks]\n[drift]\nopenapi_run = ["{command}"]\n'
    project.create({"shop.py": SERVICE, "haltwright.toml": config})
    renamed = SERVICE.replace("Order", "Purchase").replace("read_order", "one_purchase")
    project.write({"shop.py": renamed.replace("note: str | None = None", "note: str")})
    findings = project.haltwright("drift", "--json").json["findings"]
    about_spec = [finding["message"] for finding in findings if finding["kind"] == "spec"]
    assert about_spec
    assert all("note" in message for message in about_spec)


def test_a_plan_or_spec_that_changed_upstream_is_reported(project):
    project.create({**samples.TODOS, "openapi.yaml": SWAGGER, "spec.md": "1. Be kind.\n"})
    settings = ("--set", "drift.openapi=openapi.yaml", "--set", "spec=spec.md")
    agent = f"agents.builder.run={project.agent(samples.DO_ONE)}"
    project.run(*settings, "--set", agent, "--set", "limits.iterations=1", "--set", "protocol=loop")
    project.commit({"spec.md": "1. Be\n   kind.\n"})
    assert project.haltwright("drift", "--name", "campaign").code == 0
    project.commit({"spec.md": "1. Be brief.\n", "openapi.yaml": SWAGGER.replace("age", "size")})
    for args in ((), ("--name", "campaign")):
        findings = project.haltwright("drift", "--json", *args).json["findings"]
        assert {(finding["kind"], finding["path"]) for finding in findings} == {
            ("spec", "spec.md"),
            ("spec", "openapi.yaml"),
        }
