"""Removes from ruff's fix the sites where it may change behaviour, which tests often miss."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from haltwright.campaign.fixers.hazards import HAZARDS, find_hazard
from haltwright.campaign.fixers.hazards.project import Project
from haltwright.campaign.fixers.sites import Site, ruff_offers
from haltwright.checks import fixes
from haltwright.checks.formats import format_of
from haltwright.checks.formats.ruff import Ruff
from haltwright.checks.meter import Meter
from haltwright.model.summary import SetAside
from haltwright.model.text import one_line
from haltwright.source.syntax import Replacement
from haltwright.system.tree import Entry


@dataclass(frozen=True)
class ScreenedFix:
    edits: fixes.Edits
    set_aside: list[SetAside]


def screened_fix(meter: Meter, commit: str, name: str, rule: str) -> ScreenedFix:
    """A check's fix for one rule. A file with a hazard gets only the edits of its other sites."""
    check, edits = meter.config.checks[name], fixes.run_fix(meter, commit, name, rule)
    by_ruff = check.run and isinstance(format_of(check), Ruff)
    if not (edits and by_ruff and rule in (fixes.WHOLE, *HAZARDS)):
        return ScreenedFix(edits, [])
    tree, offers = meter.repository.tree(commit), ruff_offers(meter, commit, check)
    project, set_aside = Project(tree), []
    harmless: dict[str, list[Site]] = defaultdict(list)
    hazardous: dict[str, list[Site]] = defaultdict(list)
    for site in offers.sites:
        if site.path not in edits or rule not in (fixes.WHOLE, site.rule):
            continue
        reason = find_hazard(site, project)
        (hazardous if reason else harmless)[site.path].append(site)
        if reason:
            where = one_line(site.first_line, 80)
            set_aside.append(
                SetAside(check=name, rule=site.rule, path=site.path, site=where, reason=reason)
            )
    unsafe_too = "--unsafe-fixes" in (check.fix or "")
    for path, left in hazardous.items():
        wanted = [site for site in harmless[path] if unsafe_too or not site.unsafe]
        blob = meter.repository.write_blob(left[0].code.rewrite(_compatible(wanted, left)))
        edits[path] = Entry(tree.entries[path].mode, blob)
        if blob == tree.entries[path].blob:
            del edits[path]
    for unread_rule, path in sorted(offers.unreadable):
        if unread_rule in HAZARDS and rule in (fixes.WHOLE, unread_rule) and edits.pop(path, None):
            reason = "the fix may change behaviour, and this kind of file cannot be read to tell"
            set_aside.append(SetAside(check=name, rule=unread_rule, path=path, reason=reason))
    return ScreenedFix(edits, set_aside)


def _compatible(wanted: Sequence[Site], left: Sequence[Site]) -> list[Replacement]:
    """The edits that can be made together. One that overlaps another waits for the next pass."""
    # Ruff gives all the unused names of one import statement the same fix.
    refused = {site.edits for site in left}
    chosen: list[Replacement] = []
    for site in wanted:
        new = [edit for edit in site.edits if edit not in chosen]
        pairs = itertools.product(new, chosen)
        overlaps = any(one.start < other.end and other.start < one.end for one, other in pairs)
        if site.edits not in refused and not overlaps:
            chosen += new
    return chosen
