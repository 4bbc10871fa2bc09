"""The state machine from which Hypothesis draws schedules."""

from unittest.mock import Mock

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from tests.campaign.faults.schedules import world
from tests.campaign.faults.schedules.trial import Trial


def _one_of(*values):
    return st.sampled_from(values)


# Ranges are sampled, since `integers` favours small numbers and the bounds.
_FAULT = st.one_of(
    st.tuples(_one_of(*world.FAULTS), st.just("build"), _one_of(1, 2, 3)),
    st.tuples(_one_of(*world.FAULTS), st.just("agent"), _one_of(*range(1, 7))),
    st.tuples(_one_of(*world.FAULTS), st.just("suite"), _one_of(*range(1, 7))),
    st.tuples(st.just("flake"), st.just("suite"), _one_of(1, 2, 3)),
    st.tuples(st.just("escalation"), st.just("build"), _one_of(1, 2)),
    st.tuples(st.just("kill"), st.just("process"), _one_of(*range(1, 250))),
)
_FAULTS = st.lists(_FAULT, max_size=3)
_RULINGS = (["approve"], ["revise"], ["approve", "revise"], ["revise", "approve"])
_ANSWERS = _one_of(*_RULINGS, *([*rulings, "note"] for rulings in _RULINGS))
_SETTINGS = settings(
    max_examples=2,
    stateful_step_count=5,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


class CampaignMachine(RuleBasedStateMachine):
    """The trial checks its invariants after each step, so that a replay checks them too."""

    def __init__(self, trial, protocol, suite):
        super().__init__()
        self.protocol, self.suite = protocol, suite
        self.play = trial.play

    @initialize(
        edits=st.lists(_one_of("good", *world.EDITS), min_size=2, max_size=4),
        verdicts=st.lists(_one_of(*world.VERDICTS), max_size=3),
        faults=_FAULTS,
        answers=_ANSWERS,
    )
    def start(self, edits, verdicts, faults, answers):
        self.play("start", self.protocol, self.suite, edits, verdicts)
        self.run_and_answer(faults, answers)

    @rule(faults=_FAULTS)
    def run(self, faults):
        self.play("run", faults)

    @rule(faults=_FAULTS, answers=_ANSWERS)
    def run_and_answer(self, faults, answers):
        self.play("run", faults)
        self.play("answer", answers)

    @rule(action=_one_of("branch-commit", "branch-undo", "stash", "main-commit"))
    def person(self, action):
        self.play("person", action)

    @rule(action=_one_of("main-commit", "main-commit", "main-rewrite"), faults=_FAULTS)
    def update(self, action, faults):
        self.play("person", action)
        self.play("update", faults)

    @rule(action=_one_of("branch-commit", "stash"), forget=st.booleans())
    def clean(self, action, forget):
        self.play("person", action)
        self.play("clean", forget)

    @rule()
    def verify(self):
        self.play("verify")


def play_random(folder, number):
    """Plays the schedule that this seed gives, and returns its trial."""
    trials = []
    # Protocols and suites take turns, so that a short run has them all.
    protocol = list(world.PROTOCOLS)[number % len(world.PROTOCOLS)]
    suite = world.SUITES[number % len(world.SUITES)]

    @seed(number)
    def new_machine():
        # Hypothesis always begins with its simplest example, which is not worth playing each time.
        trials.append(Trial(folder / str(len(trials))) if trials else Mock())
        return CampaignMachine(trials[-1], protocol, suite)

    run_state_machine_as_test(new_machine, settings=_SETTINGS)
    trials[-1].play("finish")
    return trials[-1]
