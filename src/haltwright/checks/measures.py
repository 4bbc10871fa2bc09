"""The checks that need no command: structural patterns and the built-in measures."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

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
from haltwright.source.moved_code import Lines, moved_lines
from haltwright.source.moves import moves_between
from haltwright.source.paths import is_test_path
from haltwright.source.removals import LANGUAGE_WITH_REMOVALS, SUCCESSORS, removals
from haltwright.source.syntax import Source, line_of, sources
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_DEFAULT_SIZE = 500
_DEFAULT_COMPLEXITY = 10


@dataclass(frozen=True)
class Code:
    """What a check reads of a tree: whole files, and the lines that moved from them to others."""

    tree: Tree
    files: list[str]
    moved: Lines

    @property
    def paths(self) -> list[str]:
        return [*self.files, *self.moved]

    def sources(self) -> Iterator[tuple[str, Source]]:
        return sources(self.tree, self.paths)

    def includes(self, path: str, first: int, last: int) -> bool:
        """Whether any of these lines is read, in one of the `paths`."""
        return path not in self.moved or not self.moved[path].isdisjoint(range(first, last + 1))


Measure = Callable[[Code, Check, Config], Iterator[Finding]]


def language_name(check: Check) -> str:
    """The name of a check's language, which the config may also give as a suffix, such as `py`."""
    name = (check.language or "").lower()
    language = language_of(f"file.{name}")
    return language.name if language else name


def files_read(tree: Tree, check: Check) -> list[str]:
    """The files that a check reads. Size and complexity leave tests out unless `paths` is set."""
    paths = _in_language(tree.files, check)
    if check.paths:
        return [path for path in paths if matches(path, check.paths)]
    return paths if _only_language(check) else [path for path in paths if not is_test_path(path)]


def code_read(tree: Tree, check: Check, origin: Tree | None = None) -> Code:
    """The check's files, and wherever the code went that its `paths` covered in `origin`."""
    files, moved = files_read(tree, check), Lines()
    if origin and check.paths:
        homes = [path for path in files_read(origin, check) if follows_code(check, path)]
        if any(origin.files[path] != tree.files.get(path) for path in homes):
            homes += [path for path in files if follows_code(check, path)]
            moved = moved_lines(moves_between(origin, tree), set(homes))
    elsewhere = _in_language(sorted(moved.keys() - set(files)), check)
    return Code(tree, files, {path: moved[path] for path in elsewhere})


def follows_code(check: Check, path: str) -> bool:
    """Whether a check goes on reading the code that leaves one of its files.

    A pattern does so only for a file that it names, since its aim may be to empty a folder.
    """
    return check.pattern is None or path in map(posixpath.normpath, check.paths)


def with_more_paths(config: Config, files: Mapping[str, Sequence[str]]) -> Config:
    """A config in which each of these checks, if it has `paths`, reads these files too."""
    checks = dict(config.declared_checks)
    for name, check in checks.items():
        if check.paths and name in files:
            checks[name] = check.replace(paths=(*check.paths, *files[name]))
    return config.replace(declared_checks=checks) if files else config


def findings_in(code: Code, check: Check, config: Config) -> tuple[Finding, ...]:
    measure = MEASURES[check.measure] if check.measure else pattern
    return tuple(measure(code, check, config))


def _only_language(check: Check) -> str:
    return LANGUAGE_WITH_REMOVALS if check.measure == "removals" else language_name(check)


def _in_language(paths: Iterable[str], check: Check) -> list[str]:
    wanted = _only_language(check)
    names = (wanted, *all_languages()[wanted].dialects) if wanted else all_languages()
    languages = {all_languages()[name] for name in names}
    return [path for path in paths if language_of(path) in languages]


def size(code: Code, check: Check, config: Config) -> Iterator[Finding]:
    limit = _DEFAULT_SIZE if check.limit is None else check.limit
    for path, source in code.sources():
        if (lines := len(source.lines)) > limit:
            message = f"the file has {lines} lines, over the limit of {limit}"
            weight = lines - limit
            if path in code.moved and len(code.moved[path]) < weight:
                weight = len(code.moved[path])
                message += f", and {weight} of them came with code that this check measures"
            if weight:
                yield Finding(rule="size", path=path, message=message, weight=weight)


def complexity(code: Code, check: Check, config: Config) -> Iterator[Finding]:
    limit = _DEFAULT_COMPLEXITY if check.limit is None else check.limit
    for path, source in code.sources():
        for scope in scopes(path, source):
            is_read = code.includes(path, scope.line, scope.end_line)
            if is_read and scope.is_function and scope.complexity > limit:
                yield Finding(
                    rule="complexity",
                    path=path,
                    line=scope.line,
                    message=f"`{scope.name}` has complexity {scope.complexity}, over {limit}",
                    weight=scope.complexity - limit,
                )


def removed_names(code: Code, check: Check, config: Config) -> Iterator[Finding]:
    for path, source in code.sources():
        for use in removals(source):
            if not code.includes(path, use.line, use.line):
                continue
            message = f"`{use.name}` was removed from Python; use `{SUCCESSORS[use.name]}`"
            yield Finding(rule="removed", path=path, line=use.line, message=message, fixable=True)


def pattern(code: Code, check: Check, config: Config) -> Iterator[Finding]:
    for path, source in code.sources():
        for match in patterns.search(source, check.pattern or ""):
            if not code.includes(path, line_of(match), match.range().end.line + 1):
                continue
            message = f"matches `{one_line(check.pattern or '')}`"
            fixable = check.rewrite is not None
            yield Finding(
                rule="pattern", path=path, line=line_of(match), message=message, fixable=fixable
            )


def import_cycles(code: Code, check: Check, config: Config) -> Iterator[Finding]:
    """One finding for each import that has to be cut."""
    paths = set(code.paths)
    for cycle in cycles(import_graph(code.tree)):
        if not paths.isdisjoint(cycle.paths):
            message = f"the import of `{cycle.cut.name}` closes a cycle: {cycle}"
            yield Finding(rule="cycle", path=cycle.cut.path, line=cycle.cut.line, message=message)


def layers(code: Code, check: Check, config: Config) -> Iterator[Finding]:
    """One finding for each import of a file that breaks a rule, however many names it takes."""
    paths = set(code.paths)
    found = violations(code.tree, config.drift)
    by_import = {(bad.edge.path, bad.edge.target or bad.edge.line): bad for bad in found}
    for violation in by_import.values():
        edge = violation.edge
        if edge.path in paths:
            yield Finding(rule="layer", path=edge.path, line=edge.line, message=str(violation))


def migration(code: Code, check: Check, config: Config) -> Iterator[Finding]:
    """What is left of an old toolchain. With `paths`, only what is in those source files."""
    paths = set(code.paths)
    for finding in MIGRATIONS[str(check.measure)](code.tree):
        is_read = not finding.line or code.includes(finding.path, finding.line, finding.line)
        if not check.paths or (finding.path in paths and is_read):
            yield finding


def validate_layers(config: Config, base: Tree) -> None:
    rules = config.drift.layers or config.drift.forbid
    if not rules and any(check.measure == "layers" for check in config.checks.values()):
        raise HaltwrightError('measure = "layers" needs `layers` or `forbid` under [drift]')
    require_known(config.drift, base.files if rules else ())


DEFAULT_LIMITS = {"size": _DEFAULT_SIZE, "complexity": _DEFAULT_COMPLEXITY}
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
