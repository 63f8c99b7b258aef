"""No force carries a body past the speeds that a setter would refuse."""

import numpy as np
import pytest

from ecs_physics import Body, SimulationError, World

PUSHES = {
    "force": lambda group: group.bodies[0].apply_force((0, -1e12)),
    "torque": lambda group: group.bodies[0].apply_torque(1e11),
    "off centre": lambda group: group.bodies[0].apply_force((0, 1e3), (1e8, 0)),
    "adding up": lambda group: [group.bodies[0].apply_force((5e10, 0)) for _ in range(8)],
    "forces": lambda group: group.apply_forces((1e12, 0)),
    "torques": lambda group: group.apply_torques(-1e11),
}


@pytest.mark.parametrize("push", PUSHES)
@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("call", [World.step, lambda world: world.advance(0.04)], ids=["step", "advance"])
def test_a_push_past_the_limit_is_reported_and_moves_nothing(space, push, count, call):
    group = space.group([space.spawn(Body(mass=2, name=f"rocket{i}")) for i in range(count)])
    calm = space.spawn(Body())
    PUSHES[push](group), calm.apply_force((60, 0))
    with pytest.raises(SimulationError, match="rocket0"):
        call(space)
    space.step()
    assert not group.positions().any() and not group.velocities().any() and not group.angular_velocities().any()
    assert calm.velocity.x == pytest.approx(1)


def test_a_push_may_reach_the_limit_and_may_brake_from_it(space):
    body = space.spawn(Body())
    for force, speed in ((1e9, 1e9), (-2e9, -1e9)):
        body.apply_force((force, force))
        space.step(1)
        assert body.velocity == (speed, speed)


@pytest.mark.parametrize("count", [1, 30])
def test_a_batch_stops_a_body_in_the_step_in_which_a_world_does(space, count):
    body = space.spawn(Body(velocity=(9.9e8 if count == 1 else 0, 0)))
    batch, forces = space.batch(3), np.array([[[7e9, 0]], [[1, 0]], [[7e9, 0]]])
    bodies = batch.group([body])
    bodies.apply_forces(forces)
    assert batch.step(count=count, where=np.array([True, True, False])).tolist() == [True, False, False]
    body.apply_force((7e9, 0))
    with pytest.raises(SimulationError):
        space.step(count=count)
    assert bodies.positions()[0, 0].tolist() == list(body.position) and not bodies.velocities()[0].any()
    assert bodies.velocities()[1, 0, 0] % 1 == pytest.approx(count / 60, abs=1e-6)
