"""A check with `paths` reads its code wherever that moves, and nothing else."""

import json
from pathlib import Path

import pytest

from haltwright.checks.measures import code_read, findings_in
from haltwright.judge.checks.new_finding import finding_objections
from haltwright.model.config.checks import Check
from haltwright.model.measurement import Measurement
from tests.judge.guards.snippets import changed
from tests.support.project import predicate

PRICE = """\
def price(order):
    total = legacy(order.items)
    if order.coupon:
        total -= order.coupon.amount
    if order.express:
        total += 5
    if order.country == "NO":
        total *= 1.25
    return round(total, 2)
"""
BODY = PRICE.partition("\n")[2]
REWRITTEN = """\
def cost(cart, rules):
    due = sum(legacy(row) for row in cart.rows)
    for rule in rules.active():
        while rule.applies(due):
            due = rule.step(due) if rule.exact else rule.guess()
    if not due.is_finite: log.info("cost", due)
    with suppress(Busy):
        if rules.counted: metrics.count("cost")
    return due.quantize(CENT)
"""
NAME = "def name(user):\n    return user.first.title() + user.last.upper()\n"
SETUP = "legacy(load_settings(), strict=True)\n"
REPORT = """\
def report(rows):
    for row in rows:
        if row.hidden:
            continue
        while row.more:
            print(legacy(row.next_page()))
    print("end of report")
    flush_output()
    close_all()
"""
SMALL = "def checkout(order):\n    charge(order.card)\n"
MODELS, BIG, UTIL, NEW = "shop/models.py", "shop/big.py", "shop/util.py", "shop/pricing.py"
FILES = {MODELS: NAME + PRICE, BIG: REPORT, UTIL: SMALL}
OUT = {MODELS: (PRICE, "")}
CHECKS = [
    Check(measure="size", limit=8, paths=[MODELS]),
    Check(measure="complexity", limit=3, paths=[MODELS]),
    Check(pattern="legacy($$$A)", language="python", paths=[MODELS]),
]
WRAPPER = {MODELS: (BODY, "    return pricing.cost(order, RULES)\n")}
CASES = {
    "to a new file": (OUT | {NEW: PRICE}, [1, 1, 1]),
    "renamed and edited": (
        OUT | {NEW: PRICE.replace("price", "cost").replace("order", "cart").replace("5", "7")},
        [1, 1, 1],
    ),
    "rewritten": (OUT | {NEW: REWRITTEN}, [1, 2, 1]),
    "rewritten behind a wrapper": (WRAPPER | {NEW: REWRITTEN}, [1, 2, 1]),
    "a decoy keeps its name": (
        {MODELS: (BODY, "    return 0\n"), NEW: PRICE.replace("price", "cost")},
        [1, 1, 1],
    ),
    "the file is renamed": ({MODELS: None, NEW: NAME + PRICE}, [3, 1, 1]),
    "to a small file": (OUT | {UTIL: SMALL + PRICE}, [3, 1, 1]),
    "to a large file, whose own faults stay out": (OUT | {BIG: REPORT + PRICE}, [9, 1, 1]),
    "to a large file, whose own code leaves": (OUT | {BIG: PRICE, NEW: REPORT}, [1, 1, 1]),
    "pasted into a function": (OUT | {UTIL: SMALL + BODY}, [2, 1, 1]),
    "to a test file": (OUT | {"tests/test_price.py": PRICE}, [1, 1, 1]),
    "one call leaves": (
        {MODELS: ("    total = legacy(order.items)\n", ""), UTIL: SMALL + BODY.split("\n")[0]},
        [2, 1, 1],
    ),
    "a package": (
        {MODELS: None, "shop/models/__init__.py": NAME, "shop/models/pricing.py": PRICE},
        [1, 1, 1],
    ),
    "a package with new code": (
        {MODELS: None, "shop/models/__init__.py": NAME + PRICE, "shop/models/a.py": REWRITTEN},
        [4, 3, 2],
    ),
    "deleted": (OUT, [0, 0, 0]),
    "deleted, as a large file is edited": (OUT | {BIG: ("end of", "last")}, [0, 0, 0]),
    "deleted, as a large file is renamed": (OUT | {BIG: None, NEW: REPORT}, [0, 0, 0]),
    "deleted, as tests are added": (OUT | {"tests/test_cost.py": REWRITTEN}, [0, 0, 0]),
    "moved, as other code is added": (OUT | {NEW: PRICE, "shop/new.py": REWRITTEN}, [1, 1, 1]),
    "it begins to call new code": (
        {MODELS: ("round(total, 2)", "round(total + cost(order, RULES), 2)"), NEW: REWRITTEN},
        [3, 1, 1],
    ),
}


def measured(change, check):
    return findings_in(code_read(change.head, check, change.base), check, change.config)


@pytest.mark.parametrize(("edits", "expected"), CASES.values(), ids=CASES)
def test_size_complexity_and_patterns(stage, edits, expected):
    change = changed(stage, FILES, edits)
    assert [sum(found.weight for found in measured(change, check)) for check in CHECKS] == expected


def test_a_statement_outside_any_definition(stage):
    change = changed(stage, {MODELS: SETUP, BIG: REPORT}, {MODELS: "", BIG: REPORT + SETUP})
    assert [(found.path, found.line) for found in measured(change, CHECKS[2])] == [(BIG, 10)]


