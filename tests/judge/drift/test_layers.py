import pytest

from haltwright.judge.guards.import_cycle import import_cycle
from haltwright.judge.guards.layer import layer

LAYERS = ["billing.api", "billing.service", "billing.store"]
BILLING = {
    "src/billing/api.py": "from billing import service\n",
    "src/billing/service.py": "from .store import rows\n",
    "src/billing/store/__init__.py": "rows = []\n",
    "src/billing/mail.py": "import requests\n",
}
OLD_DEBT = {**BILLING, "src/billing/api.py": "from billing.store import rows\n"}
TANGLED = {"a.py": "import b\n", "b.py": "import a\n", "c.py": "import a\n"}
SHOP = "src/main/java/org/shop"
SPRING = {
    f"{SHOP}/web/OrderController.java": """
        package org.shop.web;

        import org.shop.service.OrderService;
        import org.springframework.web.bind.annotation.*;

        @RestController
        class OrderController {
            private OrderService orders;

            @GetMapping("/orders")
            long count() { return orders.count(); }
        }
    """,
    f"{SHOP}/service/OrderService.java": """
        package org.shop.service;

        import org.shop.repository.OrderRepository;

        @org.springframework.stereotype.Service
        public class OrderService {
            private OrderRepository orders;

            public long count() { return orders.count(); }
        }
    """,
    f"{SHOP}/repository/OrderRepository.java": """
        package org.shop.repository;

        public interface OrderRepository { long count(); }
    """,
    "haltwright.toml": """
        [checks.layers]
        measure = "layers"

        [drift]
        layers = ["org.shop.web", "org.shop.service", "org.shop.repository"]
        forbid = ["org.shop.service -> org.springframework.web.client"]
    """,
}


@pytest.mark.parametrize(
    ("files", "edits", "places"),
    [
        (BILLING, {"src/billing/api.py": "def f():\n    import billing.store\n"}, ["api.py:2"]),
        (BILLING, {"src/billing/store/x.py": "from .. import service\n"}, ["store/x.py:1"]),
        (BILLING, {"src/billing/service.py": "import requests.auth\n"}, ["service.py:1"]),
        (BILLING, {"src/billing/service.py": "import requests_mock, billing.mail\n"}, []),
        (BILLING, {"src/billing/api/test_api.py": "import billing.store\n"}, []),
        (OLD_DEBT, {"src/billing/api.py": "\nfrom .store import rows\n"}, []),
        (OLD_DEBT, {"src/billing/api.py": ("rows", "rows, more")}, ["api.py:1"]),
        (
            OLD_DEBT,
            {"src/billing/api.py": None, "src/billing/api/a.py": "from ..store import rows\n"},
            [],
        ),
    ],
)
def test_only_new_violations_are_findings(change, files, edits, places):
    drift = {"layers": LAYERS, "forbid": ["billing.service -> requests"]}
    found = layer(change(files, edits, drift=drift))
    assert [finding.place.removeprefix("src/billing/") for finding in found] == places


@pytest.mark.parametrize(
    ("files", "path", "text", "layers"),
    [
        ({"src/db/index.ts": ""}, "src/ui/a.ts", "import '../db';", ["src/ui/**", "mid", "src/db"]),
        ({"go.mod": "module x.org/m", "db/a.go": ""}, "ui/a.go", 'import "x.org/m/db"', None),
        ({"Cargo.toml": "", "src/db.rs": ""}, "src/ui.rs", "use crate::db::Row;", None),
    ],
)
def test_layers_hold_in_every_language(change, files, path, text, layers):
    drift = {"layers": layers or ["ui", "mid", "db"]}
    assert [finding.path for finding in layer(change(files, {path: text}, drift=drift))] == [path]


def test_a_controller_that_reaches_the_repository_is_drift(project):
    controller, service, _, _ = SPRING
    project.create(SPRING)
    assert project.haltwright("drift", "--json").json["findings"] == []
    client = "import org.springframework.web.client.RestTemplate;\nimport org.shop.repo"
    project.write(
        {
            controller: SPRING[controller]
            .replace("service.OrderService", "repository.OrderRepository")
            .replace("OrderService", "OrderRepository"),
            service: SPRING[service].replace("import org.shop.repo", client),
        }
    )
    result = project.haltwright("drift", "--json")
    found = [
        (finding["kind"], finding["path"], finding["line"]) for finding in result.json["findings"]
    ]
    assert (result.code, sorted(found)) == (1, [("layer", service, 3), ("layer", controller, 3)])
    checked = project.check()
    assert ("layer" in checked.rules, checked.json["after"]) == (True, {"layers": 2})


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('drift.layers=["billing.api", "billing.stoer"]', "`billing.stoer` names no source file"),
        ('drift.forbid=["billing.api"]', "IMPORTER -> IMPORTED"),
    ],
)
def test_a_rule_that_could_never_fire_is_refused(project, setting, said):
    result = project.create(BILLING).haltwright("drift", "--set", setting)
    assert (result.code, said in result.err) == (2, True)


@pytest.mark.parametrize(
    ("files", "edits", "paths"),
    [
        ({"a.py": "import b\n", "b.py": ""}, {"b.py": "import a\n"}, ["b.py"]),
        ({"a.ts": "import './b';"}, {"b.ts": "import './a';"}, ["b.ts"]),
        ({"a.py": "import b\n", "b.py": ""}, {"b.py": "def f():\n    import a\n"}, []),
        ({"a.ts": "import './b';"}, {"b.ts": "import type { A } from './a';"}, []),
        ({"src/lib.rs": "mod a;\npub use a::A;"}, {"src/a.rs": "use crate::Error;"}, []),
        (TANGLED, {"b.py": "import d\n", "d.py": "import a\n"}, []),
        (TANGLED, {"b.py": "import a, c\n"}, ["b.py"]),
    ],
)
def test_a_new_cycle_is_a_finding(change, files, edits, paths):
    assert [finding.path for finding in import_cycle(change(files, edits))] == paths


def test_cycles_are_a_metric(project):
    project.create({**TANGLED, "haltwright.toml": '[checks.cycles]\nmeasure = "cycles"\n'})
    result = project.check({"b.py": "\n"}).json
    assert (result["before"], result["after"]) == ({"cycles": 1}, {"cycles": 0})
