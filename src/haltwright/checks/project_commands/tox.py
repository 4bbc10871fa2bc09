"""Reads tox's settings, from any of the files that can hold them."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from haltwright.checks.project_commands.script import (
    PROJECT,
    SITE_PACKAGES,
    UNKNOWN,
    Script,
    expand,
)
from haltwright.source import data_formats
from haltwright.source.data_formats import Table, table_at
from haltwright.system.tree import Tree

_CONDITION = re.compile(r"^[\w!{][\w!{}.,\s-]*:(\s+|$)")  # as in `py39-cov,!pypy: pytest`
_SUBSTITUTION = re.compile(r"(?<!\$)\{([^{}]*)\}")
_CONSTANTS = {  # by their names without underscores, since tox takes both spellings
    **dict.fromkeys(("toxinidir", "toxroot"), PROJECT),
    **dict.fromkeys(("envpython", "basepython"), "python"),
    "envsitepackagesdir": SITE_PACKAGES,
    "envbindir": "bin",
    "envtmpdir": "/tmp",
    "/": "/",
}


@dataclass(frozen=True)
class ToxConfig:
    path: str
    core: Table
    base: Table  # what every environment inherits
    environments: list[Table]
    sections: Table  # what `{[section]key}` refers to


def configs(tree: Tree) -> Iterator[ToxConfig]:
    in_pyproject = table_at(data_formats.toml(tree.text("pyproject.toml")) or {}, "tool", "tox")
    yield _from_ini("tox.ini", tree.text("tox.ini"), "tox")
    yield _from_ini("setup.cfg", tree.text("setup.cfg"), "tox:tox")
    yield _from_ini("pyproject.toml", str(in_pyproject.get("legacy_tox_ini", "")), "tox")
    yield _from_toml("pyproject.toml", in_pyproject)
    yield _from_toml("tox.toml", data_formats.toml(tree.text("tox.toml")) or {})


def scripts(tree: Tree) -> Iterator[Script]:
    """The commands of every environment, whichever factors they are for."""
    for config in configs(tree):
        for own in (config.base, *config.environments):
            environment = _Environment(config, config.base | own)
            for words in environment.commands():
                yield Script(config.path, shlex.join(words), environment.folder)


def _from_ini(path: str, text: str, core: str) -> ToxConfig:
    sections = data_formats.ini(text) or {}
    environments = [table for name, table in sections.items() if name.startswith("testenv:")]
    base = table_at(sections, "testenv")
    return ToxConfig(path, table_at(sections, core), base, environments, sections)


def _from_toml(path: str, table: Table) -> ToxConfig:
    environments = data_formats.values_at(table, ["env.*", "env_base.*"], dict)
    return ToxConfig(path, table, table_at(table, "env_run_base"), environments, {})


@dataclass(frozen=True)
class _Environment:
    config: ToxConfig
    settings: Table

    @property
    def folder(self) -> str:
        written = self.settings.get("changedir") or self.settings.get("change_dir") or ""
        choices = _lines(written)
        if not choices:
            return PROJECT
        is_conditional = choices != [str(written).strip()]
        folder = UNKNOWN if is_conditional else self._substitute(choices[0])
        return folder if folder.startswith("/") else f"{PROJECT}/{folder}"

    def commands(self) -> Iterator[list[str]]:
        written = self.settings.get("commands")
        if isinstance(written, list):
            commands = [self._toml_words(command) for command in written]
        else:
            commands = []
            text = self._substitute("\n".join(_lines(written)))
            for line in text.replace("\\\n", " ").splitlines():
                with suppress(ValueError):  # an unclosed quote, which tox would refuse too
                    commands.append(shlex.split(line, comments=True))
        # A leading dash marks a command that may fail, so the project is not held to it.
        yield from (words for words in commands if words and not words[0].startswith("-"))

    def _toml_words(self, value: Any) -> list[str]:
        if isinstance(value, list):
            return [word for item in value for word in self._toml_words(item)]
        if isinstance(value, dict):
            is_posargs = value.get("replace") == "posargs"
            return self._toml_words(value.get("default", [])) if is_posargs else [UNKNOWN]
        word = self._substitute(str(value))
        return word.split() if str(value).startswith("{posargs") else [word]

    def _substitute(self, text: str) -> str:
        return expand(text.replace(" []", " "), _SUBSTITUTION, self._value)

    def _value(self, substitution: re.Match[str]) -> str:
        name, _, rest = substitution[1].partition(":")
        if name == "posargs":
            return rest
        if name == "env":
            variable, has_default, default = rest.partition(":")
            return self._variables().get(variable, default if has_default else UNKNOWN)
        if name.startswith("["):
            section, _, key = substitution[1][1:].partition("]")
            value = table_at(self.config.sections, section).get(key)
            return UNKNOWN if value is None else "\n".join(_lines(value))
        return _CONSTANTS.get(name.replace("_", ""), UNKNOWN)

    def _variables(self) -> dict[str, str]:
        written = self.settings.get("setenv") or self.settings.get("set_env")
        if isinstance(written, dict):
            return {name: str(value) for name, value in written.items()}
        assignments = (line.partition("=") for line in _lines(written))
        return {name.strip(): value.strip() for name, _, value in assignments}


def _lines(setting: object) -> list[str]:
    """A setting's lines, without the factors that each is for."""
    lines = str(setting or "").splitlines()
    return [_CONDITION.sub("", line.strip()) for line in lines if line.strip()]
