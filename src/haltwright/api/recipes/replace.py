"""The recipe `replace`: one API by another."""

import re
from contextlib import suppress

from haltwright.api.config_tables import overlay
from haltwright.api.recipes.project import Project
from haltwright.checks import measures
from haltwright.checks.validation import validate_checks
from haltwright.model.config import Config
from haltwright.model.errors import HaltwrightError
from haltwright.source.data_formats import Table
from haltwright.source.languages import all_languages, language_of

_USAGE = """\
the recipe `replace` needs the old code as a pattern, and a rewrite or a goal that says what \
replaces it:

    haltwright run --recipe replace \\
      --set 'checks.old.pattern=$LOG.warn($$$ARGS)' --set 'checks.old.rewrite=$LOG.warning($$$ARGS)'

    haltwright run --recipe replace --agent claude \\
      --set 'checks.old.pattern=$DT.utcnow($$$)' --goal 'Use datetime.now(timezone.utc).'

`$NAME` stands for one expression, and `$$$NAME` for any number."""
_WHOLE_CALL = re.compile(r"(?P<callee>[\w$.:]*?(?P<name>\w+))\((?P<arguments>\$\$\$\w*)?\)")
_FAMILIES = (("javascript", "typescript"),)  # renaming a file moves its code between these


def replace(project: Project) -> Table:
    old = project.given_check("old")
    pattern, rewrite = old.get("pattern"), old.get("rewrite")
    if not pattern or (rewrite is None and not (old.get("fix") or project.given.get("goal"))):
        raise HaltwrightError(_USAGE)
    first, *others = _languages(project, old)
    checks = {"old": old | {"language": first}}
    checks |= {f"old_{language}": old | {"language": language} for language in others}
    until = [f"{name} == 0" for name in checks]
    if mentions := _mentions(project, checks["old"]):
        checks["mentions"], allowed = mentions
        until.append(f"mentions <= {allowed}")
    replacement = f"`{rewrite}`" if rewrite else "its successor"
    own = {
        "goal": f"Replace every use of `{pattern}` with {replacement}, with no other change. "
        "Do not hide a use behind an alias or a wrapper.",
        "until": until,
        "checks": checks,
    }
    if unread := _unread_suffixes([first, *others]):
        own["scope"] = {"forbid": [f"**/*{suffix}" for suffix in unread]}
    return overlay(project.checks("tests", "lint", "types"), own)


def _languages(project: Project, old: Table) -> list[str]:
    """The languages in which the pattern matches, the most first, and then their relatives."""
    present = {language.name for language in map(language_of, project.tree.files) if language}
    if "tsx" in present:
        present = present - {"tsx"} | {"typescript"}  # a check in TypeScript reads both
    counts, errors = {}, []
    for language in [old["language"]] if "language" in old else sorted(present):
        try:
            counts[language] = _count(project, old | {"language": language})
        except HaltwrightError as error:
            errors.append(error)
    if errors and not counts:
        raise errors[0]
    matching = sorted(filter(counts.get, counts), key=lambda language: -counts[language])
    if not matching:
        raise HaltwrightError(
            f"the recipe `replace` has nothing to do: `{old['pattern']}` matches no committed "
            "source. In a shell, put a pattern in single quotes, or its `$` names are lost."
        )
    for language in _relatives(matching):
        with suppress(HaltwrightError):  # there is no such file, or the pattern is not valid there
            _count(project, old | {"language": language})
            matching.append(language)
    return matching


def _count(project: Project, check: Table) -> int:
    config = Config.parse({"checks": {"old": check}}, "the recipe `replace`")
    validate_checks(config, project.tree)
    old = config.checks["old"]
    return len(measures.findings_in(measures.code_read(project.tree, old), old, config))


def _relatives(languages: list[str]) -> list[str]:
    families = (family for family in _FAMILIES if not set(family).isdisjoint(languages))
    return [language for family in families for language in family if language not in languages]


def _mentions(project: Project, old: Table) -> tuple[Table, int] | None:
    """A check that counts the old function's name, and how often that is written with no call.

    Without it, `alias = old` and then `alias()` would meet the criterion.
    """
    call, rewrite = _WHOLE_CALL.fullmatch(old["pattern"].strip()), old.get("rewrite")
    # The function itself may stay, if only the calls with no arguments are to change.
    if not call or (rewrite is None and not call["arguments"]):
        return None
    if re.search(rf"\b{call['name']}\b", rewrite or ""):
        return None
    check: Table = {key: old[key] for key in ("language", "paths") if key in old}
    check["pattern"] = call["callee"]
    try:
        others = _count(project, check) - _count(project, old)
    except HaltwrightError:
        return None
    return (check, others) if others >= 0 else None  # Java's callee is no expression


def _unread_suffixes(languages: list[str]) -> list[str]:
    """The suffixes to which a file could be renamed, so that no check would read it."""
    known = all_languages()
    return [
        suffix
        for relative in _relatives(languages)
        for name in (relative, *known[relative].dialects)
        for suffix in known[name].suffixes
    ]
