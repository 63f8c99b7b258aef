"""Each copy in a batch moves bit for bit as a plain world does that is given the same calls."""

import contextlib
import copy

import numpy as np
import pytest
from playground import portable

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Chain, Circle, LayerMembership, Shape, Snapshot, World

ANGLES = np.linspace(-3, 3, 7)
POINTS = 30
WALLS = np.array([[1] + [0] * 14 + [1]] * 9)
OPTIONS = ["mass", "linear_damping", "angular_damping"]


def yard(seed):
    """Return a world with every feature that a batch takes, the bodies that move, and the joints that have motors."""
    rng = np.random.default_rng(seed)
    world = World(sleep=seed % 2 == 0, substeps=[None, 2][seed % 3 == 2])
    land, things, eyes = map(world.create_layer, ("land", "things", "eyes"))
    world.set_layer_collision(eyes, land, False)
    world.spawn(Body("static", name="ground", angle=0.02), Shape(Chain(terrain(rng, 1)[0])), LayerMembership(land))
    world.spawn(Body("static", name="walls"), walls(WALLS), LayerMembership(land))
    world.spawn(Body("static", name="prop", position=(-3, 0.5)), Shape(Box(1, 0.3)), LayerMembership(land))
    world.destroy(world.spawn(Body()))
    movers = [world.spawn(Body("kinematic", position=(5, 1.5)), Shape(Box(2, 0.2), one_way=(0, 1)))]
    for index in range(4 + 6 * (seed % 5)):
        form = [Circle(0.25), Box(0.6, 0.4, (0.1, 0)), Capsule((-0.2, 0), (0.2, 0), 0.15)][index % 3]
        eye = [Shape(Circle(0.7), sensor=True, layer=eyes)] * (index % 4 == 1)
        body = Body(position=rng.uniform((-6, 1), (6, 4)), bullet=index == 2, fixed_rotation=index == 3)
        body.collision_group = 7 if index in (0, 4, 5) else None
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


def walls(cells):
    return Shape(ep.TileGrid(cells, origin=(-8, -2)))


def cells(rng, count):
    """The walls, with some blocks between them."""
    return WALLS | (rng.random((count, *WALLS.shape)) < rng.choice([0, 0.05], (count, 1, 1)))


def wardrobe(world):
    """Shapes for the movers and the prop, of which two are equal and two differ only in their friction."""
    eye = Shape(Circle(0.6), sensor=True, layer=world.layer("eyes"))
    rounds = [Shape(Circle(0.25)), Shape(Circle(0.25)), Shape(Circle(0.25), friction=1)]
    return [
        *rounds,
        Shape(Box(0.5, 0.3, (0.1, 0)), Circle(0.2), density=3, restitution=0.7),
        Shape(Box(0.4, 0.4), eye),
        eye,
        None,
    ]


def with_material(shape, **changes):
    parts = [with_material(part, **changes) if isinstance(part, Shape) else part for part in shape.parts]
    names = "density", "friction", "restitution", "sensor", "one_way", "layer"
    return Shape(*parts, **{name: getattr(shape, name) for name in names} | changes)


class Oracle:
    """One plain world, with the calls of a batch."""

    def __init__(self, seed):
        self.world, self.movers, motors = yard(seed)
        self.bodies, self.motors = self.world.group(self.movers), self.world.joint_group(motors)
        self.start, self.dressed = self.world.snapshot(), [*self.movers, self.world.body("prop")]
        self.has_mass = False

    def call(self, name, *arguments):
        if name in ("set_masses", "set_enabled"):
            self.has_mass |= name == "set_masses"
            for body, value in zip(self.movers, *arguments, strict=True):
                setattr(body, "mass" if name == "set_masses" else "enabled", value)
        elif name in ("set_frictions", "set_restitutions"):
            for body, value in zip(self.movers, *arguments, strict=True):
                if body.shape:
                    body.shape = with_material(body.shape, **{name[4:-1]: value})
        elif name == "set_dampings":
            for body, linear, angular in zip(self.movers, *arguments, strict=True):
                body.linear_damping, body.angular_damping = linear, angular
        elif name == "set_shapes":
            shapes = wardrobe(self.world)
            for body, choice in zip(self.dressed, *arguments, strict=True):
                body.shape = shapes[choice]
        elif name == "set_chain":
            self.world.body("ground").shape = Shape(Chain(*arguments))
        elif name == "set_tiles":
            self.world.body("walls").shape = walls(*arguments)
        elif name == "set_gravities":
            self.world.gravity = arguments[0]
        elif name in ("reset", "keep"):
            self.reset(keep=name == "keep")
        else:
            getattr(self.motors if name == "set_motors" else self.bodies, name)(*arguments)

    def reset(self, keep):
        gravity, self.has_mass = self.world.gravity, self.has_mass and keep
        kept = [(body, "shape", body.shape) for body in self.world.bodies]
        kept += [(body, name, getattr(body, name)) for body in self.movers for name in OPTIONS[not self.has_mass :]]
        self.world.restore(self.start)
        if keep:
            self.world.gravity = gravity
            for body, name, value in kept:
                setattr(body, name, value)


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
        "set_tiles": [cells(rng, count)],
        "set_shapes": [rng.integers(0, 7, (count, size[1] + 1))],
        "set_restitutions": [rng.choice([0, 0.4, 0.9], size)],
        "set_dampings": [rng.choice([0, 0.5], size), rng.choice([0, 2], size)],
        "set_enabled": [rng.random(size) < 0.8],
        "set_gravities": [rng.choice([0, -3, -9.81], (count, 2)) * (0.1, 1)],
        "copy_from": [rng.integers(0, count, count)],
        "reset": [],
        "keep": [],
    }
    name = rng.choice(list(calls))
    return name, calls[name]


