"""The files in `docs/` that are made from the source. `make docs` writes them."""

import functools
import importlib
import json
import pkgutil
import re

import haltwright.judge
from haltwright.judge.rules import all_rules
from haltwright.model.certificate import Certificate
from haltwright.model.config import Config
from tests.support.project import ROOT

DOCS = ROOT / "docs"
REQUIRED_PARTS = ("Why", "Example", "To allow")
INTRODUCTION = """\
# Rules

Each entry is the docstring of the rule's own file; `make docs` writes this page.
[The judge](guards.md) says how rules are applied and configured, and what none of them can see.
"""


@functools.cache
def rule_modules():
    """The module of each rule, which is the one that has the rule's name."""
    modules = {}
    for info in pkgutil.walk_packages(haltwright.judge.__path__, "haltwright.judge."):
        name = info.name.rpartition(".")[2].replace("_", "-")
        if name in all_rules():
            module = importlib.import_module(info.name)
            if any(value is all_rules()[name] for value in vars(module).values()):
                modules[name] = module
    return dict(sorted(modules.items()))


def rule_reference():
    table = ["| Rule | Default | Objects when |", "|---|---|---|"]
    entries = []
    for name, module in rule_modules().items():
        action = all_rules()[name].action
        summary = " ".join(module.__doc__.partition("\n\n")[0].split())
        table.append(f"| [`{name}`](#{name}) | {action} | {summary} |")
        text = re.sub(r"(?m)^(Why|Example|Passes|To allow):", r"**\1:**", module.__doc__.strip())
        path = module.__file__.rpartition("/haltwright/")[2]
        source = f"[`{path}`](../src/haltwright/{path})"
        entries.append(f"## {name}\n\n{text}\n\nDefault: {action}. Source: {source}.\n")
    return "\n".join([INTRODUCTION, *table, "", *entries])


def schema(model):
    return json.dumps(model.model_json_schema(), indent=2) + "\n"


GENERATED = {
    "certificate.schema.json": lambda: schema(Certificate),
    "config.schema.json": lambda: schema(Config),
    "rules.md": rule_reference,
}

if __name__ == "__main__":
    for file_name, make in GENERATED.items():
        (DOCS / file_name).write_text(make())
