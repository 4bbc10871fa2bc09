"""What programs rely on may grow, and nothing may leave it."""

import inspect
from pathlib import Path

import click

import haltwright
from haltwright.cli.main import haltwright as root
from haltwright.model.certificate import Predicate
from haltwright.model.config import Config

SNAPSHOT = Path(__file__).with_name("surface.txt")


def commands(command, path):
    yield path
    for parameter in command.params:
        positional = isinstance(parameter, click.Argument)
        yield from (f"{path} {name.upper() if positional else name}" for name in parameter.opts)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def keys(label, model):
    schema = model.model_json_schema()
    for table in (schema, *schema.get("$defs", {}).values()):
        yield from (f"{label} {table['title']}.{key}" for key in table["properties"])


def surface():
    yield from commands(root, "haltwright")
    yield from keys("config", Config)
    yield from keys("certificate", Predicate)
    for name in haltwright.__all__:
        public = getattr(haltwright, name)
        yield f"library {name}"
        if inspect.isfunction(public):
            yield from (f"library {name}({each})" for each in inspect.signature(public).parameters)
        elif hasattr(public, "model_fields"):
            yield from keys("result", public)


def test_the_public_surface_is_as_recorded():
    recorded, now = set(SNAPSHOT.read_text().splitlines()), set(surface())
    assert recorded - now == set(), "released names must keep working"
    assert now - recorded == set(), f"add these to {SNAPSHOT.name}, if they are meant to be public"
