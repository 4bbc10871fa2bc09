"""Each migration recipe on a real package, to a certificate that holds. A script is the agent."""

import contextlib
import io
import sys

from benchmarks.timing import scratch_project
from tests.support.project import predicate
from tests.support.recipe_trials import TRIALS


def migrate(recipe: str) -> None:
    trial = TRIALS[recipe]
    with scratch_project() as project:
        trial.prepare(project)
        with contextlib.redirect_stdout(io.StringIO()):
            result = trial.run(project)
            assert result.json["outcome"] == "converged", result.out + result.err
            verified = project.haltwright("verify", "--yes", result.json["certificate"])
        assert verified.code == 0, verified.out + verified.err
        held, summary = predicate(result)["constraint_met"], result.json
        print(
            f"{recipe} on {trial.package}: {summary['before']} to {summary['after']}, "
            f"{held['passing_count_before']} to {held['passing_count_after']} passing tests, "
            f"{len(project.calls())} calls, {summary['seconds']:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or TRIALS:
        migrate(name)
