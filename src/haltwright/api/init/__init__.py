"""`init`: look at a project, measure it, and write a config that has work to do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from haltwright.api.config_tables import overlay, with_settings
from haltwright.api.init.loop_config import Imported, import_loop_config
from haltwright.api.recipes import public_api, upkeep
from haltwright.checks import measures
from haltwright.checks.detection import named_tools, toolchains
from haltwright.checks.meter import Meter
from haltwright.checks.toolchains import Toolchain
from haltwright.checks.validation import validate_checks
from haltwright.checks.workspace import Workspace
from haltwright.model.config import Config
from haltwright.model.config.checks import Check
from haltwright.model.criterion import Metrics
from haltwright.model.errors import HaltwrightError
from haltwright.model.measurement import Measurement
from haltwright.model.observer import Observer
from haltwright.model.text import one_line, tail
from haltwright.source.definitions import scopes
from haltwright.source.documents import Table
from haltwright.source.syntax import sources
from haltwright.system.repository import Repository
from haltwright.system.secrets import FORGE_TOKENS
from haltwright.system.tree import Tree

_USUAL_COMPLEXITY = 10
# What to aim at: all of the first group that has something to do.
_AIMS = (("tests", "removals", "lint"), ("types", "build"))
_GOALS = {
    "tests": "make the failing tests pass",
    "removals": "replace the names that Python has removed",
    "lint": "clear the linter's findings",
    "types": "clear the type errors",
    "build": "repair the build",
    "complexity": "simplify the most tangled functions",
}


@dataclass(frozen=True)
class Proposal:
    table: Table
    toolchains: list[Toolchain]
    before: Metrics
    left_out: dict[str, str]  # the checks that could not be measured, and why
    imported: Imported


def propose(repository: Repository, settings: Mapping[str, Any], observer: Observer) -> Proposal:
    tree = repository.tree(repository.require("HEAD"))
    found = toolchains(repository, tree)
    earlier = import_loop_config(repository.project)
    given = with_settings(earlier.table, settings)
    checks = {
        name: {"run": tool.run} | ({"fix": tool.fix} if tool.fix else {})
        for name, tool in named_tools(found)
    }
    if any(each.language == "python" for each in found):
        checks["removals"] = {"measure": "removals"}
    table = overlay(upkeep(found) | public_api(found) | {"checks": checks}, given)
    table.setdefault("withhold_env", list(FORGE_TOKENS))
    if any(text.startswith("complexity") for text in _until(given)):
        table["checks"].setdefault("complexity", {"measure": "complexity"})
    measured, left_out = _measure(repository, tree, table, given, observer)
    before = {name: each.metric for name, each in measured.items()}
    idle = [] if before.get("removals") or "removals" in str(given) else ["removals"]
    table["checks"] = {k: v for k, v in table["checks"].items() if k in measured and k not in idle}
    if "until" not in table and "plan" not in table:
        table["until"] = [f"{name} == 0" for name in _aims(before)]
        if not table["until"]:
            table["checks"]["complexity"], before["complexity"] = _tangles(tree)
            table["until"] = ["complexity == 0"]
        table.setdefault("goal", _goal(table["until"]))
    if roots := _roots(found, tree, measured):
        table = overlay({"scope": {"roots": roots}}, table)
    return Proposal(
        table,
        found,
        {name: before[name] for name in table["checks"] if name in before},
        left_out,
        earlier,
    )


def _until(table: Table) -> list[str]:
    until = table.get("until", [])
    return [str(each).strip() for each in (until if isinstance(until, list | tuple) else [until])]


def _measure(
    repository: Repository, tree: Tree, table: Table, given: Table, observer: Observer
) -> tuple[dict[str, Measurement], dict[str, str]]:
    """A check that we only guessed at may fail. The tests, and one that was asked for, may not."""
    config = Config.parse(table, "the new config")
    validate_checks(config, tree)
    needed = {"tests", *given.get("checks", {}), *(aim.check for aim in config.criterion)}
    measured, left_out = {}, {}
    with Workspace(repository, config) as workspace:
        meter = Meter(workspace)
        for name in meter.names:
            observer.on_activity(f"measuring {name}")
            result = meter.run(tree.commit, name)
            if isinstance(result, Measurement):
                observer.on_message(f"{name}: {result}")
                measured[name] = result
            elif name in needed:
                raise HaltwrightError(
                    f"cannot measure `{name}`: {result.reason}\n{tail(result.log)}\nRepair that, "
                    f"or give the right command with --set checks.{name}.run='...'"
                )
            else:
                left_out[name] = one_line(result.reason, 300)
    return measured, left_out


def _aims(before: Metrics) -> list[str]:
    unmet = [name for name, metric in before.items() if metric]
    groups = (
        [name for kind in kinds for name in unmet if name.startswith(kind)] for kinds in _AIMS
    )
    return next(filter(None, groups), [])


def _goal(until: list[str]) -> str:
    *first, last = [goal for kind, goal in _GOALS.items() if any(u.startswith(kind) for u in until)]
    text = f"{', '.join(first)} and {last}" if first else last
    return f"{text[0].upper()}{text[1:]}, and change no other behaviour."


def _tangles(tree: Tree) -> tuple[Table, int]:
    """A limit on complexity that the code does not meet yet, and the excess over it."""
    files = sources(tree, measures.files_read(tree, Check(measure="complexity")))
    found = [
        each.complexity for path, file in files for each in scopes(path, file) if each.is_function
    ]
    if max(found, default=0) < 2:
        raise HaltwrightError(
            "no check has a finding here, so there is no criterion to propose. Give one, as in "
            "--set checks.old.run='grep -rn old_api src' --set checks.old.format=lines "
            "--until 'old == 0'"
        )
    limit = min(_USUAL_COMPLEXITY, max(found) - 1)
    return {"measure": "complexity", "limit": limit}, sum(max(0, each - limit) for each in found)


def _roots(found: list[Toolchain], tree: Tree, measured: dict[str, Measurement]) -> list[str]:
    """The product's code, and any other place where a linter or type checker has a finding."""
    roots = {root for each in found for root in each.roots(tree)}
    paths = {each.path for it in measured.values() for each in it.findings} & tree.files.keys()
    inside = tuple(f"{root}/" for root in roots)
    roots |= {path.partition("/")[0] for path in paths if not path.startswith(inside)}
    return sorted(root if root in tree.files else f"{root}/" for root in roots)
