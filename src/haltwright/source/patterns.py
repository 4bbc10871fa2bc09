"""Structural search and rewrite, in ast-grep's pattern syntax."""

import re

from ast_grep_py import SgNode, SgRoot

from haltwright.model.errors import HaltwrightError
from haltwright.source.languages import Language
from haltwright.source.syntax import Replacement, Source

_VARIABLE = re.compile(r"\$(\$\$)?([A-Z][A-Z0-9_]*)")


def validate(pattern: str, rewrite: str | None, language: Language) -> None:
    """Refuse a pattern that could never match, since its metric would be a false zero."""
    plain = _VARIABLE.sub("x", pattern).replace("$$$", "x").replace("$_", "x")
    try:
        SgRoot("", language.name).root().find(pattern=pattern)
    except RuntimeError:
        raise HaltwrightError(f"`{pattern}` must be one piece of {language.name} code") from None
    code = re.sub(r"""(["'`]).*?\1""", "", plain)
    if any(code.count(left) != code.count(right) for left, right in ("()", "[]", "{}")):
        raise HaltwrightError(f"the brackets in `{pattern}` do not pair up")
    known = {match[0] for match in _VARIABLE.finditer(pattern)}
    for match in _VARIABLE.finditer(rewrite or ""):
        if match[0] not in known:
            raise HaltwrightError(f"the rewrite uses {match[0]}, which `{pattern}` does not have")


def search(source: Source, pattern: str) -> list[SgNode]:
    return source.root.find_all(pattern=pattern)


def rewrite(source: Source, pattern: str, template: str) -> bytes:
    return source.rewrite(
        Replacement.of(match, _fill_template(template, match, source))
        for match in search(source, pattern)
    )


def _fill_template(template: str, match: SgNode, source: Source) -> str:
    def captured_text(variable: re.Match[str]) -> str:
        single = match.get_match(variable[2])
        found = [single] if single else match.get_multiple_matches(variable[2])
        if not found:
            return ""
        return source.text[found[0].range().start.index : found[-1].range().end.index]

    line = source.lines[match.range().start.line]
    indent = line[: len(line) - len(line.lstrip())]
    newline = "\r\n" if line.endswith("\r") else "\n"
    return _VARIABLE.sub(captured_text, template.replace("\n", newline + indent))
