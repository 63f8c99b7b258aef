"""What must not change a world's motion: a restore, `simd`, the unit of length, and things far away."""

import copy
import pickle
import random

import pytest
from motion_stage import Stage, polar, tiled_floor
from pytest import approx

from ecs_physics import Box, Capsule, Circle, Hinge, Rope, Snapshot, Spring, Triangle, World


def scrapyard(seed, **settings):
    """Seams, a rotor, a heap, a chain that breaks, bullets and a body that falls asleep."""
    rng, stage = random.Random(seed), Stage(**settings)
    tiled_floor(stage, "mixed", 1.5, 8)
    stage.fix([Box(0.2, 30, (0, 15)), Box(0.2, 30, (12, 15))])
    stage.add(Box(2, 0.1), (4, 1.2), "kinematic", spin=2)
    stage.add(Box(0.5, 0.5), (11.5, 0.25))
    geometries = [Circle(0.3), Box(0.7, 0.4), Capsule((-0.2, 0), (0.2, 0), 0.15), Triangle((0, 0), (0.6, 0), (0, 0.5))]
    for i in range(18):
        velocity = polar(60 if i % 9 == 0 else 2, rng.uniform(-4, 4))
        more = {"restitution": rng.choice([0, 0, 0.7]), "bullet": i % 9 == 0, "mass": rng.uniform(0.2, 5)}
        stage.add(geometries[i % 4], (1 + i % 6, 2.5 + i // 6), angle=i, velocity=velocity, **more)
    link = None
    for i in range(5):
        link, last = stage.add(Box(0.5, 0.1), (8.25 + i / 2, 3), mass=1), link
        strength = (60 if i == 2 else 1e6) * stage.unit
        stage.world.connect(Hinge(link, last, stage.to_world((8 + i / 2, 3)), limits=(-2, 2), break_force=strength))
    for kind, body in zip((Rope, Spring), stage.world.bodies[-7:-5], strict=True):
        stage.world.connect(kind(body, None, body.position, stage.to_world((6, 6))))
    return stage


def told(contacts):
    return [(c.a.id, c.b.id, c.point, c.normal, c.speed, c.impulse, c.velocity_a, c.velocity_b) for c in contacts]


def step_and_tell(world):
    events = world.step()
    standing = [(body.sleeping, told(body.contacts)) for body in world.bodies[::4]]
    return world.state_hash(), told(events.began), told(events.ended), len(events.broken), standing


def meddle(world, rng):
    body = rng.choice([body for body in world.bodies if body.motion == "dynamic"])
    rng.choice(
        [
            lambda: body.apply_impulse(polar(5, rng.uniform(-4, 4))),
            lambda: body.apply_force((30, 30)),
            lambda: setattr(body, "position", (rng.uniform(1, 11), rng.uniform(0, 3))),
            lambda: setattr(body, "mass", rng.uniform(0.1, 10)),
            lambda: world.destroy(body),
        ]
    )()


def restored_after_a_detour(world):
    snapshot = world.snapshot()
    world.destroy(world.bodies[-1])
    world.step(count=3)
    world.restore(snapshot)
    return world


RETURNS = {
    "detour": restored_after_a_detour,
    "bytes": lambda world: World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes())),
    "pickle": lambda world: pickle.loads(pickle.dumps(world)),
    "deepcopy": copy.deepcopy,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", RETURNS)
def test_a_restored_world_goes_on_like_one_that_never_was(way, seed):
    rng = random.Random(f"{way} {seed}")
    settings = {"sleep": seed % 3 != 1, "substeps": 3 if seed % 3 == 2 else None}
    plain, restored = (scrapyard(seed, **settings).world for _ in "ab")
    for step in range(150):
        if rng.random() < 0.08:
            for world in (plain, restored):
                meddle(world, random.Random(f"{seed} {step}"))
        if rng.random() < 0.12:
            restored = RETURNS[way](restored)
        assert step_and_tell(restored) == step_and_tell(plain), step


@pytest.mark.parametrize("seed", range(3))
def test_simd_changes_no_bit(seed):
    wide, narrow = (scrapyard(seed, simd=simd).world for simd in (True, False))
    for step in range(150):
        assert step_and_tell(wide) == step_and_tell(narrow), step


@pytest.mark.parametrize("unit", [2**-19, 2**-6, 64, 2**19])
def test_the_unit_of_length_changes_nothing(unit):
    """A power of two scales every number exactly, so even a tumbling heap has no rounding to magnify."""
    metres, other = scrapyard(1), scrapyard(1, unit=unit)
    for stage in (metres, other):
        stage.step(count=90)
    assert other.world.group().positions() / unit == approx(metres.world.group().positions(), abs=1e-6)


def test_a_bridge_far_away_changes_no_bit():
    alone, beside, plank = scrapyard(2), scrapyard(2), None
    group = beside.world.group()
    for i in range(30):
        plank, last = beside.add(Box(1, 0.1), (100.5 + i, 0), mass=1000 if i == 15 else 1), plank
        beside.world.connect(Hinge(plank, last, (100 + i, 0)))
    beside.world.connect(Hinge(plank, None, (130, 0)))
    for stage in (alone, beside):
        stage.step(count=120)
    assert group.positions().tolist() == alone.world.group().positions().tolist()
