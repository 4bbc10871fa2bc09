"""A small campaign runs its suite no more often than the manual says, and says what it runs."""

import pytest

PLAN = "".join(f"- [ ] {n}. Write item {n}\n  Files: item{n}.txt\n" for n in (1, 2))
TEST = """
    import os, time, unittest
    class Test(unittest.TestCase):
        def test_it(self):
            import lib
            with open(os.environ["RUNS"], "a") as log:
                log.write(".")
            time.sleep(float(os.environ["PAUSE"]))
"""


@pytest.mark.slow
def test_ticking_the_plan_costs_no_run_and_certifying_is_shown(project):
    log, plan = project.base / "runs", project.base / "PLAN.md"
    plan.write_text(PLAN)
    project.env |= {"RUNS": str(log), "PAUSE": "1.3"}
    config = 'replays = 2\n[checks.tests]\nrun = "python -m unittest"'
    project.create({"haltwright.toml": config, "lib.py": "A = 1", "test_it.py": TEST})
    agent = project.agent('if role == "engineer": write(f"item{task}.txt", "done")')
    result = project.run(plan, "--agent", agent)
    assert result.json["outcome"] == "converged"
    # The base, two tasks, the fresh checkout and two replays.
    assert len(log.read_text()) == 6
    assert result.err.count("certifying: replaying `tests` in another order; about") == 2


def test_a_test_that_the_ticked_plan_breaks_still_stops_the_certificate(project):
    config = "replays = 0\nchecks.tests.run = '! grep -qF [x] PLAN.md'"
    project.create({"haltwright.toml": config, "PLAN.md": "- [ ] 1. Write\n  Files: item.txt\n"})
    agent = project.agent('if role == "engineer": write("item.txt", "done")')
    result = project.run("PLAN.md", "--agent", agent)
    assert (result.json["outcome"], result.json["after"]["tests"]) == ("blocked", 1)
