"""Each kind of input: a sample, and a function from its bytes to what Haltwright makes of them."""

import json
import tempfile
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

from haltwright import plans
from haltwright.agents.replies import read_reply
from haltwright.api.init.loop_config import import_loop_config
from haltwright.checks.formats import all_formats
from haltwright.checks.formats.base import Invocation
from haltwright.fleet.file import Fleet
from haltwright.model.config import Config
from haltwright.model.config.checks import Check
from haltwright.plans import handoff
from haltwright.plans.schedule import waves
from haltwright.source.data_formats import parse_toml
from haltwright.source.openapi import differences
from haltwright.source.openapi.documents import Documents
from haltwright.source.openapi.graph import SpecGraph
from haltwright.system.text import decode_document, to_text

TASKS = """\
    # Tidy the café
    Boundaries: do not touch vendor/

    ### Task T1: Split the parser
    **Files:** `src/parser.py`, src/lexer.py (new)
    **Depends on:** none
    **Parallel-safe:** yes
    Verify: `pytest -k parser`
    - [x] T1 complete

    ### Task T2: Rename the loader
    - Files:
      - src/{a,b}/*.py
    - Depends on: T1
    - [ ] T2 complete

    ## 3. Finish
    - [ ] 3.1 [P] Update the docs (depends on T1-T2)
    <!-- - [ ] 3.2 Not now -->
    ```mermaid
    graph TD
      A[T1: split] --> B[T2: rename]
    ```
"""
ROADMAP = """\
    # Roadmap

    ## Phase 1: Search (done)
    Find orders by name.

    ## Phase 2: Export
    Depends on: Phase 1
    Files: shop/export.py
"""
STORIES = {
    "project": "Café",
    "userStories": [
        {"id": "US-2", "title": "Pay", "priority": 2, "dependsOn": ["US-1"], "passes": False},
        {"id": "US-1", "title": "Order", "priority": 1, "files": ["a.py"], "passes": True},
    ],
}
HANDOFF = """\
    === PHASE HANDOFF ===
    Phase: 1
    Scope: the café's
      orders
    Boundaries: vendor/
    Branch: refactor/orders
    OpenSpec: refactor-orders
    === END HANDOFF ===
    RESUME_FROM: T2
"""
CONFIG = """\
    until = ["tests == 0", "cover >= 80.5"]
    [checks.tests]
    run = "pytest"
    [checks.cover]
    run = "./cover"
    format = "number"
    [scope]
    roots = ["café/{a,b}/**"]
"""
FLEET = """\
    recipe = "modernize"
    repositories = ["git@example.org:shop/orders.git", "https://example.org/café.git"]
    jobs = 2
    push = false
    [overrides."orders"]
    limits.usd = 2.5
"""
LOOP = """\
    # Notes on the café
    ```yaml
    phuc_loop_config:
      max_iterations: 7
    halting_criteria:
      primary:
        metric: failing_tests
        target: 0
        command: "pytest -q | tail -1"
    ```
"""
SPEC = """\
    openapi: 3.0.3
    paths:
      /café/{id}:
        get:
          security: [{token: [read]}]
          parameters:
            - &id {name: id, in: path, schema: {type: integer, default: 1, enum: [1, 2]}}
          responses:
            "200": {$ref: "#/components/responses/Order"}
        put:
          parameters: [*id]
    components:
      responses:
        Order:
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/responses/Order"}], required: [a]}
"""
JUNIT = """\
    <?xml version="1.0" encoding="UTF-8"?>
    <testsuites>
      <testsuite name="café">
        <testcase classname="shop.CalcTest" name="adds" file="a.py" line="3"/>
        <testcase classname="shop.CalcTest" name="café"><failure message="1 != 2"/></testcase>
        <testcase classname="shop.CalcTest" name="later"><skipped/></testcase>
      </testsuite>
    </testsuites>
"""
PLACE = {"artifactLocation": {"uri": "src/a%20b.py"}, "region": {"startLine": 3}}
RESULT = {"ruleId": "R1", "message": {"text": "café"}, "locations": [{"physicalLocation": PLACE}]}
SARIF = {"version": "2.1.0", "runs": [{"results": [RESULT]}]}
TAP = """\
    TAP version 13
    # café
    ok 1 - adds
    not ok 2 - divides
      ---
      out: |
        ok 9
      ...
    ok 3 - later # SKIP slow
    1..3
"""
REPLY = {"verdict": "revise", "findings": [{"path": "café.py", "line": 3}], "usd": 0.5}


def _plan(name, **options):
    def read(data):
        plan = plans.read(data, name, **options)
        ticked = plans.mark_tasks(data, name, done=[task.id for task in plan.tasks], **options)
        plans.read(ticked, name, **options)
        tasks = [task.replace(line=0, section=0, text="").model_dump_json() for task in plan.tasks]
        return tasks, [[unit.id for unit in wave] for wave in waves(plan.tasks)]

    return read


def _saved(name, read):
    def from_file(data):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(data)
            return read(Path(folder, name))

    return from_file


def _fleet(path):
    fleet = Fleet.read(path, None, {})
    fleet.validate(repositories := fleet.repositories())
    return fleet.keys, list(repositories)


def _spec(name):
    def read(data):
        old = SpecGraph(Documents("old.yaml", {"old.yaml": dedent(SPEC).encode()}.get))
        return [
            item.what for item in differences(old, SpecGraph(Documents(name, {name: data}.get)))
        ]

    return read


def _report(name):
    """Stand-ins take the place of the worktree and the process, which would slow the fuzzing."""

    def read(path):
        repository = SimpleNamespace(tree=lambda _: SimpleNamespace(files={}))
        home = path.parent
        worktree = SimpleNamespace(project=home, home=home, repository=repository, commit="")
        aside = path.rename(home / "aside")
        invocation = Invocation(Check(run="true", report=path.name), worktree, "true")
        aside.rename(path)
        found = all_formats()[name].measure(invocation, SimpleNamespace(code=0, stderr=""))
        return found.metric, [item.model_dump_json() for item in (*found.cases, *found.findings)]

    return _saved("report", read)


def _config(data):
    return Config.parse(parse_toml(decode_document(data, "config"), "config")).model_dump_json()


def _reply(data):
    reply, problem = read_reply(to_text(data))
    return reply.model_dump_json() if reply else problem


def _text(sample):
    return dedent(sample) if isinstance(sample, str) else json.dumps(sample, indent=1) + "\n"


READERS = {
    name: (_text(sample), read)
    for name, sample, read in [
        ("tasks.md", TASKS, _plan("tasks.md")),
        ("roadmap.md", ROADMAP, _plan("roadmap.md", phases=True)),
        ("prd.json", STORIES, _plan("prd.json")),
        ("handoff.txt", HANDOFF, lambda data: handoff.read(decode_document(data, "handoff"))),
        ("haltwright.toml", CONFIG, _config),
        ("fleet.toml", FLEET, _saved("fleet.toml", _fleet)),
        (
            "CLAUDE.md",
            LOOP,
            _saved("CLAUDE.md", lambda path: import_loop_config(path.parent).table),
        ),
        ("openapi.yaml", SPEC, _spec("openapi.yaml")),
        ("junit.xml", JUNIT, _report("junit")),
        ("sarif.json", SARIF, _report("sarif")),
        ("tap.txt", TAP, _report("tap")),
        ("lines.txt", "src/a.py:3:1: E1 café\nno place\n", _report("lines")),
        ("number.txt", "Measuring the café\ntotal: 81.5%\n", _report("number")),
        ("reply.json", REPLY, _reply),
    ]
}
