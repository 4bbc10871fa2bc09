"""YAML 1.2 on top of PyYAML, which reads 1.1 and sets no limits of its own."""

import re
from typing import Any

import yaml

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
