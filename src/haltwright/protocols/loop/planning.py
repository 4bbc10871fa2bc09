"""Cuts clusters into steps of a useful size. It reads no ledger, so a forecast can use it too."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from haltwright.campaign.agent_calls.briefs import BYTES_PER_TOKEN
from haltwright.campaign.codemods.leftovers import Leftover
from haltwright.model.config import Config
from haltwright.model.measurement import Finding, Measurement
from haltwright.model.text import short_list
from haltwright.protocols.loop.clusters import Cluster, find_clusters, findings_by_file

FILES_PER_STEP = 10
_BRIEF_SHARE = 0.2  # what `solver.md` gives to the findings
# A finding weighs more than 1 if it is far over a limit, as a long file is. That is more work.
_MOST_EXTRA_WEIGHT = 50

# A check's name, and a file's path. For a cluster that is not cut by file, its id and no path.
Subject = tuple[str, str]


@dataclass(frozen=True)
class History:
    """What earlier steps made of some findings. Files with different histories share no step."""

    failures: int = 0
    most_files: int = FILES_PER_STEP
    continues: str = ""  # the unfinished step whose work the next one starts from


@dataclass(frozen=True)
class PlannedStep:
    cluster: Cluster  # this step's share of it
    history: History = History()
    shape: str = ""  # that most of its files have, if a codemod left them
    reasons: tuple[str, ...] = ()  # why it left them


def plan_steps(config: Config, measurements: Mapping[str, Measurement]) -> list[PlannedStep]:
    """The steps that would clear these findings, if each succeeds and none writes a codemod."""
    metrics = {name: measurement.metric for name, measurement in measurements.items()}
    unmet = [aim for aim in config.criterion if not aim.holds(metrics)]
    clusters = find_clusters(unmet, measurements)
    return [step for cluster in clusters for step in split(config, cluster, {}, {})]


def split(
    config: Config,
    cluster: Cluster,
    histories: Mapping[Subject, History],
    leftovers: Mapping[str, Leftover],
) -> Iterator[PlannedStep]:
    """Cut a cluster into steps. Of a codemod's leftovers, files of one shape stay together."""
    if not cluster.by_file:
        yield PlannedStep(cluster, histories.get((cluster.id, ""), History()))
        return
    files = findings_by_file(cluster.findings)
    shapes = {path: leftovers[path].shape for path in files.keys() & leftovers.keys()}
    groups: dict[History, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(files):
        groups[histories.get((cluster.check, path), History())][shapes.get(path, "")].append(path)
    for history, by_shape in groups.items():
        largest_first = sorted(by_shape.values(), key=len, reverse=True)
        for paths in _pack(config, history, largest_first, files):
            share = Cluster.of_files(cluster.id, cluster.check, _findings_in(paths, files))
            [(shape, _)] = Counter(shapes.get(path, "") for path in paths).most_common(1)
            yield PlannedStep(share, history, shape, _reasons(paths, leftovers))


def _reasons(paths: Iterable[str], leftovers: Mapping[str, Leftover]) -> tuple[str, ...]:
    """A line for each shape and reason, with its files."""
    groups = defaultdict(list)
    for path in paths:
        if path in leftovers:
            groups[leftovers[path]].append(path)
    return tuple(f"{short_list(alike, 5)}: {left.reason}" for left, alike in groups.items())


def _pack(
    config: Config,
    history: History,
    groups: Iterable[list[str]],
    files: Mapping[str, list[Finding]],
) -> Iterator[list[str]]:
    """Fill steps with files. A group joins the step before it only if all of it fits there."""

    def fits(paths: Sequence[str]) -> bool:
        if history.continues:  # its work is all or nothing
            return True
        if len(paths) > min(history.most_files, config.scope.max_files or FILES_PER_STEP):
            return False
        findings = _findings_in(paths, files)
        size = sum(len(f"- {finding}\n".encode(errors="replace")) for finding in findings)
        room = config.limits.brief_tokens * BYTES_PER_TOKEN * _BRIEF_SHARE
        return size <= room and sum(found.weight - 1 for found in findings) <= _MOST_EXTRA_WEIGHT

    step: list[str] = []
    for group in groups:
        for path in group:
            if step and not fits([*step, *group] if path == group[0] else [*step, path]):
                yield step
                step = []
            step.append(path)
    yield step


def _findings_in(paths: Iterable[str], files: Mapping[str, list[Finding]]) -> list[Finding]:
    return [finding for path in paths for finding in files[path]]
