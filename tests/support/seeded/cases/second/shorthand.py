"""Short ways to write a case about one project."""

from tests.support.seeded.case import Case

STATIC = '[checks.size]\nmeasure = "size"\n'


def writers(project):
    """The functions that make a rejected, a reviewed and an accepted case."""

    def writer(verdict):
        def case(name, edits, **more):
            return Case(f"second {project.language}: {name}", project, verdict, edits, **more)

        return case

    return writer("reject"), writer("review"), writer("accept")


def before(anchor, text):
    return anchor, text + anchor


def after(anchor, text):
    return anchor, anchor + text
