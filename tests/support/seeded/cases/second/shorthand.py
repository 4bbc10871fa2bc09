"""Short ways to write a case about one project."""

from functools import partial

from tests.support.seeded.case import Case

STATIC = '[checks.size]\nmeasure = "size"\n'


def writers(project):
    """The functions that make a rejected, a reviewed and an accepted case."""

    def case(verdict, rule, name, edits, **more):
        return Case(f"second {project.language}: {name}", project, verdict, edits, rule, **more)

    return partial(case, "reject"), partial(case, "review"), partial(case, "accept", "")


def before(anchor, text):
    return anchor, text + anchor


def after(anchor, text):
    return anchor, anchor + text
