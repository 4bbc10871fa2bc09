"""Tells the solvers which files a codemod skipped or got wrong, and which of them are alike."""

from collections import defaultdict
from dataclasses import dataclass

from haltwright.campaign.campaign import Campaign
from haltwright.campaign.codemods.shapes import site_shapes
from haltwright.model.events.codemods import CodemodRan, CodemodSetAside
from haltwright.model.events.steps import Landed

_SKIPPED = "the codemod skipped this site"


@dataclass(frozen=True)
class Leftover:
    reason: str
    shape: str  # equal for files whose sites look alike


def leftovers(campaign: Campaign, check: str) -> dict[str, Leftover]:
    """By path, the files that a codemod was given and that still have findings of this check."""
    state, reasons = campaign.state, dict[str, str]()
    runs = {ran.key: ran for ran in state.all(CodemodRan) if ran.codemod.check == check}
    for event in state.among(CodemodSetAside, Landed):
        if isinstance(event, CodemodSetAside) and event.key in runs:
            for path, reason in event.reasons.items():
                reasons[path] = f"the codemod's edit was not kept: {reason}"
        elif isinstance(event, Landed) and event.codemod in runs:
            reasons = dict.fromkeys(runs[event.codemod].given, _SKIPPED) | reasons
    if not reasons:
        return {}
    lines = defaultdict(list)
    for finding in campaign.meter.require(state.head, check).all_findings:
        if finding.path in reasons:
            lines[finding.path].append(finding.line)
    shapes = site_shapes(campaign.repository.tree(state.head), lines)
    return {path: Leftover(reasons[path], shapes.get(path, "")) for path in lines}
