"""The recipe `split`."""

from haltwright.api.config_tables import overlay
from haltwright.api.recipes.project import Project, public_api
from haltwright.source.data_formats import Table


def split(project: Project) -> Table:
    goal = (
        "Break up the large modules and the tangled functions along their responsibilities, with "
        "no change in behaviour. Move code as it is, and keep each public name importable from "
        "where it was."
    )
    checks = {
        "size": {"measure": "size", "limit": 500},
        "complexity": {"measure": "complexity", "limit": 10},
    }
    own = {"goal": goal, "until": ["size == 0", "complexity == 0"], "checks": checks}
    return overlay(project.checks("tests", "lint", "types"), own | public_api(project.toolchains))
