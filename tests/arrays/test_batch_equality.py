"""Each copy in a batch moves bit for bit as a plain world does that is given the same calls."""

import contextlib

import numpy as np
import pytest
from playground import portable

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Chain, Circle, LayerMembership, Shape, Snapshot, World

ANGLES = np.linspace(-3, 3, 7)
POINTS = 30


def yard(seed):
    """Return a world with every feature that a batch takes, the bodies that move, and the joints that have motors."""
    rng = np.random.default_rng(seed)
    world = World(sleep=seed % 2 == 0, substeps=[None, 2][seed % 3 == 2])
    land, things, eyes = map(world.create_layer, ("land", "things", "eyes"))
    world.set_layer_collision(eyes, land, False)
    world.spawn(Body("static", name="ground", angle=0.02), Shape(Chain(terrain(rng, 1)[0])), LayerMembership(land))
    world.spawn(Body("static"), Shape(ep.TileGrid([[1] + [0] * 14 + [1]] * 9, origin=(-8, -2))), LayerMembership(land))
    world.destroy(world.spawn(Body()))
    movers = [world.spawn(Body("kinematic", position=(5, 1.5)), Shape(Box(2, 0.2), one_way=(0, 1)))]
    for index in range(4 + 6 * (seed % 5)):
        form = [Circle(0.25), Box(0.6, 0.4, (0.1, 0)), Capsule((-0.2, 0), (0.2, 0), 0.15)][index % 3]
        eye = [Shape(Circle(0.7), sensor=True, layer=eyes)] * (index % 4 == 1)
        body = Body(position=rng.uniform((-6, 1), (6, 4)), bullet=index == 2, fixed_rotation=index == 3)
        movers.append(world.spawn(body, Shape(form, *eye, restitution=0.4 * (index % 2)), LayerMembership(things)))
    _, a, b, c, d = movers[:5]
    motors = [
        world.connect(ep.Hinge(a, b, (a.position + b.position) / 2, limits=(-1, 1))),
        world.connect(ep.Slider(c, None, (1, 1), motor_speed=0, max_force=30)),
        world.connect(ep.Wheel(d, a, (0, 1), motor_speed=0, max_torque=3)),
    ]
    world.connect(ep.Rope(movers[-1], movers[0], movers[-1].position, (5, 1.5), break_force=3))
    world.connect(ep.Drag(b, b.position)) if seed % 4 == 1 else world.set_body_collision(c, d, False)
    world.step(count=seed % 3 * 20)
    return world, movers, motors


def terrain(rng, count):
    """Lines with level stretches, straight slopes and, now and then, an overhang."""
    heights = rng.choice([0, 0, 0.25, -0.25, rng.uniform(-0.3, 0.3)], (count, POINTS))
    points = np.stack([np.broadcast_to(np.arange(POINTS) / 2 - 7, heights.shape), heights], axis=-1)
    points[rng.random(count) < 0.2, 9:12] = [(-2.5, 0), (-2.75, 0.5), (-1.5, 0.75)]
    points[rng.random(count) < 0.1, :, 1] = 0
    return points


def with_friction(shape, friction):
    parts = [with_friction(part, friction) if isinstance(part, Shape) else part for part in shape.parts]
    material = {name: getattr(shape, name) for name in ("restitution", "sensor", "one_way", "layer")}
    return Shape(*parts, friction=friction, **material)


class Oracle:
    """One plain world, with the calls of a batch."""

    def __init__(self, seed):
        self.world, self.movers, motors = yard(seed)
        self.bodies, self.motors = self.world.group(self.movers), self.world.joint_group(motors)
        self.start = self.world.snapshot()

    def call(self, name, *arguments):
        if name == "set_masses":
            for body, mass in zip(self.movers, *arguments, strict=True):
                body.mass = mass
        elif name == "set_frictions":
            for body, friction in zip(self.movers, *arguments, strict=True):
                body.shape = with_friction(body.shape, friction)
        elif name == "set_chain":
            self.world.body("ground").shape = Shape(Chain(*arguments))
        elif name == "reset":
            self.world.restore(self.start)
        else:
            getattr(self.motors if name == "set_motors" else self.bodies, name)(*arguments)


