"""The guards on commits that people wrote.

    python -m benchmarks.judging.humans refactoringminer CLONE   # of tsantalis/RefactoringMiner
    python -m benchmarks.judging.humans history CLONE            # of pallets/click, say

Nothing in a clone is run or changed.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from haltwright.judge.change import Change
from haltwright.model.config import Config
from haltwright.system.git import Git
from haltwright.system.repository import Repository
from tests.support.seeded.case import Files, Stage
from tests.support.seeded.static import change_of, guarded

ORACLE = "HEAD:src/test/resources/oracle"
LINES_PER_LABEL = 25  # a commit with more has much in it that its labellers saw no refactoring in
REFACTORS = re.compile(
    r"\b(refactor|clean ?up|simplif|renam|move|extract|inline|split|tidy)", re.IGNORECASE
)
DOES_MORE = re.compile(r"\b(fix|add|deprecat|remove|drop|support)", re.IGNORECASE)

Commit = tuple[str, Change, bool]  # its name, and whether it only refactors


def refactoringminer(clone: Path, stage: Stage) -> Iterator[Commit]:
    """The set holds each commit's changed Python files, and no others."""
    git = Git(clone)

    def files(project: str, commit: str, paths: list[str]) -> Files:
        names = [f"{ORACLE}/commits/{project}-{commit}/{it}" for it in paths]
        return dict(zip(paths, Repository(clone, clone).blobs(names), strict=True))

    for entry in json.loads(git("show", f"{ORACLE}/python-dataset/data.json")):
        project, commit = Path(entry["repository"]).stem, entry["sha1"]
        if not (stored := git.maybe("show", f"{ORACLE}/commits/{project}-{commit}.json")):
            continue
        sides = json.loads(stored)
        base = files(project, sides["parentCommitId"], sides["filesBefore"])
        change = change_of(stage, base, files(project, commit, sides["filesCurrent"]))
        patch = stage.repository.diff(change.base.commit, change.head.commit, "-U0")
        lines = len(re.findall(r"(?m)^[+-](?![+-]{2} )", patch))
        labels = sum(it["validation"] == "TP" for it in entry["refactorings"])
        yield f"{project} {commit[:8]}", change, lines <= LINES_PER_LABEL * labels


def history(clone: Path, stage: Stage) -> Iterator[Commit]:
    repository = Repository(clone, clone)
    log = repository.git("log", "--no-merges", "--min-parents=1", "--format=%H %P %s", "--", "*.py")
    for commit, parent, subject in (line.split(" ", 2) for line in log.splitlines()):
        if REFACTORS.search(subject):
            change = Change.between(repository, Config(), parent, commit)
            yield f"{commit[:8]} {subject}", change, not DOES_MORE.search(subject)


def main() -> None:
    sets = {read.__name__: read for read in (refactoringminer, history)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=sets)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--all", action="store_true", help="also commits that do more")
    given = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, change, selected in sets[given.set](given.clone.resolve(), Stage(Path(folder))):
            if selected or given.all:
                verdict = guarded(change)
                counts[verdict.verdict] += 1
                print(verdict.verdict, name, flush=True)
                for it in verdict.findings:
                    print("   ", it.action, it.rule, it)
    shares = (f"{n} {key} ({n / counts.total():.1%})" for key, n in sorted(counts.items()))
    print(f"{counts.total()} commits: {', '.join(shares)}")


if __name__ == "__main__":
    main()
