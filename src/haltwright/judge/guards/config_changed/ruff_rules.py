"""Reads which rules ruff's settings select."""

import re
from collections.abc import Iterable

from haltwright.judge.guards.config_changed.settings import Key, Settings

# What every release has had on by default. `hidden_findings` covers what later ones added.
_DEFAULT_SELECTION = ("E4", "E7", "E9", "F")
# The rules that a setting, or a plugin's table, configures.
_CONFIGURES = {
    "line-length": "E501",
    "mccabe": "C901",
    "pylint": "PL",
    "isort": "I",
    "pydocstyle": "D",
    "pep8-naming": "N",
    "flake8-annotations": "ANN",
    "flake8-bugbear": "B",
    "flake8-quotes": "Q",
    "flake8-tidy-imports": "TID",
}


def keeps_selection(old: Settings, new: Settings) -> bool:
    """Whether every rule that was selected still is, by `select` or `extend-select`."""
    if ("extend",) in old and (("select",) in old) != (("select",) in new):
        return False  # `select` drops what the other file selects
    return keeps_codes(_selection(old), _selection(new))


def keeps_codes(old: Iterable[str] | None, new: Iterable[str] | None) -> bool:
    """Whether a `select` covers all that an earlier one did. None stands for the default."""
    before, after = (_DEFAULT_SELECTION if codes is None else codes for codes in (old, new))
    return all(_covers(after, code) for code in before)


def concerns_only_new_rules(key: Key, old: Settings, new: Settings, asked: Iterable[str]) -> bool:
    """Whether a setting only tempers rules that this change selects for the first time.

    `asked` is the rules that the checks select on the command line.
    """
    if ("extend",) in old or not key:
        return False
    if key[0].removeprefix("extend-") in ("ignore", "per-file-ignores"):
        codes = set(new.get(key, ())) - set(old.get(key, ()))
    elif key[0] in _CONFIGURES:
        codes = {_CONFIGURES[key[0]]}
    else:
        return False
    before, after = [*_selection(old), *asked], _selection(new)
    return all(_overlaps(after, code) and not _overlaps(before, code) for code in codes)


def _selection(settings: Settings) -> tuple[str, ...]:
    return settings.get(("select",), _DEFAULT_SELECTION) + settings.get(("extend-select",), ())


def _covers(selectors: Iterable[str], code: str) -> bool:
    """`E` covers `E4`, and `PL` covers `PLR`, but `F` does not cover `FBT`."""
    return any(
        prefix == "ALL" or re.fullmatch(rf"{re.escape(prefix)}((?<=PL)[CERW])?\d*", code)
        for prefix in selectors
    )


def _overlaps(selectors: Iterable[str], code: str) -> bool:
    return any(_covers([selector], code) or _covers([code], selector) for selector in selectors)
