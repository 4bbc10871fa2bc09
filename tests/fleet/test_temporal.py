"""Against a real Temporal server. Each worker has a home, and so clones, of its own."""

import json
import signal

import pytest

from tests.fleet.servers import Processes, free_port
from tests.fleet.shop import BRANCH, LEDGER, SOLVER, by_name
from tests.support.project import HALTWRIGHT, is_alive, wait_for
from tests.support.tools import conda

pytestmark = pytest.mark.slow

# The solver's second step waits, once the first has landed, for the test to let it go.
HOLD = """
import time
if role == "solver" and "done" in Path("notes.txt").read_text():
    (OUTSIDE / f"held-{Path(os.environ['HOME']).name}").write_text(str(os.getpid()))
    while not (OUTSIDE / "go").exists():
        time.sleep(0.1)
"""


class Cluster(Processes):
    def __init__(self, shop):
        super().__init__(shop.base)
        self.shop = shop
        self.port = str(free_port())
        self.option = ("--temporal", f"127.0.0.1:{self.port}")
        shop.env |= {"TEMPORAL_NAMESPACE": "shop", "HALTWRIGHT_TAKEOVER_SECONDS": "20"}

    def server(self):
        temporal = conda("temporal", "temporalio-cli=1.7.0") / "temporal"
        argv = [temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
        argv += ["--port", self.port, "--db-filename", "state.db", "--namespace", "shop"]
        argv += ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
        return self.serve("server", argv, self.shop.env, lambda: "Server:" in self.log("server"))

    def worker(self, name):
        argv = [HALTWRIGHT, "fleet", "worker", *self.option, "--jobs", "1"]
        return self.start(name, argv, self.shop.env)

    def run(self):
        running = self.shop.spawn("fleet", "run", "--json", *self.option)
        self.callback(lambda: running.stderr.closed or print(running.stderr.read()))
        self.callback(running.kill)
        return running


@pytest.fixture
def cluster(shop):
    with Cluster(shop) as started:
        yield started


def test_every_step_lands_once_whatever_befalls_workers_and_server(shop, cluster):
    checkouts = {name: shop.service(name, todos=2) for name in "abc"}
    shop.plan(HOLD + SOLVER, jobs=3)
    server = cluster.server()
    workers = {name: cluster.worker(name) for name in ("killed", "frozen", "steady")}
    running = cluster.run()
    held = [shop.base / f"held-{name}" for name in workers]
    wait_for(lambda: running.poll() is not None or all(path.exists() for path in held), 900)
    assert running.poll() is None
    branches = [shop.bare(name) / "refs/heads" / BRANCH for name in checkouts]
    tips = [path.read_text() for path in branches]
    workers["killed"].kill()
    workers["frozen"].send_signal(signal.SIGSTOP)
    server.kill()
    server.wait()
    cluster.server()
    (shop.base / "go").touch()
    wait_for(
        lambda: all(path.read_text() != old for path, old in zip(branches, tips, strict=True)), 900
    )
    workers["frozen"].send_signal(signal.SIGCONT)  # with a finished step in its hands
    out, err = running.communicate(timeout=600)
    assert running.returncode == 0, out + err
    workers["frozen"].terminate()
    workers["frozen"].wait()

    for run, (name, checkout) in zip(
        json.loads(out)["repositories"], checkouts.items(), strict=True
    ):
        events = shop.at(name, "log", "--first-parent", "--format=%b", LEDGER)
        assert (events.count('"kind": "landed"'), events.count('"kind": "ended"')) == (2, 1)
        assert (len(shop.landed(name)), shop.at(name, "rev-parse", BRANCH)) == (2, run["head"])
        checkout.git("fetch", "--quiet")
        assert checkout.haltwright("verify", run["certificate"], "--yes").code == 0


def test_cancelling_ends_the_agents_and_the_budget_spans_workers(shop, cluster):
    shop.service("a", todos=2)
    shop.service("b")
    shop.plan(HOLD + SOLVER, jobs=1, usd=2)
    cluster.server()
    cluster.worker("one")
    running, held = cluster.run(), shop.base / "held-one"
    wait_for(lambda: held.exists() and held.read_text())
    running.send_signal(signal.SIGINT)
    running.communicate()
    assert running.returncode == 130
    wait_for(lambda: not is_alive(int(held.read_text())))

    (shop.base / "go").touch()
    result = shop.fleet("run", *cluster.option)
    assert by_name(result, "usd") == {"a": 2, "b": 0}
    assert set(by_name(result).values()) == {"exhausted"}
    shop.env["TEMPORAL_NAMESPACE"] = "missing"
    assert "cannot use Temporal" in shop.fleet("run", *cluster.option).err
