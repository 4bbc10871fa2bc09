"""Which files a check reads, found by breaking one, and the two questions that turn on that."""

from collections.abc import Iterable, Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.guards.suppression import suppression
from haltwright.judge.guards.syntax_error import syntax_error
from haltwright.judge.rules import Breach
from haltwright.model.measurement import Finding, Measurement, Unmeasured
from haltwright.model.verdict import Action, Objection
from haltwright.source.definitions import definition_at
from haltwright.system.globs import matches
from haltwright.system.repository import Repository
from haltwright.system.tree import Tree

_NONSENSE = b") ] }\n"


def may_be_newer_syntax(objection: Objection) -> bool:
    """Python's syntax is judged by real parsers, and the rest by grammars that lag behind."""
    return objection.rule == syntax_error.name and not objection.path.endswith((".py", ".pyi"))


def errors_in_unchecked_files(
    meter: Meter, change: Change, errors: Iterable[Objection]
) -> list[Objection]:
    """The syntax errors in files that no command reads. It is for a change that they passed."""
    commands = [name for name in meter.names if change.config.checks[name].run]
    return [it for it in errors if not any(_reads(meter, change, n, it.path) for n in commands)]


def findings_moved_out_of_check(
    meter: Meter, change: Change, name: str, before: Measurement, after: Measurement
) -> Iterator[Objection]:
    """Findings that went only because their code moved to where the check does not look."""
    check, seen = change.config.checks[name], {it.path for it in after.all_findings}
    refuges = {path: it for it in before.all_findings if (path := _new_home(change, it))}
    for path, finding in refuges.items():
        if path in seen or change.is_test(path):
            continue
        is_outside = bool(check.paths) and not matches(path, check.paths)
        if is_outside or (check.run and not _reads(meter, change, name, path)):
            what = f"Code with a finding ({finding.rule}) moved here, where `{name}` does not look."
            # Emptying a folder may be the goal, if the config names that folder.
            action: Action = "review" if is_outside else "reject"
            yield suppression.objection(Breach(what, path, subject=name, action=action))


def _new_home(change: Change, finding: Finding) -> str:
    """The other file that a finding's line has moved to, unedited."""
    old = change.old.get(finding.path)
    if not old or not 0 < finding.line <= len(old.lines):
        return ""
    owner = definition_at(finding.path, old, finding.line)
    heir = change.moves.pairs.get(owner) if owner else None
    path = heir.path if heir else change.moves.files.get(finding.path, "")
    line = old.lines[finding.line - 1].strip()
    is_there = path in change.new and line in map(str.strip, change.new[path].lines)
    return path if is_there and path != finding.path else ""


def _reads(meter: Meter, change: Change, name: str, path: str) -> bool:
    """Whether a check does worse once a file of the head surely has a syntax error."""
    usual = meter.require(change.head.commit, name)
    broken = meter.measure(with_syntax_errors(change.repository, change.head, [path]), name)
    return isinstance(broken, Unmeasured) or does_worse(usual, broken, [path])


def with_syntax_errors(repository: Repository, tree: Tree, paths: Iterable[str]) -> str:
    """A commit in which the first line of each of these files is an error in any language."""
    contents = {path: _NONSENSE + (tree.read(path) or b"") for path in paths}
    return repository.write(tree.commit, contents)


def does_worse(usual: Measurement, broken: Measurement, paths: Iterable[str]) -> bool:
    """Whether a check's result shows that these files were broken."""
    if usual.kind == "tests":
        return broken.passed < usual.passed
    named_before = {finding.path for finding in usual.all_findings}
    newly_named = {finding.path for finding in broken.all_findings} - named_before
    return not newly_named.isdisjoint(paths) or (bool(broken.exit_code) and not usual.exit_code)
