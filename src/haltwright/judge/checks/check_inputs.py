"""Finds out whether a check reads a file, by breaking the file and running the check."""

from collections.abc import Iterable, Iterator

from haltwright.checks.measures import follows_code
from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.guards.suppression import suppression
from haltwright.judge.guards.syntax_error import syntax_error
from haltwright.judge.rules import Breach
from haltwright.model.measurement import Finding, Measurement, Unmeasured
from haltwright.model.verdict import Action, Objection
from haltwright.source.definitions import definition_at
from haltwright.source.languages import language_of
from haltwright.system.globs import matches
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_SYNTAX_ERROR = b") ] }\n"


def may_be_newer_syntax(objection: Objection) -> bool:
    """Whether this is a syntax error according to a grammar that may lag behind its language."""
    language = language_of(objection.path)
    return objection.rule == syntax_error.name and not (language and language.has_exact_parser)


def errors_in_unchecked_files(
    meter: Meter, change: Change, errors: Iterable[Objection]
) -> list[Objection]:
    """Of a change that passed the checks, the syntax errors in files that no command reads."""
    commands = [name for name in meter.names if change.config.checks[name].run]
    return [
        error
        for error in errors
        if not any(_check_reads(meter, change, name, error.path) for name in commands)
    ]


def findings_moved_out_of_check(
    meter: Meter, change: Change, name: str, before: Measurement, after: Measurement
) -> Iterator[Objection]:
    """Object to findings that went only because their code moved to a file the check skips."""
    check = change.config.checks[name]
    reported = {finding.path for finding in after.all_findings}
    moved = {_moved_to(change, finding): finding for finding in before.all_findings}
    for path, finding in moved.items():
        if not path or path in reported or change.is_test(path):
            continue
        has_left = bool(check.paths) and not matches(path, check.paths)
        is_outside = has_left and not follows_code(check, finding.path)
        if is_outside or (check.run and not _check_reads(meter, change, name, path)):
            what = f"Code with a finding ({finding.rule}) moved here, where `{name}` does not look."
            # Emptying a folder may be the goal, if the config names that folder.
            action: Action = "review" if is_outside else "reject"
            yield suppression.objection(Breach(what, path, subject=name, action=action))


def _moved_to(change: Change, finding: Finding) -> str:
    """The other file that a finding's line has moved to unedited, or ""."""
    old = change.old.get(finding.path)
    if not old or not 0 < finding.line <= len(old.lines):
        return ""
    owner = definition_at(finding.path, old, finding.line)
    successor = change.moves.pairs.get(owner) if owner else None
    path = successor.path if successor else change.moves.files.get(finding.path, "")
    line = old.lines[finding.line - 1].strip()
    is_there = path in change.new and line in map(str.strip, change.new[path].lines)
    return path if is_there and path != finding.path else ""


def _check_reads(meter: Meter, change: Change, name: str, path: str) -> bool:
    """Whether a check does worse when this file of the head is given a syntax error."""
    usual = meter.require(change.head.commit, name)
    broken = meter.measure(with_syntax_errors(change.repository, change.head, [path]), name)
    return isinstance(broken, Unmeasured) or does_worse(usual, broken, [path])


def with_syntax_errors(repository: Repository, tree: Tree, paths: Iterable[str]) -> str:
    """A commit in which the first line of each of these files is an error in any language."""
    contents = {path: _SYNTAX_ERROR + (tree.read(path) or b"") for path in paths}
    return repository.write(tree.commit, contents)


def does_worse(usual: Measurement, broken: Measurement, paths: Iterable[str]) -> bool:
    """Whether a check's result shows that these files were broken."""
    if usual.kind == "tests":
        return broken.passed < usual.passed
    named_before = {finding.path for finding in usual.all_findings}
    newly_named = {finding.path for finding in broken.all_findings} - named_before
    return not newly_named.isdisjoint(paths) or (bool(broken.exit_code) and not usual.exit_code)
