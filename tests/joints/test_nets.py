"""Figures with many loops. A small or narrow one is solved exactly, and a large one by sweeps, whose joints give."""

import itertools

import numpy as np
import pytest

import ecs_physics as ep
from ecs_physics import Body, Circle, Hinge, Rod, Shape, World
from ecs_physics.engine.tuning import NET_CORRECTION, NET_STIFFNESS

pytestmark = pytest.mark.skipif(not ep.accelerated, reason="takes minutes on the twin")


def rod(a, b):
    return Rod(a, b, a.position, b.position)


def hinge(a, b):
    return Hinge(a, b, (a.position + b.position) / 2)


def curtain(columns, rows, joint, damping=3):
    """Knots of 1 kg, a metre apart, which hang from a row of static ones."""
    world, knots, joints = World(gravity=(0, -10)), {}, {}
    for x, y in itertools.product(range(columns), range(rows + 1)):
        body = Body(position=(x, -y), mass=1, linear_damping=damping) if y else Body("static", position=(x, 0))
        knots[x, y] = world.spawn(body, Shape(Circle(0.3)))
        for other in ((x, y - 1), (x - 1, y)):
            if y and other in knots:
                joints[(x, y), other] = world.connect(joint(knots[x, y], knots[other]))
    return world, knots, joints


def span(joint):
    return (joint.anchors[0] - joint.anchors[1]).length


@pytest.mark.parametrize(("columns", "rows"), [(15, 15), (3, 100)])
def test_a_small_or_narrow_net_stays_closed(columns, rows):
    world, _, joints = curtain(columns, rows, hinge)
    world.step(count=30)
    assert max(map(span, joints.values())) < 1e-5


@pytest.mark.parametrize(("joint", "length"), [(rod, 1), (hinge, 0)])
def test_a_large_net_bears_its_weight_and_opens_by_the_stated_rule(joint, length):
    world, knots, joints = curtain(20, 20, joint)
    world.step(count=300)
    assert max(knot.velocity.length for knot in knots.values()) < 1e-3
    for y in (2, 10, 20):
        weight, hanger = 10 * (21 - y), joints[(7, y), (7, y - 1)]
        assert hanger.force == pytest.approx(weight, rel=0.01)
        opening = weight * (1 / 240) ** 2 / (NET_STIFFNESS * NET_CORRECTION * 0.5)
        assert span(hanger) - length == pytest.approx(opening, rel=0.02)


def test_a_large_net_holds_a_load_that_a_cap_on_its_corrections_would_drop():
    world, knots, joints = curtain(20, 20, hinge)
    for x in range(20):
        knots[x, 20].gravity_scale = 1500
    world.step(count=240)
    assert max(map(span, joints.values())) < 0.15


def test_a_teleported_knot_comes_back_without_a_launch():
    world, knots, joints = curtain(20, 20, hinge)
    group = world.group([knot for (_, y), knot in knots.items() if y])
    knots[10, 20].position += (0, -3)
    fastest = 0
    for _ in range(180):
        world.step()
        fastest = max(fastest, np.abs(group.velocities()).max())
    assert fastest < 15
    assert max(map(span, joints.values())) < 0.005


def test_a_net_that_is_cut_down_to_a_small_one_is_exact_again():
    world, knots, joints = curtain(20, 20, hinge)
    world.step(count=10)
    for (x, _), knot in knots.items():
        if x >= 7:
            world.destroy(knot)
    world.step(count=30)
    assert max(span(joint) for ((x, _), _), joint in joints.items() if x < 7) < 1e-5
