"""Groups findings that probably share a cause, so that a solver gets one problem at a time."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass

from haltwright.campaign.campaign import Campaign
from haltwright.model.criterion import Comparison
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.text import count, one_line

_VALUES = re.compile(r"\d+|0x\w+")
_ASSERTION = re.compile(r"assert|expect|^$", re.IGNORECASE)


@dataclass(frozen=True)
class Cluster:
    id: str  # the same on a later tree, for as long as the problem is there
    title: str
    findings: tuple[str, ...]
    paths: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"`{self.id}` {self.title}. For example: {'; '.join(self.findings[:3])}"


def find_clusters(campaign: Campaign) -> list[Cluster]:
    """The clusters of each unmet comparison in turn, the largest first."""
    found = []
    for name, aim in {aim.check: aim for aim in campaign.unmet}.items():
        found += _clusters_for(aim, campaign.meter.require(campaign.state.head, name))
    return found


def _clusters_for(aim: Comparison, measurement: Measurement) -> list[Cluster]:
    groups = defaultdict(list)
    for finding in measurement.all_findings:
        groups[_cause(finding, measurement.kind == "tests")].append(finding)
    if not groups:
        now = f"`{aim.check}` is {measurement.metric}, and must come to `{aim}`"
        return [Cluster(aim.check, f"Work toward {aim}", (now,))]
    noun = "failing test" if measurement.kind == "tests" else f"{aim.check} finding"
    clusters = []
    for cause, members in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])):
        digest = hashlib.sha256(cause.encode(errors="replace")).hexdigest()[:6]
        title = one_line(f"Fix {count(len(members), noun)} {cause}", 100)
        paths = tuple(sorted({finding.path for finding in members if finding.path}))
        findings = tuple(map(str, members))
        clusters.append(Cluster(f"{aim.check}-{digest}", title, findings, paths))
    return clusters


def _cause(finding: Finding, is_test: bool) -> str:
    """Tests that raise the same error belong together. Anything else goes by its file."""
    if is_test and not _ASSERTION.search(finding.message):
        return f"with {_VALUES.sub('N', finding.message)[:120]}"
    return f"in {finding.path}" if finding.path else ""
