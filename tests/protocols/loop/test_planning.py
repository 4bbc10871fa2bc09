"""How findings are cut into steps."""

import pytest

from haltwright.campaign.codemods.leftovers import Leftover
from haltwright.model.config import Config
from haltwright.model.measurement import Case, Finding, Measurement
from haltwright.protocols.loop.clusters import Cluster
from haltwright.protocols.loop.planning import History, plan_steps, split

CONFIG = {"until": ["old == 0"], "checks": {"old": {"run": "true"}}}


def findings(files, rule="A1", each=1, **fields):
    paths = [f"{rule}-{number:02}.py" for number in range(files)]
    return [Finding(rule=rule, path=path, **fields) for path in paths for _ in range(each)]


@pytest.mark.parametrize(
    ("found", "settings", "sizes"),
    [
        ([], {}, []),
        (findings(23), {}, [10, 10, 3]),
        (findings(3) + findings(4, "B1"), {}, [4, 3]),
        ([*findings(2, each=2), Finding(rule="B1", path="A1-00.py")], {}, [2]),
        (findings(7), {"scope": {"max_files": 3}}, [3, 3, 1]),
        (findings(5, each=10, message="x" * 40), {"limits": {"brief_tokens": 2000}}, [2, 2, 1]),
        (findings(2, each=500, message="x" * 40), {}, [1, 1]),
        (findings(3, weight=200), {}, [1, 1, 1]),
        ([Finding(rule="exit")] * 30, {}, [0]),
    ],
)
def test_a_step_takes_about_ten_files_of_like_findings(found, settings, sizes):
    measured = {"old": Measurement(kind="findings", findings=tuple(found))}
    steps = plan_steps(Config.parse(CONFIG | settings), measured)
    assert [len(step.cluster.paths) for step in steps] == sizes
    assert sum(len(step.cluster.findings) for step in steps) == len(found)


def test_tests_that_raise_one_error_are_one_step_however_many_files_they_are_in():
    cases = [
        Case(id=str(n), outcome="failed", path=f"{n}.py", message="KeyError") for n in range(30)
    ]
    [step] = plan_steps(
        Config.parse(CONFIG), {"old": Measurement(kind="tests", cases=tuple(cases))}
    )
    assert not step.cluster.by_file


def test_files_of_one_shape_stay_together_and_those_that_failed_go_apart():
    cluster = Cluster.of_files("id", "old", findings(24))
    shapes = dict(zip(cluster.paths, "ab" * 6 + "a" * 6 + "cc", strict=False))
    failed = {("old", path): History(failures=1, most_files=2) for path in cluster.paths[20:]}
    left = {path: Leftover(f"not {shape}", shape) for path, shape in shapes.items()}
    steps = list(split(Config.parse(CONFIG), cluster, failed, left))
    assert [reason[-5:] for reason in steps[1].reasons] == ["not a", "not b", "not c"]
    listed = [
        "".join(shapes.get(found.path, "-") for found in step.cluster.findings) for step in steps
    ]
    assert listed == ["a" * 10, "aabbbbbbcc", "--", "--"]
