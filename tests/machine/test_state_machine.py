"""Random use of the whole API, mixed with plain esper calls, on two worlds side by side.

The second world runs on the kernel's twin, or is restored before every move, or strays into wrong branches and is
restored from them while the first never is. In each case the two must agree.
Some worlds also track components of their own, on entities with a body and without.

A quick seeded run is part of the suite. `make soak` runs this file, unseeded, for as many minutes as it is given.
"""

import math
import sys
import time

import pytest
import strategies as given
from brute_force import check_queries
from driver import Driver, readings
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from playground import portable

FLAGS = st.booleans()
SPAWN = st.tuples(given.motions, given.places, given.angles, given.shapes, given.picks, FLAGS)


def spread(drawn):
    return drawn[0], *drawn[1]


MOVES = {
    "spawn": SPAWN,
    "spawn_character": st.tuples(given.places, given.points(4)),
    "steer": st.tuples(given.numbers(6)),
    "edit_character": st.tuples(given.picks, st.sampled_from(["keep", "remove", "swap"])),
    "add_scene": st.tuples(given.places),
    "destroy": st.tuples(
        given.picks, st.sampled_from(["destroy", "deferred", "immediate", "component", "deferred, then destroy"])
    ),
    "clear": st.tuples(FLAGS),
    "set_property": st.tuples(given.picks, given.properties).map(spread),
    "swap_shape": st.tuples(given.picks, given.shapes, FLAGS),
    "set_tiles": st.tuples(given.picks, given.picks, given.picks, st.sampled_from([0, 1, 2])),
    "enable": st.tuples(given.picks, FLAGS),
    "replace_material": st.tuples(given.picks, given.materials),
    "move_to_layer": st.tuples(given.picks, given.picks),
    "renew_layer": st.tuples(given.picks, given.picks),
    "edit_matrix": st.tuples(given.picks, given.picks, FLAGS),
    "edit_layer_material": st.tuples(given.picks, given.picks, *[st.sampled_from([None, 0, 0.9])] * 2),
    "explode": st.tuples(given.places, given.numbers(9), given.picks),
    "edit_pair": st.tuples(given.picks, given.picks, FLAGS),
    "connect": st.tuples(given.picks, given.picks, given.picks, given.places, st.sampled_from([math.inf, 20])),
    "edit_joint": st.tuples(given.picks, given.joint_properties).map(spread),
    "reel": st.tuples(given.picks, st.sampled_from([-1, -0.02, 0.02, 1]), st.sampled_from([1, 3])),
    "write_group": st.tuples(given.picks, given.group_writes).map(spread),
    "nudge": st.tuples(given.picks, given.nudges).map(spread),
    "pause": st.tuples(FLAGS),
    "push": st.tuples(given.picks, given.points(30)),
    "set_gravity": st.tuples(given.points(10)),
    "pass_time": st.tuples(st.sampled_from([1, 2, 5, 45]), st.sampled_from([0, 0, 0.007, 0.05])),
    "create_entity": st.tuples(given.picks),
    "add_component": st.tuples(given.picks, given.picks),
    "remove_component": st.tuples(given.picks, st.integers(0, 1)),
    "edit_components": st.tuples(given.picks),
    "delete_entity": st.tuples(given.picks, FLAGS),
    "take_snapshot": st.tuples(),
    "restore": st.tuples(st.integers(0, 9), FLAGS),
}
ANY_MOVE = st.one_of([st.tuples(st.just(move), MOVES[move]) for move in [*MOVES, "restore", "pass_time"]])


class Machine(RuleBasedStateMachine):
    drivers = ()

    def rival(self, world):
        raise NotImplementedError

    @initialize(world=given.worlds, tracks=FLAGS, bodies=st.lists(SPAWN, min_size=3, max_size=8))
    def start(self, world, tracks, bodies):
        world = world | {"tracks": tracks}
        self.drivers = Driver(world), self.rival(world)
        for arguments in bodies:
            self.play("spawn", arguments)
        for number in range(4 * tracks):
            self.play("create_entity", (number,))
            self.play("add_component", (number + 1, number))

    def play(self, move, arguments):
        ours, theirs = (driver.play(move, *arguments) for driver in self.drivers)
        assert ours == theirs

    @rule(start=given.places, end=given.points(6), mask=st.sampled_from([0, 1, 6]), ignore=given.picks)
    def query(self, start, end, mask, ignore):
        for driver in self.drivers:
            if abs(driver.world.group().positions()).max(initial=0) < 1e4:  # Further out, shapely's rounding shows.
                check_queries(driver.world, start, end, mask, driver.body(ignore) if ignore % 2 else None)

    @invariant()
    def state_is_finite_and_stale_handles_raise(self):
        for driver in self.drivers:
            driver.check_state()

    def teardown(self):
        for driver in self.drivers:
            driver.world.close()


def as_rule(move):
    def play(self, arguments, then_step):
        self.play(move, arguments)
        if then_step:
            self.play("pass_time", (1, 0))

    play.__name__ = move
    return rule(arguments=MOVES[move], then_step=FLAGS)(play)


for name in MOVES:
    setattr(Machine, name, as_rule(name))


class AgainstTheTwin(Machine):
    def rival(self, world):
        with portable():
            return Driver(world)


class AgainstRestores(Machine):
    def rival(self, world):
        return Driver(world, rewinds=True)


class AgainstWrongBranches(Machine):
    """The rival's snapshots are of the true past and of wrong branches alike, and it visits them in any order."""

    def rival(self, world):
        return Driver(world)

    @initialize(data=st.data())
    def keep(self, data):
        self.data = data

    def play(self, move, arguments):
        if move == "restore":
            self.stray([(move, arguments)], False)
        else:
            super().play(move, arguments)

    @invariant()
    def guess_wrong(self):
        """It is no rule, since Hypothesis would pick one rule among so many only now and then."""
        self.stray(*self.data.draw(st.tuples(st.lists(ANY_MOVE, max_size=6), FLAGS)))

    def stray(self, branch, through_bytes):
        self.drivers[1].stray(branch, through_bytes)
        assert readings(self.drivers[0].world) == readings(self.drivers[1].world)


class AgainstInterrupts(AgainstWrongBranches):
    """The rival's wrong branches are moves that are interrupted."""

    @invariant()
    def guess_wrong(self):
        (move, arguments), at = self.data.draw(st.tuples(ANY_MOVE, st.integers(0, 40) | st.integers(0, 300)))
        self.drivers[1].stumble(move, arguments, at)
        assert readings(self.drivers[0].world) == readings(self.drivers[1].world)


MACHINES = [AgainstTheTwin, AgainstRestores, AgainstWrongBranches, AgainstInterrupts]

QUICK = settings(
    max_examples=25,
    stateful_step_count=30,
    derandomize=True,
    phases=[Phase.generate],  # To shrink a failing program would take minutes.
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@pytest.mark.parametrize("machine", MACHINES)
def test_random_use_keeps_every_invariant(machine):
    run_state_machine_as_test(machine, settings=QUICK)


if __name__ == "__main__":
    deadline, rounds = time.monotonic() + 60 * float(sys.argv[1]), 0
    while time.monotonic() < deadline:
        machine = MACHINES[rounds % len(MACHINES)]
        run_state_machine_as_test(machine, settings=settings(QUICK, derandomize=False, stateful_step_count=80))
        rounds += 1
    print(f"{rounds * QUICK.max_examples} random programs kept every invariant")
