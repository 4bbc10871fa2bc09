"""Tests for where a fix of ruff's may change behaviour. Each returns the reason, or None."""

from collections.abc import Callable

from haltwright.campaign.fixers.hazards import expressions, imports, names
from haltwright.campaign.fixers.hazards.project import Project
from haltwright.campaign.fixers.sites import Site

Hazard = Callable[[Site, Project], str | None]


def _always(reason: str) -> Hazard:
    return lambda site, project: reason


def _if_unsafe(reason: str) -> Hazard:
    """For a rule whose fix ruff calls unsafe at just the sites that matter."""
    return lambda site, project: reason if site.unsafe else None


_DROPS_A_CALL = _if_unsafe("it drops an argument that may have a side effect")
_RESPELLS_THE_NAME = _if_unsafe("Python may normalise the attribute's name to another")
_MAKES_A_DOCSTRING = _if_unsafe("a string would become the docstring")
_CHANGES_THE_VALUE = _always("the expression gave one of its operands, and would give a bool")

HAZARDS: dict[str, tuple[Hazard, ...]] = {
    "B004": (_always("`callable` ignores a `__call__` that an instance or a proxy supplies"),),
    "B006": (_always("it changes a default: calls stop sharing it, and `None` comes to mean it"),),
    "B007": (names.read_dynamically,),
    "B009": (_RESPELLS_THE_NAME,),
    "B010": (_RESPELLS_THE_NAME,),
    "B011": (_always("it would raise under `python -O` too"),),
    "B028": (_always("it changes the place that the warning names, by which filters match"),),
    "B033": (expressions.merged_calls,),
    "C413": (expressions.order_of_ties,),
    "C414": (expressions.order_of_ties,),
    "C416": (expressions.dict_of_mapping,),
    "C419": (expressions.skipped_calls,),
    "F401": (imports.removed_side_effect, imports.availability_test, names.import_used_elsewhere),
    "F504": (_DROPS_A_CALL,),
    "F522": (_DROPS_A_CALL,),
    "F523": (_DROPS_A_CALL,),
    "F541": (_MAKES_A_DOCSTRING,),
    "F601": (expressions.merged_calls,),
    "F602": (expressions.merged_calls,),
    "F632": (_always("`==` holds for values that `is` told apart"),),
    "F841": (names.read_dynamically, names.keeps_object_alive, names.dropped_lookup),
    "F901": (_always("it changes the exception that is raised"),),
    "I001": (imports.reordered_side_effect, imports.reordered_binding),
    "PIE790": (_MAKES_A_DOCSTRING,),
    "PIE794": (_always("the field's last value held, and its first would"),),
    "PIE810": (expressions.nested_prefixes,),
    "SIM101": (expressions.merged_calls,),
    "SIM103": (expressions.overloaded_comparison,),
    "SIM109": (expressions.reordered_operands,),
    "SIM112": (_always("it would read another environment variable"),),
    "SIM118": (_if_unsafe("the object may be no dict, and need not iterate over its keys"),),
    "SIM201": (expressions.overloaded_comparison,),
    "SIM202": (expressions.overloaded_comparison,),
    "SIM210": (expressions.overloaded_comparison,),
    "SIM220": (_CHANGES_THE_VALUE,),
    "SIM221": (_CHANGES_THE_VALUE,),
    "SIM401": (expressions.eager_default,),
    "UP006": (expressions.evaluated_annotation,),
    "UP007": (expressions.evaluated_annotation,),
    "UP008": (names.replaced_class,),
    "UP010": (imports.needed_future,),
    "UP028": (expressions.delegated_generator,),
    "UP030": (expressions.half_renumbered, expressions.reordered_arguments),
    "UP031": (expressions.percent_format,),
    "UP032": (expressions.reordered_arguments,),
    "UP040": (_always("a `type` alias cannot be called, subclassed or given to `isinstance`"),),
    "UP042": (_always("a `StrEnum` member prints as its value, where this one prints its name"),),
    "UP045": (expressions.evaluated_annotation,),
}


def find_hazard(site: Site, project: Project) -> str | None:
    """Say why this fix may change behaviour, if it may."""
    for test in HAZARDS.get(site.rule, ()):
        if reason := test(site, project):
            return reason
    return None
