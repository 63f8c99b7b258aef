"""Jointed figures keep their shape, lose little energy when they swing, and never gain any."""

import math
import random

import pytest
from motion_stage import DT, G, Stage, log_uniform, polar
from pytest import approx

from ecs_physics import Box, Capsule, Chain, Circle, Hinge, Rod, Rope, Slider, Vec2, Weld


@pytest.mark.parametrize("length", [0.3, 1, 4])
@pytest.mark.parametrize("kind", ["hinge", "rod", "rope"])
def test_a_pendulum_keeps_nine_tenths_of_its_energy_for_a_minute(kind, length):
    stage = Stage.any(random.Random(f"{kind} {length}"))
    bob = stage.add(Circle(0.03), polar(length, -0.4))
    ends = [(0, 0)] if kind == "hinge" else [bob.position, (0, 0)]
    stage.world.connect({"hinge": Hinge, "rod": Rod, "rope": Rope}[kind](bob, None, *ends))
    lowest = -bob.mass * G * length
    start = stage.energy([bob]) - lowest
    for _ in range(60):
        stage.step(count=60)
        assert 0.9 < (stage.energy([bob]) - lowest) / start < 1.02
        assert stage.position(bob).length == approx(length, abs=0.002)


def test_a_bar_that_swings_from_level_has_the_period_of_the_elliptic_integral():
    stage = Stage()
    bar = stage.add(Box(1.5, 0.02), (0.75, 0))
    stage.world.connect(Hinge(bar, None, (0, 0)))
    crossings = []
    while len(crossings) < 5:
        before = bar.position.x
        stage.step()
        if before > 0 >= bar.position.x:
            crossings.append(stage.world.time + DT * bar.position.x / (before - bar.position.x))
    assert (crossings[4] - crossings[0]) / 4 == approx(4 * 1.854075 * math.sqrt(2 * 1.5 / (3 * G)), rel=0.005)


def figure(stage, rng, count, loops):
    """A tree of bodies of 0.1 to 100 kg, with some more joints that close loops."""
    bodies, world = [], stage.world

    def join(a, b):
        middle, limits = (a.position + b.position) / 2, (-rng.uniform(0.1, 1), rng.uniform(0.1, 1))
        joints = [
            Hinge(a, b, middle),
            Hinge(a, b, middle, limits=limits),
            Weld(a, b),
            Rod(a, b, a.position, b.position),
            Rope(a, b, a.position, b.position),
            Slider(a, b, polar(1, rng.uniform(0, 4)), limits=[0.3 * stage.unit * each for each in limits]),
        ]
        return world.connect(rng.choice(joints))

    joints = []
    while len(bodies) < count:
        parent = rng.choice(bodies) if bodies else None
        at = stage.position(parent) + polar(rng.uniform(0.6, 0.9), rng.uniform(-4, 4)) if parent else Vec2(0, 0)
        if all((stage.position(body) - at).length > 0.59 for body in bodies):
            geometry = rng.choice([Circle(0.2), Box(0.5, 0.2), Capsule((-0.2, 0), (0.2, 0), 0.08)])
            mass = rng.choice([0.1, 100, log_uniform(rng, 0.1, 100)])
            bodies.append(stage.add(geometry, at, angle=rng.uniform(-4, 4), mass=mass))
            joints += [join(bodies[-1], parent)] if parent else []
    return bodies, joints + [join(*rng.sample(bodies, 2)) for _ in range(loops)]


def stretch(joint):
    apart = math.dist(*joint.anchors)
    if isinstance(joint, Rod | Rope):
        return apart - joint.length
    return 0 if isinstance(joint, Slider) else apart


@pytest.mark.parametrize("seed", [*range(10), 28, 79, 111])  # The last three grip themselves when they are hung.
@pytest.mark.parametrize("fate", ["hung", "dropped"])
def test_a_figure_of_very_unequal_masses_holds_together_and_gains_no_energy(fate, seed):
    rng = random.Random(f"{fate} {seed}")
    stage = Stage.any(rng)
    bodies, joints = figure(stage, rng, rng.randint(3, 12), rng.choice([0, 0, 1, 3]))
    if fate == "hung":
        joints.append(stage.world.connect(Hinge(bodies[0], None, stage.to_world((0.1, 0.2)))))
    else:
        stage.fix(Box(100, 1), (0, min(stage.position(body).y for body in bodies) - rng.uniform(1, 4)))
    start, weight = stage.energy(bodies), G * sum(body.mass for body in bodies)
    for step in range(0, 300, 3):
        stage.step(count=3)
        assert (stage.energy(bodies) - start) / weight < 0.02, step  # As if it had been lifted by 2 cm.
        assert max(map(stretch, joints)) / stage.unit < 0.05, step