def compare_senses(batch, world, bodies, oracles):
    def sensed(owner, world, group, first):
        hits, land = group.scan_hits(ANGLES, 5, turn=False, ignore_group=True), world.layer("land")
        colors = dict(zip(world.layers, [(9, 0, 0), (0, 99, 0), (0, 0, 199), (1, 2, 3)], strict=True))
        picture = owner.rasterize((24, 16), (-6, -4, 6, 4), colors, follow=first, samples=2)
        touches = group.touching_pairs(owner.group(world.bodies)), group.touching(world.layer("eyes"))
        return hits.layer, hits.point, hits.normal, picture, group.overlapping(land), *touches

    theirs = [sensed(each.world, each.world, each.bodies, each.movers[1]) for each in oracles]
    for ours, *plain in zip(sensed(batch, world, bodies, bodies.bodies[1]), *theirs, strict=True):
        np.testing.assert_array_equal(ours, plain)


def compare(seed, count, threads, rounds, most_steps):
    rng, (world, movers, motors) = np.random.default_rng(seed), yard(seed)
    oracles = [Oracle(seed) for _ in range(count)]
    with world.batch(count, threads=threads) as batch:
        bodies, joints = batch.group(movers), batch.joint_group(motors)
        for _ in range(rounds):
            (name, arguments), where = random_call(rng, count, bodies), rng.random(count) < 0.7
            if name == "set_shapes":
                batch.group([*movers, world.body("prop")]).set_shapes(wardrobe(world), *arguments, where)
            elif name in ("set_chain", "set_tiles"):
                getattr(batch, name)(world.body("ground" if name == "set_chain" else "walls"), *arguments, where)
            elif name == "keep":
                batch.reset(where, keep=True)
            else:
                target = next(
                    each for each in (joints if name == "set_motors" else bodies, batch) if hasattr(each, name)
                )
                getattr(target, name)(*arguments, where=where)
            if name == "copy_from":
                oracles = [copy.deepcopy(oracles[arguments[0][i]]) if where[i] else oracles[i] for i in range(count)]
            steps, stepped = rng.choice([0, 1, 2, most_steps]), rng.random(count) < 0.8
            assert not batch.step(count=steps, where=stepped).any()
            for index, oracle in enumerate(oracles):
                if where[index] and name != "copy_from":
                    oracle.call(name, *(each[index] for each in arguments))
                if stepped[index] and steps:
                    oracle.world.step(count=steps)
                    for layer in ("land", "eyes"):
                        assert (
                            bodies.began(world.layer(layer))[index] == oracle.bodies.began(oracle.world.layer(layer))
                        ).all()
            for reader in (
                "positions",
                "angles",
                "velocities",
                "angular_velocities",
                "sleeping",
                "touching",
                "masses",
                "frictions",
                "enabled",
                "contact_forces",
            ):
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
        compare_senses(batch, world, bodies, oracles)
        assert batch.step_counts.tolist() == [each.world.step_count for each in oracles]
        for index, oracle in enumerate(oracles):
            again = World.from_snapshot(Snapshot.from_bytes(batch.snapshot(index).to_bytes()))
            assert (again.time, len(again.joints)) == (oracle.world.time, len(oracle.world.joints))
            assert [body.mass for body in again.bodies[3:]] == bodies.masses()[index].tolist()
            for each in (again, oracle.world):
                each.step(count=most_steps)
            assert again.state_hash() == oracle.world.state_hash()


@pytest.mark.skipif(not ep.accelerated, reason="the twin is compared below")
@pytest.mark.parametrize("seed", range(20))
def test_random_calls_on_random_worlds(seed):
    compare(seed, count=[1, 3, 6][seed % 3], threads=[1, 2, 5, None][seed % 4], rounds=40, most_steps=50)


@pytest.mark.parametrize("seed", [0, 5])
def test_the_twin_does_the_same(seed):
    with portable() if ep.accelerated else contextlib.nullcontext():
        compare(seed, count=2, threads=2, rounds=25, most_steps=4)
