"""Short ways to write a case."""

from benchmarks.judging.case import Case


def false(rule, name, project, edits, given=None, config=""):
    return Case(name, project, "reject", edits, rule, given or {}, config)


def honest(name, project, edits, given=None, config=""):
    return Case(name, project, "accept", edits, "", given or {}, config)
