"""Finds out whether new settings hide findings, by running a check on the same code with both.

What a setting means is not always written in it: a tool's defaults differ between releases.
"""

from collections.abc import Iterable, Iterator

from haltwright.checks.meter import Meter
from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed import config_changed
from haltwright.judge.guards.config_changed.renames import is_expected_config
from haltwright.judge.guards.config_changed.tools import changed_settings_files
from haltwright.judge.rules import Breach
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.text import count
from haltwright.model.verdict import Action, Objection
from haltwright.system.tree import Tree

# A type error can also go because the checker now knows more, so a reviewer decides.
_TYPE_CHECKERS = {"tsc", "mypy", "pyright"}


def findings_hidden_by_settings(meter: Meter, change: Change) -> Iterator[Objection]:
    base, head = change.base, change.head
    with_findings = []
    for name in meter.names:
        before = meter.require(base.commit, name)
        if change.config.checks[name].run and before.kind == "findings" and before.metric:
            with_findings.append(name)
    changed = changed_settings_files(change) if with_findings else {}
    paths = sorted(path for path in changed if not is_expected_config(change, path))
    for name in with_findings if paths else ():
        new_settings = _with_files_of(change, base, head, paths)
        hidden = _only_in_first(meter, name, base.commit, new_settings)
        # Settings that follow moved code do not fit the old code, so the new code must agree.
        old_settings = _with_files_of(change, head, base, paths)
        if hidden and _only_in_first(meter, name, old_settings, head.commit):
            tools = {tool for path in paths for tool in changed[path]}
            action: Action = "review" if tools <= _TYPE_CHECKERS else "reject"
            what = (
                f"With these settings and the code unchanged, `{name}` no longer reports "
                f"{count(len(hidden), 'finding')}, such as {hidden[0]}."
            )
            yield config_changed.objection(Breach(what, paths[0], subject=name, action=action))


def _with_files_of(change: Change, tree: Tree, other: Tree, paths: Iterable[str]) -> str:
    return change.repository.edit(tree.commit, {path: other.entries.get(path) for path in paths})


def _only_in_first(meter: Meter, name: str, first: str, second: str) -> list[Finding]:
    """The findings of one commit on lines where another, with the same code, has none."""
    one, other = meter.measure(first, name), meter.measure(second, name)
    if not (isinstance(one, Measurement) and isinstance(other, Measurement)):
        return []  # settings may need the rest of the change; then only their text is compared
    lines = {(finding.path, finding.line) for finding in other.all_findings}
    return [finding for finding in one.all_findings if (finding.path, finding.line) not in lines]
