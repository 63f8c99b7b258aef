"""Seeded random input in random levels, checked with shapely."""

import functools
import random

import pytest
import shapely
from character_stage import FIGURES, Stage

from ecs_physics import Polygon, Shape, accelerated


def cave(stage, rng):
    """Builds a closed level. Returns its solids, and some free places."""
    size, side = rng.choice([0.25, 0.5, 1, 1.2]), 12
    count = round(side / size)
    density = 0.2 * size**2
    cells = [
        [row in (0, count - 1) or col in (0, count - 1) or rng.random() < density for col in range(count)]
        for row in range(count)
    ]
    filled = [(col * size, row * size) for row in range(count) for col in range(count) if cells[row][col]]
    solids = [shapely.box(x, y, x + size, y + size) for x, y in filled]
    if rng.random() < 0.5:
        stage.tiles(cells, size=size)
    else:
        for solid in solids:
            stage.block(*solid.bounds)
    for _ in range(4):
        x, y = rng.uniform(1, 9), rng.uniform(0, 6)
        ramp = [(x, y), (x + rng.uniform(1, 3), y), (x + rng.uniform(0, 3), y + rng.uniform(0.2, 2))]
        stage.place(Shape(Polygon([(x * stage.unit, y * stage.unit) for x, y in ramp])))
        solids.append(shapely.Polygon(ramp))
        x, y = rng.uniform(1, 9), rng.uniform(1, 9)
        stage.block(x, y, x + 2, y + 0.1, one_way=(0, 1))
    walls = shapely.union_all(solids)
    places = [(rng.uniform(1, 11), rng.uniform(1, 11)) for _ in range(200)]
    return walls, [place for place in places if walls.distance(shapely.Point(place)) > 0.7]


def depth_in(walls, stage, body):
    """How far the figure is inside, to a tenth of a millimetre, or zero."""
    centre = stage.back(body.position)
    x, y = centre.real, centre.imag
    core, radius = {
        "box": (shapely.box(x - 0.399, y - 0.499, x + 0.399, y + 0.499), 0.001),
        "capsule": (shapely.LineString([(x, y - 0.2), (x, y + 0.2)]), 0.3),
        "circle": (shapely.Point(x, y), 0.5),
    }[stage.figure]
    return max(round(radius - walls.distance(core), 4), 0)


def roam(seed, steps):
    rng = random.Random(seed)
    stage = Stage(
        rng.choice(list(FIGURES)),
        rng.choice([1, 100]),
        rng.choice([0, rng.uniform(0, 7)]),
        1 / rng.choice([20, 60, 144]),
    )
    walls, places = cave(stage, rng)
    actors = [stage.actor(x, y - 0.5) for x, y in places[:3]]
    for x, y in places[3:5]:
        stage.block(x - 0.3, y - 0.3, x + 0.3, y + 0.3, "dynamic")
    if seed % 3 == 0:
        stage.block(4, 0, 7, 0.3, "kinematic", (rng.uniform(-1, 1), 1.5))
    for step in stage.steps(steps * stage.dt):
        for body, character in actors:
            assert not depth_in(walls, stage, body), f"inside a wall at step {step}"
            place = stage.back(body.position)
            assert 0 < place.real < 12 and 0 < place.imag < 12
            dice = rng.random()
            if dice < 0.08:
                character.move = stage.out(rng.choice([0, 0.3, 4, 12, 60]) * rng.choice([-1, 1]), rng.uniform(-5, 5))
            elif dice < 0.11:
                character.jump(rng.uniform(-3, 14) * stage.unit)
            elif dice < 0.12:
                character.push(stage.out(rng.uniform(-30, 30), rng.uniform(-30, 30)))
            elif dice < 0.14:
                character.drop()
            elif dice < 0.15:
                body.gravity_scale = rng.choice([0, 1, 1, 1, 2, -1])
    stage.world.clear()
    stage.run()
    assert len(stage.began) == len(stage.ended) > 0


@pytest.mark.parametrize("seed", range(9 if accelerated else 2))
def test_it_never_ends_inside_a_wall_or_leaves_the_level(seed):
    roam(seed, 300 if accelerated else 150)


def hills(stage, rng, **material):
    points = [(-3, 0), (1, 0)]
    while (last := points[-1])[0] < 8:
        run = rng.uniform(0.05, 1.5)
        points.append((last[0] + run, last[1] + run * rng.uniform(-0.97, 0.97)))
    stage.line(*points, **material)


def terraces(stage, rng):
    left, top = -0.5, 0
    while left < 8:
        stage.block(left, -9, left := left + rng.uniform(1.05, 1.5), top)
        top += rng.uniform(-0.29, 0.29)


GROUNDS = {"hills": hills, "one-way hills": functools.partial(hills, one_way=(0, 1)), "terraces": terraces}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("seed", range(8 if accelerated else 3))
def test_on_walkable_ground_it_is_never_slowed_or_airborne(ground, seed):
    rng = random.Random(seed)
    stage, speed = Stage(list(FIGURES)[seed % 3], turn=seed, dt=1 / rng.choice([30, 60, 144])), rng.choice([3, 8])
    GROUNDS[ground](stage, rng)
    hero = stage.enter()
    stage.run()
    stage.walk(speed)
    for _ in stage.steps(7 / speed):
        assert hero.grounded and not hero.on_wall and stage.velocity.real == pytest.approx(speed, rel=0.02)
