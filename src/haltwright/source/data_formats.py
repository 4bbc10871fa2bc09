"""Parses TOML, JSON, YAML and INI into plain data, within the limits in `docs/limits.md`."""

import ast
import configparser
import fnmatch
import itertools
import json
import re
import tomllib
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import yaml

from haltwright.model.text import one_line
from haltwright.system.text import Unreadable, normalize_newlines

Table = dict[str, Any]
T = TypeVar("T")

_MAX_DEPTH = 100  # so that any code may recurse over what is read
_TOO_DEEP = f"it is nested more than {_MAX_DEPTH} levels deep"
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
# The time that tomllib needs grows with the square of a key's length.
_LONG_KEY = re.compile(
    rf"(?:^|[\[{{,])[ \t]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{_MAX_DEPTH}}}", re.MULTILINE
)
_STRING = r'("(?:\\.|[^"\\])*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[}}\]])", re.DOTALL)

_MAX_ALIAS_SIZE = 16 * 2**20  # characters that YAML aliases may expand to
# YAML 1.2's scalars: `no` and `2024-01-01` are strings, and `1e3` is a number.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*+)",
    "float": r"[-+]?(\.[0-9]++|(0|[1-9][0-9]*+)(\.[0-9]*+)?)([eE][-+]?[0-9]++)?",
    "merge": r"<<",
}
_Loader: Any = type(
    "Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {"yaml_implicit_resolvers": {}}
)
for _tag, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


def parse_toml(text: str, name: str) -> Table:
    if _LONG_KEY.search(text):
        raise Unreadable(f"{name} is not valid TOML: {_TOO_DEEP}")
    return dict(_parse(tomllib.loads, text, f"{name} is not valid TOML"))


def parse_json(text: str, name: str) -> Any:
    data = _parse(json.loads, text, f"{name} is not valid JSON")
    if re.search(r"\\u[dD]", text):  # an escape may be half of a character, which cannot be stored
        return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    return data


def parse_yaml(text: str, name: str) -> Any:
    return _parse(_load_yaml, text, f"{name} is not valid YAML")


def _parse(parse: Callable[[str], Any], text: str, failure: str) -> Any:
    try:
        data = parse(text)
    except RecursionError:
        raise Unreadable(f"{failure}: {_TOO_DEEP}") from None
    except ValueError as error:
        raise Unreadable(f"{failure}: {one_line(str(error))}") from None
    if _is_too_deep(data):
        raise Unreadable(f"{failure}: {_TOO_DEEP}")
    return data


def _is_too_deep(data: object) -> bool:
    containers: list[Any] = [[data]]
    for _ in range(_MAX_DEPTH + 1):
        values = itertools.chain.from_iterable(
            container.values() if isinstance(container, dict) else container
            for container in containers
        )
        containers = [value for value in values if isinstance(value, dict | list | tuple)]
    return bool(containers)


def table_at(table: Table, *keys: str) -> Table:
    """Return the table under these keys, or an empty one if there is no table there."""
    for key in keys:
        value = table.get(key)
        table = value if isinstance(value, dict) else {}
    return table


def values_at(table: Table, paths: Iterable[str], kind: type[T]) -> list[T]:
    """List the values of one type at dotted keys, which may be globs: `target.*.dependencies`."""
    found: list[T] = []
    for path in paths:
        key, _, rest = path.partition(".")
        for name in fnmatch.filter(table, key):
            if rest:
                found += values_at(table_at(table, name), [rest], kind)
            elif isinstance(table[name], kind):
                found.append(table[name])
    return found


# Readers for other tools' config files. Each returns None for text that is not a valid table.


def toml(text: str) -> Table | None:
    return _parse_table(parse_toml, text)


def yml(text: str) -> Table | None:
    return _parse_table(parse_yaml, text)


def jsonc(text: str) -> Table | None:
    """Parse JSON with comments and trailing commas, as in `tsconfig.json`."""
    for extras in (_COMMENT, _TRAILING_COMMA):
        text = extras.sub(lambda found: found[1] or "", text)
    return _parse_table(parse_json, text)


def ini(text: str) -> Table | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(normalize_newlines(text))
    except (configparser.Error, AttributeError):
        return None
    return {name: dict(parser[name]) for name in parser.sections()}


def python(text: str) -> ast.Module | None:
    """Parse settings that are written as code, such as `setup.py`, without running them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parse_table(parse: Callable[[str, str], Any], text: str) -> Table | None:
    try:
        data = parse(text, "")
    except Unreadable:
        return None
    return data if isinstance(data, dict) else None


def _load_yaml(text: str) -> Any:
    """Load YAML, failing as `json.loads` does: with a ValueError, or RecursionError if too deep."""
    try:
        _check_yaml_limits(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise ValueError(_describe_yaml_error(error, text)) from None
    except yaml.YAMLError as error:
        raise ValueError(error) from None
    except (LookupError, AttributeError, TypeError):
        raise ValueError("a value does not fit its tag") from None


def _check_yaml_limits(text: str) -> None:
    """Check depth and size before loading: libyaml recurses, and aliases can multiply."""
    sizes: dict[str, int] = {}  # of each anchored value, with its own aliases written out
    unclosed: list[tuple[str, int]] = []  # each value's anchor, and where it starts
    repeated = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in unclosed):
                raise ValueError(f"the alias *{event.anchor} refers to itself")
            repeated += sizes.get(event.anchor or "", 0)
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
            unclosed.append((event.anchor or "", _index(event.start_mark) + repeated))
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            sizes[anchor] = _index(event.end_mark) + repeated - start
        if len(unclosed) > _MAX_DEPTH:
            raise RecursionError
        if repeated > _MAX_ALIAS_SIZE:
            raise ValueError(f"its aliases stand for more than {_MAX_ALIAS_SIZE // 2**20} MB")


def _index(mark: Any) -> int:
    return int(mark.index)


def _describe_yaml_error(error: yaml.MarkedYAMLError, text: str) -> str:
    if not (mark := error.problem_mark):
        return str(error)
    line = "".join(text.splitlines()[mark.line : mark.line + 1])
    is_tabbed = "\t" in line[: len(line) - len(line.lstrip())]
    problem = ", ".join(part for part in (error.context, error.problem) if part)
    return f"line {mark.line + 1}: {'indent with spaces, not tabs' if is_tabbed else problem}"