@pytest.mark.parametrize("seed", range(10))
def test_a_figure_that_tumbles_in_space_keeps_its_momentum(seed):
    rng = random.Random(seed)
    stage = Stage.any(rng, gravity=0)
    bodies, _ = figure(stage, rng, rng.randint(3, 10), rng.choice([0, 1]))
    for body in bodies:
        body.velocity = stage.to_world(polar(3, rng.uniform(-4, 4)))

    def drift():
        return sum((stage.velocity(body) * body.mass for body in bodies), Vec2(0, 0)) / sum(b.mass for b in bodies)

    before, energy = drift(), stage.energy(bodies)
    for step in range(0, 240, 4):
        stage.step(count=4)
        assert (drift() - before).length < 1e-6 and stage.energy(bodies) < 1.01 * energy, step


@pytest.mark.parametrize("load", [1, 1000])
def test_each_link_of_a_hanging_chain_carries_what_is_below_it(load):
    stage, link, joints = Stage(), None, []
    masses = [1] * 19 + [load]
    for i, mass in enumerate(masses):
        link, above = stage.add(Box(0.1, 0.5), (0, -0.25 - i / 2), mass=mass), link
        joints.append(stage.world.connect(Hinge(link, above, (0, -i / 2))))
    stage.step(count=120)
    assert [joint.force for joint in joints] == approx([G * sum(masses[i:]) for i in range(20)], rel=0.01)
    assert link.position.y == approx(-9.75, abs=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_a_lander_on_light_legs_comes_to_rest(seed):
    """Each leg is pressed against a stop by its motor, and weighs a hundredth of the hull or less."""
    rng = random.Random(seed)
    stage, height = Stage.any(rng, sleep=True, dt=rng.choice([1 / 50, 1 / 60])), rng.uniform(1, 2)
    stage.fix(Chain([(x, 0) for x in range(-12, 13, 2)]), friction=0.3)
    velocity, mass = (rng.uniform(-0.7, 0.7), -rng.uniform(0, 2)), rng.uniform(5, 40)
    hull = stage.add(Box(1.2, 0.6), (0, height), velocity=velocity, mass=mass)
    legs = []
    for side in (-1, 1):
        leg = stage.add(Box(0.1, 0.7), (0.7 * side, height - 0.45), angle=0.4 * side, velocity=velocity, mass=0.05)
        motor = {"motor_speed": -0.3 * side, "max_torque": 8 * mass * stage.unit**2}
        hip = leg.to_world((0, 0.35 * stage.unit))
        stage.world.connect(Hinge(leg, hull, hip, limits=sorted((0, 0.5 * side)), **motor))
        legs.append(leg)
    stage.step(count=240)
    standing = 0.45 + 0.35 * math.cos(0.4) + 0.05 * math.sin(0.4)
    assert hull.sleeping and all(leg.touching for leg in legs)
    assert stage.position(hull).y == approx(standing, abs=0.01) and stage.angle(hull) == approx(0, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_a_figure_that_is_hurled_at_a_line_stays_on_its_side(seed):
    rng = random.Random(seed)
    stage = Stage.any(rng, gravity=0)
    bodies, _ = figure(stage, rng, rng.randint(2, 6), 0)
    stage.fix(Chain([(6, -2000), (6, 0), (6, 2000)]))
    velocity = stage.to_world(polar(log_uniform(rng, 10, 1000), rng.uniform(-0.5, 0.5)))
    for body in bodies:
        body.velocity = velocity
    energy = stage.energy(bodies)
    for step in range(60):
        stage.step()
        assert max(stage.position(body).x for body in bodies) < 6 and stage.energy(bodies) < 1.01 * energy, step
