"""Orders the files that a campaign changed for review, the riskiest first."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from haltwright.judge.change import Change
from haltwright.ledger.state import State
from haltwright.model.events.steps import Landed
from haltwright.model.text import short_list
from haltwright.source.paths import is_test_path
from haltwright.system.patches import FilePatch, commits_by_path, file_patches
from haltwright.system.repository import Repository


class Concern(NamedTuple):
    weight: int
    tag: str
    detail: str = ""


_BY_LABEL = {
    "differs": Concern(90, "behaves differently", "Old and new code disagree on some input to"),
    "no evidence": Concern(60, "no evidence", "No test of the base is known to run"),
}


@dataclass(frozen=True)
class ChangedFile:
    patch: FilePatch
    concerns: tuple[Concern, ...]
    routine: str  # why it can be skipped: `mechanical fix`, `codemod`, `pure move`, or nothing

    @property
    def rank(self) -> tuple[int, bool, int]:
        is_prose = self.patch.path.endswith((".md", ".rst"))
        return -sum(concern.weight for concern in self.concerns), is_prose, -len(self.patch.text)


def review_order(
    repository: Repository,
    state: State,
    functions: Sequence[Mapping[str, str]],
    by_codemods: Collection[str],
) -> list[ChangedFile]:
    """`functions` are the certificate's labels of the evidence for each changed function."""
    base, head = state.started.base, state.branch_head
    by_fixers = {landed.commit for landed in state.all(Landed) if landed.by == "fixer"}
    touched = commits_by_path(repository, base, head)

    @functools.cache
    def only_moves(commit: str) -> bool:
        parent = repository.require(f"{commit}^")
        return Change.between(repository, state.config, parent, commit).moves.is_pure

    exempted, labelled = _waived_or_allowed(state), defaultdict(list)
    for function in functions:
        labelled[function["path"]].append(function)
    files = []
    for patch in file_patches(repository, base, head):
        concerns = [concern for path in {patch.path, patch.old_path} for concern in exempted[path]]
        routine = ""
        by_others = sorted(touched[patch.path] - by_fixers)
        differs = any("differs" in function["evidence"] for function in labelled[patch.path])
        if not concerns and not by_others:
            routine = "mechanical fix"
        elif not concerns and patch.path in by_codemods and not differs:
            routine = "codemod"
        elif not concerns and (patch.status == "R100" or all(map(only_moves, by_others))):
            routine = "pure move"
        else:
            concerns += _concerns(patch, labelled[patch.path])
        files.append(ChangedFile(patch, tuple(sorted(set(concerns), reverse=True)), routine))
    return sorted(files, key=lambda file: file.rank)


def _waived_or_allowed(state: State) -> dict[str, list[Concern]]:
    found = defaultdict(list)
    for landed in state.all(Landed):
        for waiver in landed.waivers:
            concern = Concern(100, f"waived by the {waiver.by}", waiver.objection.message)
            found[waiver.objection.path].append(concern)
        for objection in landed.allowed:
            found[objection.path].append(Concern(40, "allowed by the config", objection.message))
    return found


def _concerns(patch: FilePatch, functions: Sequence[Mapping[str, str]]) -> Iterator[Concern]:
    if is_test_path(patch.old_path) and patch.lines("-"):
        yield Concern(80, "test deleted" if patch.status == "D" else "test rewritten")
    elif patch.status == "D":
        yield Concern(30, "deleted")
    for label, concern in _BY_LABEL.items():
        if names := [
            f"`{function['name']}`" for function in functions if label in function["evidence"]
        ]:
            yield concern._replace(detail=f"{concern.detail} {short_list(names, 8)}.")
