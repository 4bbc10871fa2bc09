"""Reads the rules and variables of a Makefile. Make is never run."""

import re
from collections.abc import Iterator

from haltwright.checks.project_commands.script import PROJECT, UNKNOWN, Script, expand
from haltwright.system.text import normalize_newlines
from haltwright.system.tree import Tree

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
VARIABLES = ""  # stands for all that a Makefile holds outside its rules

_ASSIGNMENT = re.compile(r"(?:export |override )*([\w.-]+) ?(:{0,3}=|[?+!]=) ?([^#]*)")
_REFERENCE = re.compile(r"(?<!\$)\$(?:\(([^()$]*)\)|\{(?!UNKNOWN)([^{}$]*)\})")
_BUILT_IN = {"CURDIR": PROJECT, "PWD": PROJECT, "shell pwd": PROJECT, "MAKE": "make"}


def read_rules(tree: Tree) -> dict[str, str]:
    """Each target of the Makefile that make would read, with its prerequisites and recipe."""
    text = normalize_newlines(tree.text(_makefile(tree)))
    rules, targets = {VARIABLES: ""}, [VARIABLES]
    for line in text.replace("\\\n", " ").splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not line.startswith("\t"):
            rule = re.match(r"([^:=]+)::?(?![:=])([^#]*)", line)
            targets, line = (rule[1].split(), rule[2]) if rule else ([VARIABLES], line)
        for target in targets:
            rules[target] = rules.get(target, "") + " ".join(line.split()) + "\n"
    return rules


def scripts(tree: Tree) -> Iterator[Script]:
    """Each line of each recipe, as the shell would get it if make were given no variables."""
    rules = read_rules(tree)
    variables, lines = dict(_BUILT_IN), []
    for line in rules.pop(VARIABLES).splitlines():
        if assignment := _ASSIGNMENT.match(line):
            _assign(variables, *assignment.groups())
        else:
            lines.append(line)  # a conditional in a recipe ends its rule, for `read_rules`
    for rule in rules.values():
        lines += rule.splitlines()[1:]

    def value(reference: re.Match[str]) -> str:
        return variables.get(reference[1] or reference[2], UNKNOWN).strip()

    for line in lines:
        command = expand(line, _REFERENCE, value).replace("$$", "$").lstrip("@+ ")
        if not command.startswith("-"):  # it may fail, so the project is not held to it
            yield Script(_makefile(tree), command)


def _assign(variables: dict[str, str], name: str, operator: str, value: str) -> None:
    if operator == "+=":
        variables[name] = f"{variables.get(name, '')} {value}"
    elif operator == "?=":
        variables.setdefault(name, value)
    else:
        variables[name] = UNKNOWN if operator == "!=" else value


def _makefile(tree: Tree) -> str:
    return next((name for name in MAKEFILES if name in tree.entries), "")