def random_call(rng, count, bodies):
    size = count, len(bodies)
    near = bodies.positions() + rng.uniform(-0.2, 0.2, (*size, 2))
    calls = {
        "set_positions": [near],
        "set_angles": [rng.uniform(-3, 3, size)],
        "set_velocities": [rng.uniform(-3, 3, (*size, 2)) * rng.integers(2)],
        "set_angular_velocities": [rng.uniform(-3, 3, size) * rng.integers(2)],
        "apply_forces": [rng.uniform(-2, 2, (*size, 2)), near][: rng.integers(1, 3)],
        "apply_torques": [rng.uniform(-0.1, 0.1, size)],
        "apply_impulses": [rng.uniform(-0.3, 0.3, (*size, 2)), near][: rng.integers(1, 3)],
        "set_masses": [rng.choice([0.5, 2], size)],
        "set_frictions": [rng.choice([0, 0.6, 1], size)],
        "set_motors": [rng.choice([0.0, 1], (count, 3)), rng.choice([1, 9], (count, 3))][: rng.integers(1, 3)],
        "set_chain": [terrain(rng, count)],
        "reset": [],
    }
    name = rng.choice(list(calls))
    return name, calls[name]


def compare(seed, count, threads, rounds, most_steps):
    rng, (world, movers, motors) = np.random.default_rng(seed), yard(seed)
    oracles = [Oracle(seed) for _ in range(count)]
    with world.batch(count, threads=threads) as batch:
        bodies, joints = batch.group(movers), batch.joint_group(motors)
        for _ in range(rounds):
            (name, arguments), where = random_call(rng, count, bodies), rng.random(count) < 0.7
            target = {"set_motors": joints, "set_chain": batch, "reset": batch}.get(name, bodies)
            getattr(target, name)(*[world.body("ground")] * (name == "set_chain"), *arguments, where=where)
            steps, stepped = rng.choice([0, 1, 2, most_steps]), rng.random(count) < 0.8
            assert not batch.step(count=steps, where=stepped).any()
            for index, oracle in enumerate(oracles):
                if where[index]:
                    oracle.call(name, *(each[index] for each in arguments))
                if stepped[index] and steps:
                    oracle.world.step(count=steps)
                    for layer in ("land", "eyes"):
                        assert (
                            bodies.began(world.layer(layer))[index] == oracle.bodies.began(oracle.world.layer(layer))
                        ).all()
            for reader in ("positions", "angles", "velocities", "angular_velocities", "sleeping", "touching"):
                assert np.array_equal(
                    getattr(bodies, reader)(), [getattr(each.bodies, reader)() for each in oracles]
                ), name
            for reader in ("positions", "speeds", "motor_efforts"):
                assert np.array_equal(
                    getattr(joints, reader)(), [getattr(each.motors, reader)() for each in oracles]
                ), name
        assert np.array_equal(
            bodies.scan(ANGLES, 5, offset=(0.1, 0)), [each.bodies.scan(ANGLES, 5, offset=(0.1, 0)) for each in oracles]
        )
        assert batch.step_counts.tolist() == [each.world.step_count for each in oracles]
        for index, oracle in enumerate(oracles):
            again = World.from_snapshot(Snapshot.from_bytes(batch.snapshot(index).to_bytes()))
            assert (again.time, len(again.joints)) == (oracle.world.time, len(oracle.world.joints))
            assert [body.mass for body in again.bodies[2:]] == bodies.masses()[index].tolist()
            for each in (again, oracle.world):
                each.step(count=most_steps)
            assert again.state_hash() == oracle.world.state_hash()


@pytest.mark.skipif(not ep.accelerated, reason="the twin is compared below")
@pytest.mark.parametrize("seed", range(20))
def test_random_calls_on_random_worlds(seed):
    compare(seed, count=[1, 3, 9][seed % 3], threads=[1, 2, 5, None][seed % 4], rounds=40, most_steps=50)


@pytest.mark.parametrize("seed", [0, 5])
def test_the_twin_does_the_same(seed):
    with portable() if ep.accelerated else contextlib.nullcontext():
        compare(seed, count=2, threads=2, rounds=25, most_steps=4)
