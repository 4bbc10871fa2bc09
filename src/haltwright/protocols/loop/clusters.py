"""Groups findings that probably share a cause, so that a solver gets one kind of problem."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from haltwright.model.criterion import Comparison
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.text import count, one_line, short_list

_VALUES = re.compile(r"\d+|0x\w+")
_ASSERTION = re.compile(r"assert|expect|^$", re.IGNORECASE)


@dataclass(frozen=True)
class Cluster:
    id: str  # the same on a later tree, for as long as the problem is there
    title: str
    findings: tuple[Finding, ...]
    check: str = ""
    by_file: bool = False  # each file can be repaired apart from the others

    @classmethod
    def of_files(cls, name: str, check: str, findings: Iterable[Finding]) -> Self:
        members = tuple(findings)
        paths = short_list(dict.fromkeys(finding.path for finding in members), 2)
        title = one_line(f"Fix {count(len(members), f'{check} finding')} in {paths}", 100)
        return cls(name, title, members, check, by_file=True)

    @property
    def paths(self) -> list[str]:
        return sorted({finding.path for finding in self.findings if finding.path})

    def __str__(self) -> str:
        return f"`{self.id}` {self.title}. For example: {'; '.join(map(str, self.findings[:3]))}"


def find_clusters(
    unmet: Iterable[Comparison], measurements: Mapping[str, Measurement]
) -> list[Cluster]:
    """The clusters of each unmet comparison in turn, the largest first."""
    found = []
    for name, aim in {aim.check: aim for aim in unmet}.items():
        found += _clusters_for(aim, measurements[name])
    return found


def findings_by_file(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    files = defaultdict(list)
    for finding in findings:
        files[finding.path].append(finding)
    return dict(files)


def _clusters_for(aim: Comparison, measurement: Measurement) -> list[Cluster]:
    if not measurement.all_findings:
        now = f"`{aim.check}` is {measurement.metric}, and must come to `{aim}`"
        finding = Finding(rule="", message=now)
        return [Cluster(aim.check, f"Work toward {aim}", (finding,), aim.check)]
    is_test = measurement.kind == "tests"
    groups = (_by_error if is_test else _by_rule)(measurement.all_findings)
    clusters = []
    for cause, members in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])):
        name = f"{aim.check}-{hashlib.sha256(cause.encode(errors='replace')).hexdigest()[:6]}"
        if cause and not is_test:
            clusters.append(Cluster.of_files(name, aim.check, members))
        else:
            noun = "failing test" if is_test else f"{aim.check} finding"
            title = one_line(f"Fix {count(len(members), noun)} {cause}", 100)
            clusters.append(Cluster(name, title, tuple(members), aim.check))
    return clusters


def _by_error(failures: Iterable[Finding]) -> dict[str, list[Finding]]:
    """Tests that raise the same error belong together. A failed assertion goes by its file."""
    groups = defaultdict(list)
    for failure in failures:
        if _ASSERTION.search(failure.message):
            cause = f"in {failure.path}" if failure.path else ""
        else:
            cause = f"with {_VALUES.sub('N', failure.message)[:120]}"
        groups[cause].append(failure)
    return groups


def _by_rule(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """A file's findings stay together, under the rule that most of them have."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for path, members in findings_by_file(findings).items():
        [(rule, _)] = Counter(finding.rule for finding in members).most_common(1)
        groups[f"of {rule}" if path else ""] += members
    return groups
