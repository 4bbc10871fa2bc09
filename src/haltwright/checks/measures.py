"""The checks that need no command: structural patterns and the built-in measures."""

from collections.abc import Callable, Iterator

from haltwright.checks.migrations import MIGRATIONS
from haltwright.model.config import Config
from haltwright.model.config.checks import Check
from haltwright.model.errors import HaltwrightError
from haltwright.model.measurement import Finding
from haltwright.model.text import one_line
from haltwright.source import patterns
from haltwright.source.definitions import scopes
from haltwright.source.imports import import_graph
from haltwright.source.imports.cycles import cycles
from haltwright.source.imports.layers import require_known, violations
from haltwright.source.languages import all_languages, language_of
from haltwright.source.paths import is_test_path
from haltwright.source.removals import LANGUAGE_WITH_REMOVALS, SUCCESSORS, removals
from haltwright.source.syntax import Source, line_of, sources
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

Measure = Callable[[Tree, Check, Config], Iterator[Finding]]

_DEFAULT_SIZE = 500
_DEFAULT_COMPLEXITY = 10


def language_name(check: Check) -> str:
    """The name of a check's language, which the config may also give as a suffix, such as `py`."""
    name = (check.language or "").lower()
    language = language_of(f"file.{name}")
    return language.name if language else name


def files_read(tree: Tree, check: Check) -> list[str]:
    """The files that a check reads. Size and complexity leave tests out unless `paths` is set."""
    wanted = LANGUAGE_WITH_REMOVALS if check.measure == "removals" else language_name(check)
    names = (wanted, *all_languages()[wanted].dialects) if wanted else all_languages()
    languages = {all_languages()[name] for name in names}
    paths = [path for path in tree.files if language_of(path) in languages]
    if check.paths:
        return [path for path in paths if matches(path, check.paths)]
    return paths if wanted else [path for path in paths if not is_test_path(path)]


def size(tree: Tree, check: Check, config: Config) -> Iterator[Finding]:
    limit = _DEFAULT_SIZE if check.limit is None else check.limit
    for path, source in sources(tree, files_read(tree, check)):
        if (lines := len(source.lines)) > limit:
            message = f"the file has {lines} lines, over the limit of {limit}"
            yield Finding(rule="size", path=path, message=message, weight=lines - limit)


def complexity(tree: Tree, check: Check, config: Config) -> Iterator[Finding]:
    limit = _DEFAULT_COMPLEXITY if check.limit is None else check.limit
    for path, source in sources(tree, files_read(tree, check)):
        for scope in scopes(path, source):
            if scope.is_function and scope.complexity > limit:
                yield Finding(
                    rule="complexity",
                    path=path,
                    line=scope.line,
                    message=f"`{scope.name}` has complexity {scope.complexity}, over {limit}",
                    weight=scope.complexity - limit,
                )


def removed_names(tree: Tree, check: Check, config: Config) -> Iterator[Finding]:
    for path, source in sources(tree, files_read(tree, check)):
        for use in removals(source):
            message = f"`{use.name}` was removed from Python; use `{SUCCESSORS[use.name]}`"
            yield Finding(rule="removed", path=path, line=use.line, message=message, fixable=True)


def pattern(tree: Tree, check: Check, config: Config) -> Iterator[Finding]:
    for path, source in sources(tree, files_read(tree, check)):
        for match in patterns.search(source, check.pattern or ""):
            message = f"matches `{one_line(check.pattern or '')}`"
            fixable = check.rewrite is not None
            yield Finding(
                rule="pattern", path=path, line=line_of(match), message=message, fixable=fixable
            )


def import_cycles(tree: Tree, check: Check, config: Config) -> Iterator[Finding]:
    """One finding for each import that has to be cut."""
    paths = set(files_read(tree, check))
    for cycle in cycles(import_graph(tree)):
        if not paths.isdisjoint(cycle.paths):
            message = f"the import of `{cycle.cut.name}` closes a cycle: {cycle}"
            yield Finding(rule="cycle", path=cycle.cut.path, line=cycle.cut.line, message=message)


def layers(tree: Tree, check: Check, config: Config) -> Iterator[Finding]:
    """One finding for each import of a file that breaks a rule, however many names it takes."""
    paths = set(files_read(tree, check))
    found = violations(tree, config.drift)
    by_import = {(bad.edge.path, bad.edge.target or bad.edge.line): bad for bad in found}
    for violation in by_import.values():
        edge = violation.edge
        if edge.path in paths:
            yield Finding(rule="layer", path=edge.path, line=edge.line, message=str(violation))


def migration(tree: Tree, check: Check, config: Config) -> Iterator[Finding]:
    """What is left of an old toolchain. With `paths`, only what is in those source files."""
    paths = set(files_read(tree, check))
    for finding in MIGRATIONS[str(check.measure)](tree):
        if not check.paths or finding.path in paths:
            yield finding


def validate_layers(config: Config, base: Tree) -> None:
    rules = config.drift.layers or config.drift.forbid
    if not rules and any(check.measure == "layers" for check in config.checks.values()):
        raise HaltwrightError('measure = "layers" needs `layers` or `forbid` under [drift]')
    require_known(config.drift, base.files if rules else ())


MEASURES: dict[str, Measure] = {
    "size": size,
    "complexity": complexity,
    "removals": removed_names,
    "cycles": import_cycles,
    "layers": layers,
    **dict.fromkeys(MIGRATIONS, migration),
}


def has_rewrite(check: Check) -> bool:
    return check.rewrite is not None or (check.measure == "removals" and not check.fix)


def apply_rewrite(source: Source, check: Check) -> bytes:
    """A file after the check's built-in fix."""
    if check.pattern is not None:
        return patterns.rewrite(source, check.pattern, check.rewrite or "")
    return source.rewrite({change for use in removals(source) for change in use.repair})