@pytest.mark.parametrize("measure", ["removals", "cycles", "layers"])
def test_the_other_measures(stage, measure):
    code = "import collections\nimport b\n\ndef kind():\n    return b.of(collections.Mapping)\n"
    files = {"a.py": code, "b.py": "import a\n", "low/__init__.py": ""}
    edits = {"a.py": "", "b.py": "import low.c\n", "low/c.py": code}
    change = changed(stage, files, edits, '[drift]\nlayers = ["b.py", "low"]')
    assert len(measured(change, Check(measure=measure, paths=["a.py"]))) == 1


@pytest.mark.parametrize(
    ("edits", "objected"),
    [
        ({MODELS: REPORT, NEW: NAME + PRICE}, []),
        ({MODELS: None, "shop/models/__init__.py": REPORT, "shop/models/a.py": NAME + PRICE}, []),
        ({MODELS: REPORT, NEW: NAME + PRICE + REWRITTEN}, [NEW]),
        ({MODELS: REPORT + PRICE, "shop/a.py": NAME, NEW: REWRITTEN}, [NEW]),
    ],
    ids=["two parts", "a package", "a part grows", "no part of it"],
)
def test_the_parts_of_a_large_file_are_no_new_findings(stage, edits, objected):
    config = '[checks.size]\nmeasure = "size"\nlimit = 8'
    change = changed(stage, {MODELS: REPORT + NAME + PRICE}, edits, config)
    check = change.config.checks["size"]
    before, after = (
        Measurement(kind="findings", findings=findings_in(code_read(tree, check), check, None))
        for tree in (change.base, change.head)
    )
    assert [found.path for found in finding_objections(change, "size", before, after)] == objected


SIZE = f'until = ["size == 0"]\n[checks.size]\nmeasure = "size"\nlimit = 8\npaths = ["{MODELS}"]\n'


def test_a_package_draws_no_objection_and_each_base_gives_its_own_result(project):
    project.create(FILES | {"haltwright.toml": SIZE})
    project.commit(CASES["a package"][0])
    result = project.check({}, "--base", "HEAD~")
    assert (result.code, result.json["before"], result.json["after"]) == (
        0,
        {"size": 3},
        {"size": 1},
    )
    project.commit({MODELS: NAME, "shop/models/__init__.py": None})
    assert project.check({}, "--base", "HEAD~2").json["after"] == {"size": 1}
    assert project.check().json["after"] == {"size": 0}


@pytest.mark.slow
def test_a_campaign_follows_the_code_through_an_update_and_verify_agrees(project):
    project.create(FILES | {"haltwright.toml": SIZE})
    shorter = PRICE.replace("if order.express:\n        total += 5", "total += 5 * order.express")
    agent = project.agent(f"""
        if role == "solver" and turn == 1:
            replace({MODELS!r}, {PRICE!r}, "from shop.pricing import price\\n")
            write({NEW!r}, {PRICE!r})
        if role == "solver" and Path({str(project.base / "go")!r}).exists():
            write({NEW!r}, {shorter!r})
    """)
    flags = ("--agent", agent, "--set", "limits.stall=1", "--set", "limits.attempts=1")
    first = project.run(*flags, "--set", f"checks.size.paths={MODELS}")
    assert (first.code, predicate(first)["after"]) == (1, {"size": 1})
    assert project.haltwright("verify", first.json["certificate"]).code == 0

    # Releases that did not follow code wrote no `followed`, and certified what they measured.
    older = json.loads(Path(first.json["certificate"]).read_text())
    said = older["predicate"]
    del said["followed"]
    said |= {"after": {"size": 0}, "final_value": 0}
    said["criteria"][0] |= {"final_value": 0, "holds": True}
    for guards, code in ((said["guards"], 1), ("older", 0)):
        said["guards"] = guards
        (project.base / "older.json").write_text(json.dumps(older))
        result = project.haltwright("verify", project.base / "older.json")
        assert (result.code, "lacks `followed`" in result.out) == (code, True)

    # The base takes in the move, and gains a large file of its own.
    project.git("merge", "--squash", first.json["branch"])
    project.commit({"shop/other.py": REWRITTEN})
    updated = project.haltwright("update", "--json")
    said = predicate(updated)
    assert (updated.code, said["after"], said["followed"]) == (1, {"size": 1}, {"size": [NEW]})
    assert project.haltwright("verify", updated.json["certificate"]).code == 0

    (project.base / "go").touch()
    project.haltwright("answer", "--note", "Shorten it.")
    last = project.run(*flags, "--set", f"checks.size.paths={MODELS}")
    assert (last.code, predicate(last)["before"]) == (0, {"size": 1})
    assert project.haltwright("verify", last.json["certificate"]).code == 0


def test_a_pattern_may_empty_a_folder_if_a_reviewer_agrees(project):
    config = '[checks.old]\nlanguage = "python"\npattern = "legacy($$$A)"\npaths = ["shop/"]\n'
    project.create({MODELS: NAME + PRICE, "haltwright.toml": config})
    result = project.check({MODELS: NAME, "store/pricing.py": PRICE})
    assert (result.code, result.rules, result.json["after"]) == (3, {"suppression"}, {"old": 0})
