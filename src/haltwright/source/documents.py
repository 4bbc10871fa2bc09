"""Tools' config files as tables. Each reader gives None for text that it cannot make one of."""

import configparser
import json
import re
import tomllib
from typing import Any

import yaml

Table = dict[str, Any]

_JSON_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.S)
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


def toml(text: str) -> Table | None:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return None


def ini(text: str) -> Table | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError):
        return None
    return {name: dict(parser[name]) for name in parser.sections()}


def jsonc(text: str) -> Table | None:
    """JSON with comments and trailing commas, as in `tsconfig.json`."""
    for extras in (_JSON_EXTRAS, _TRAILING_COMMA):
        text = extras.sub(lambda found: found[1] or "", text)
    try:
        return _table(json.loads(text))
    except (ValueError, RecursionError):
        return None


def yml(text: str) -> Table | None:
    try:
        return _table(yaml.safe_load(text))
    except (yaml.YAMLError, ValueError, RecursionError):
        return None


def _table(value: object) -> Table | None:
    return value if isinstance(value, dict) else None
