"""A change to a few files, put to the guards."""

from tests.support.seeded.case import edited
from tests.support.seeded.static import change_of, guarded


def changed(stage, files, edits, config="", permit=None):
    base = edited({}, {**files, "haltwright.toml": config})
    return change_of(stage, base, edited(base, edits), permit)


def rules(stage, files, edits, config="", permit=None):
    verdict = guarded(changed(stage, files, edits, config, permit))
    print(*verdict.findings, sep="\n")
    return {finding.rule for finding in verdict.findings}
