"""Parses the labelled lines of a task, such as `Files:` and `Depends on:`, and their values."""

import itertools
import re
from collections.abc import Iterable

_LABELS = {
    "files": r"files?(?:\(s\))?(?: (?:affected|touched|to (?:change|modify)))?|fichiers|dateien",
    "depends": r"depends(?:[ _-]?on)?|dependenc(?:y|ies)|deps|blocked[ _-]by|dépend de",
    "parallel": r"parallel(?:[ _-]?safe|izable)?",
    "changes": r"changes?(?: required)?",
    "criterion": r"(?:verification |acceptance )?criteri(?:on|a)|acceptance",
    "smells": r"smells?(?: addressed)?",
    "verify": r"verify",
    "group": r"group",
    "manual": r"manual",
    "boundaries": r"boundaries|do[ -]not[ -]touch",
}
_BULLET = r"(?:[-*+]|\d+[.)])\s+"
_COLON = r"[*_]*\s*[:\uff1a](?:[*_]{1,2}(?=\s|$))?\s*"
_KNOWN = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items())
_FIELD = re.compile(rf"(?:{_BULLET})?[*_]*(?:{_KNOWN}){_COLON}", re.IGNORECASE)
_ANY_LABEL = re.compile(rf"(?:{_BULLET})?[*_]*\w[\w -]{{0,30}}{_COLON}(?<=\s)")
_NEXT_ON_THE_LINE = re.compile(r"\s[|·]\s(?=[*_]*[A-Z][\w -]{0,30}[*_]*:)")
_NOTHING = re.compile(
    r"(?:none|nothing|n/a|no|nil|aucune?|keine)(?![\w./-]*\w)|\W*$", re.IGNORECASE
)
_ASIDE = re.compile(r"(?<![\w/])\([^()]*\)(?![\w/])")
_REASON = re.compile(r"\s(?:\u2014|--|[-\u2013](?!\s\S*\d)|because|since)\s")
_FORBIDDING = re.compile(
    r"^\s*(?:(?:do not|don't|never) \w+ )?(?:(?:any|every)thing (?:in|under) |the )?"
    r"| (?:folder|directory)\W*$",
    re.IGNORECASE,
)
_PART = re.compile(r"(?:\{[^{}]*+\}|[^,;])++")  # a comma in `{a,b}` is not a separator
_CODE = re.compile(r"`([^`\n]+)`")
_SENTENCE = re.compile(r"[A-Z][a-z]*\s|(?:that|the|all|no|manually|by)\s")
_SUCCEEDS = re.compile(
    r"(?:[\s,;.&*-]|and|run|pass(?:es)?|succeeds?|is green|exits 0)*", re.IGNORECASE
)


def fields(lines: Iterable[str]) -> dict[str, str]:
    """Collect each field's value: the rest of its line, and what is indented or listed below."""
    found: dict[str, str] = {}
    name, depth, listed, fenced = "", 0, False, False
    for line in itertools.chain.from_iterable(map(_NEXT_ON_THE_LINE.split, lines)):
        text = line.strip()
        indent, bullet = len(line) - len(line.lstrip()), bool(re.match(_BULLET, text))
        fence = text.startswith(("```", "~~~"))
        fenced ^= fence
        if not fenced and (match := _FIELD.match(text)):
            name, depth, listed = match.lastgroup or "", indent, bullet
            found[name] = f"{found.get(name, '')}\n{text[match.end() :]}".lstrip("\n")
        elif name and text:
            value = found[name]
            opens_a_list = not listed and (not value or value.startswith("\n")) and bullet
            runs_on = (not value or value.endswith(",")) and not _ANY_LABEL.match(f"{text} ")
            block = (fenced or fence) and not value.partition("\n")[0]
            indented = indent > depth and not (value and _is_label(text, value))
            if indented or opens_a_list or runs_on or block:
                found[name] += f"\n{text}"
            else:
                name = ""
    return {name: value.strip() for name, value in found.items()}


def _is_label(text: str, value: str) -> bool:
    """Whether a line starts another field. Inside a list, `Modify: a.py` does not."""
    return not value.startswith("\n") and bool(_ANY_LABEL.match(text))


def is_yes(value: str) -> bool:
    return bool(re.match(r"\W*(?:yes|y|true|oui|ja|s[ií])\b|✅|✓", value, re.IGNORECASE))


def paths(value: str) -> list[str]:
    """List the paths in a value, without line numbers and test names."""
    found = []
    for line in _items(value):
        listed = re.sub(r"^\w+:\s+", "", line)  # as in `Modify: a.py`
        for part in _PART.findall(listed):
            words = _CODE.findall(part) or _bare_paths(part)
            found += [re.sub(r"(?::\d+(?:-\d+)?|::.*)$", "", word) for word in words]
    return list(dict.fromkeys(path.removeprefix("./") for path in found))


def boundaries(value: str) -> list[str]:
    """List the whole paths in a value. "The API of `a.py`" does not put that file off limits."""
    parts = (part for line in _items(value) for part in re.split(r"[,;]|\s(?:and|or)\s", line))
    named = [_FORBIDDING.sub("", _REASON.split(part)[0]).strip().rstrip(".") for part in parts]
    return paths("\n".join(name for name in named if len(name.split()) == 1))


def _bare_paths(text: str) -> list[str]:
    words = [word.rstrip(".") for word in text.split()]
    return words if len(words) == 1 else [word for word in words if re.search(r"/|\.\w", word)]


def references(value: str) -> list[str]:
    """List the ids in a `Depends on:` value. A range stays one word, as in `T1..T3`."""
    found = []
    for line in _items(value):
        line = _REASON.split(re.sub(r"[`*\[\]\"'#]", "", line))[0]
        line = re.sub(r" ?(?:\u2013|\.\.+) ?| (?:through|to|-) ", "..", line)
        for part in re.split(r"[,;&+]|\band\b", line):
            words = [word.strip(".:") for word in part.split()]
            numbered = [word for word in words if re.search(r"\d", word)]
            found += numbered or ([" ".join(words)] if words else [])
    return found


def command(value: str) -> str:
    """Return the command in a `Verify:` value, or an empty string if it is prose."""
    if block := re.fullmatch(r"(```|~~~)\w*\n(.*)\n\1", value, re.DOTALL):
        return f"set -e\n{block[2]}" if "\n" in block[2] else block[2]
    if spans := _CODE.findall(value):
        if not _SUCCEEDS.fullmatch(_CODE.sub("", value)):
            return ""  # "`grep old` finds nothing" would mean the opposite
        return " && ".join(f"({span})" for span in spans) if spans[1:] else spans[0]
    return "" if _SENTENCE.match(value) or _NOTHING.match(value) else value


def _items(value: str) -> list[str]:
    lines = [_ASIDE.sub("", re.sub(rf"^{_BULLET}", "", line)) for line in value.splitlines()]
    return [" ".join(line.split()) for line in lines if not _NOTHING.match(line.strip(" *_`"))]
