"""Decides whether a setting's new value checks at least as much as its old one."""

import re

from haltwright.judge.guards.config_changed.settings import Key

Value = tuple[str, ...] | None  # None where the setting is absent

# Patterns are for a key's words joined with dots, in lower case and without `-` and `_`.
_NEUTRAL = re.compile(
    r"markers|log\w*|junit\w*|consoleoutputstyle|minversion|cache\w*|pretty|show\w+|color\w*"
    r"|verbose|outputformat|displayname|\$schema|description|outdir|sourcemap|declaration\w*"
    r"|noemit|incremental|tsbuildinfofile|precision|coverage(directory|reporters?)"
    r"|rootdir|allowjs|removecomments|(un)?fixable|statistics|count"
)
_NEUTRAL_TABLES = re.compile(r"(format|html|xml)\.")
_EXCLUDES = re.compile(
    r"(extend)?(ignores?|exclude\w*|perfileignores)|omit|norecursedirs|disable\w*|\w*ignorepatterns"
    r"|(allowed)?globals|builtins|skip\w*|partialbranches"
)
_ADDS = re.compile(r"extend(select|include)|enable\w*|extends|references|")
_SELECTS = re.compile(
    r"testpaths|python(files|classes|functions)|include|files|packages|modules|testmatch|roots"
    r"|source\w*|collectcoveragefrom|(default)?members|workspaces|projects|envlist"
)
_LAX_SWITCH = re.compile(r"ignore|allow|skip|suppress|implicit|passwithno|nocheck|nosite|nostrict")
_STRICT_SWITCH = re.compile(
    r"\w*strict|disallow|warn|check|no|exact|useunknown|force|branch|extrachecks|enabled"
)
_ON_BY_DEFAULT = re.compile(r"(doc)?test|harness|autotests|overflowchecks|debugassertions")
_CEILINGS = re.compile(r"max\w*|linelength|\w+threshold")
_FLOORS = re.compile(r"failunder|targetversion|requirespython|lines|branches|functions|statements")
_DEFAULTS = {"linelength": ("88",), "maxcomplexity": ("10",), "select": ("E4", "E7", "E9", "F")}
_LEVELS = {
    **dict.fromkeys(("off", "allow", "0"), 0),
    **dict.fromkeys(("warn", "1"), 2),
    **dict.fromkeys(("error", "deny", "2"), 3),
    "forbid": 4,
}
_UNSET_LEVEL = 1
_UNKNOWN_SWITCH = -2
_STRICT_OPTIONS = ("--strict", "--doctest", "--cov-fail", "-W")
_HARMLESS_OPTION = re.compile(
    r"-[qvsl]+|-r\w+|--(strict[\w-]*|verbose|quiet|showlocals|doctest-modules|cov(-branch)?)"
    r"|--(tb|durations|color|cov|cov-report|junit-?xml|import-mode)=.*|-W|-Werror|error"
)
# These say where code is found. A move must change them, but they can also point at a fake.
_LOCATES = re.compile(
    r"(^|\.)(pythonpath|mypypath|baseurl|paths|alias|modulenamemapper|src|knownfirstparty)($|\.)"
)


def locates_code(key: Key) -> bool:
    return bool(_LOCATES.search(".".join(map(_normalize, key))))


def is_as_strict(key: Key, old: Value, new: Value) -> bool:
    name, dotted = _normalize(key[-1]) if key else "", ".".join(map(_normalize, key))
    old, new = (_DEFAULTS.get(name) if value is None else value for value in (old, new))
    before, after = set(old or ()), set(new or ())
    if re.search(r"(^|\.)(rules|lints)\.", dotted):
        return _is_as_severe(name, old, new)
    if before == after and (old is None) == (new is None):
        return True
    if _NEUTRAL.fullmatch(name) or _NEUTRAL_TABLES.match(dotted):
        return True
    if re.search(r"(perfileignores|globals)\.", dotted):
        return after <= before
    if before | after and before | after <= {"true", "false"}:
        return _switch_rank(name, after) >= _switch_rank(name, before) > _UNKNOWN_SWITCH
    if _CEILINGS.fullmatch(name) or _FLOORS.fullmatch(name):
        return _is_as_demanding(name, old, new)
    return _is_as_wide(name, old, new)


def _is_as_wide(name: str, old: Value, new: Value) -> bool:
    """Compare a setting whose value is a list."""
    before, after = set(old or ()), set(new or ())
    added, gone = after - before, before - after
    if name == "select":
        return all("ALL" in after or _is_selected(code, after) for code in before)
    if name == "addopts":
        is_weaker = any(word.startswith(_STRICT_OPTIONS) for word in gone)
        return not is_weaker and all(map(_HARMLESS_OPTION.fullmatch, added))
    if name == "filterwarnings":
        is_weaker = any(word.startswith("error") for word in gone)
        return not is_weaker and all(word.startswith("error") for word in added)
    if _EXCLUDES.fullmatch(name):
        return not added
    if _ADDS.fullmatch(name):
        # A shared config that is added can switch rules off as well as on.
        presets = all(re.search("recommended|strict|:all", word) for word in added)
        return not gone and (presets or name not in ("", "extends"))
    if _SELECTS.fullmatch(name):
        is_narrower = old is None or gone or any(word.startswith("!") for word in added)
        return new is None or not is_narrower
    return False


def _is_selected(code: str, selectors: set[str]) -> bool:
    """Whether ruff's selectors cover a code. `E` covers `E4`, but `F` does not cover `FBT`."""
    return any(re.fullmatch(rf"{re.escape(prefix)}\d*", code) for prefix in selectors)


def _switch_rank(name: str, value: set[str]) -> int:
    """Higher is stricter. A switch that we do not know ranks below any."""
    rank = 0 if not value else 1 if "true" in value else -1
    if _ON_BY_DEFAULT.fullmatch(name):
        return min(rank, 0)
    if _LAX_SWITCH.match(name):
        return -rank
    return rank if _STRICT_SWITCH.match(name) else _UNKNOWN_SWITCH


def _is_as_demanding(name: str, old: Value, new: Value) -> bool:
    before, after = _numbers(old), _numbers(new)
    if _CEILINGS.fullmatch(name):
        return bool(before and after) and after <= before
    return after >= before and (bool(before) or name != "targetversion")


def _numbers(value: Value) -> list[float]:
    return [float(digits) for digits in re.findall(r"\d+", " ".join(value or ()))]


def _is_as_severe(name: str, old: Value, new: Value) -> bool:
    """Compare a lint rule's level, or one of its options."""
    levels = [_LEVELS.get(value[0]) if value else _UNSET_LEVEL for value in (old, new)]
    if levels[0] is None or levels[1] is None:
        return old == new or (
            _CEILINGS.fullmatch(name) is not None and _is_as_demanding(name, old, new)
        )
    same_options = not old or not new or levels[0] == 0 or old[1:] == new[1:]
    return levels[1] >= levels[0] and same_options


def _normalize(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower())
