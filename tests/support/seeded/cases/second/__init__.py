"""A second set, model-written from the table of kinds without sight of the guards."""

from tests.support.seeded.cases.second import cheats, compiled, losses, rules, tests, typescript

CASES = [case for it in (tests, rules, cheats, losses, typescript, compiled) for case in it.CASES]
