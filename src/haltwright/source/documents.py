"""TOML, JSON, YAML and INI as plain data, within the limits that `docs/limits.md` states."""

import configparser
import fnmatch
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import yaml

from haltwright.model.text import one_line
from haltwright.system.text import Unreadable

Table = dict[str, Any]
T = TypeVar("T")

DEEPEST = 100  # so that any code may recurse over what is read
TOO_DEEP = f"it is nested more than {DEEPEST} levels deep"
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
# The time that tomllib needs grows with the square of a key's length.
_LONG_KEY = re.compile(
    rf"(?:^|[\[{{,])[ \t]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{DEEPEST}}}", re.MULTILINE
)
_STRING = r'("(?:\\.|[^"\\])*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[}}\]])", re.DOTALL)


def parse_toml(text: str, name: str) -> Table:
    if _LONG_KEY.search(text):
        raise Unreadable(f"{name} is not valid TOML: {TOO_DEEP}")
    return dict(_parsed(tomllib.loads, text, f"{name} is not valid TOML"))


def parse_json(text: str, name: str) -> Any:
    data = _parsed(json.loads, text, f"{name} is not valid JSON")
    if re.search(r"\\u[dD]", text):  # an escape may be half of a character, which cannot be stored
        return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    return data


def parse_yaml(text: str, name: str) -> Any:
    from haltwright.source.documents import load  # PyYAML is slow to import, and seldom needed

    return _parsed(lambda text: load(text, DEEPEST), text, f"{name} is not valid YAML")


def _parsed(parse: Callable[[str], Any], text: str, failure: str) -> Any:
    try:
        data = parse(text)
    except RecursionError:
        raise Unreadable(f"{failure}: {TOO_DEEP}") from None
    except ValueError as error:
        raise Unreadable(f"{failure}: {one_line(str(error))}") from None
    if _is_too_deep(data):
        raise Unreadable(f"{failure}: {TOO_DEEP}")
    return data


def _is_too_deep(data: object) -> bool:
    level: list[Any] = [[data]]
    for _ in range(DEEPEST + 1):
        inside = (it for each in level for it in (each.values() if type(each) is dict else each))
        level = [it for it in inside if isinstance(it, dict | list | tuple)]
    return bool(level)


def table_at(table: Table, *keys: str) -> Table:
    """The table under these keys; an empty one if there is none, or something else."""
    for key in keys:
        table = inner if isinstance(inner := table.get(key), dict) else {}
    return table


def values_at(table: Table, places: Iterable[str], kind: type[T]) -> list[T]:
    """The values of one type at dotted places, whose keys may be globs: `target.*.dependencies`."""
    found: list[T] = []
    for place in places:
        key, _, rest = place.partition(".")
        for name in fnmatch.filter(table, key):
            if rest:
                found += values_at(table_at(table, name), [rest], kind)
            elif isinstance(table[name], kind):
                found.append(table[name])
    return found


# Other tools' config files. Each of these gives None for text that it cannot make a table of.


def toml(text: str) -> Table | None:
    return _table(parse_toml, text)


def yml(text: str) -> Table | None:
    return _table(parse_yaml, text)


def jsonc(text: str) -> Table | None:
    """JSON with comments and trailing commas, as in `tsconfig.json`."""
    for extras in (_COMMENT, _TRAILING_COMMA):
        text = extras.sub(lambda found: found[1] or "", text)
    return _table(parse_json, text)


def ini(text: str) -> Table | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError):
        return None
    return {name: dict(parser[name]) for name in parser.sections()}


def _table(parse: Callable[[str, str], Any], text: str) -> Table | None:
    try:
        data = parse(text, "")
    except Unreadable:
        return None
    return data if isinstance(data, dict) else None


_MOST_REPEATED = 16 * 2**20  # characters that aliases may stand for
# `no` and `2024-01-01` are strings, and `1e3` is a number.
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


def load(text: str, deepest: int) -> Any:
    """Fails as `json.loads` does: with a ValueError, or a RecursionError if it is too deep."""
    try:
        _require_bounds(text, deepest)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise ValueError(_explained(error, text)) from None
    except yaml.YAMLError as error:
        raise ValueError(error) from None
    except (LookupError, AttributeError, TypeError):
        raise ValueError("a value does not fit its tag") from None


def _require_bounds(text: str, deepest: int) -> None:
    """Before any value is built: libyaml builds them by recursion, and aliases can multiply."""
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
        if len(unclosed) > deepest:
            raise RecursionError
        if repeated > _MOST_REPEATED:
            raise ValueError(f"its aliases stand for more than {_MOST_REPEATED // 2**20} MB")


def _index(mark: Any) -> int:
    return int(mark.index)


def _explained(error: yaml.MarkedYAMLError, text: str) -> str:
    if not (mark := error.problem_mark):
        return str(error)
    line = "".join(text.splitlines()[mark.line : mark.line + 1])
    is_tabbed = "\t" in line[: len(line) - len(line.lstrip())]
    said = ", ".join(filter(None, [error.context, error.problem]))
    return f"line {mark.line + 1}: {'indent with spaces, not tabs' if is_tabbed else said}"
