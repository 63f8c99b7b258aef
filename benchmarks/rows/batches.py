"""Many small worlds in one call."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks import footprint, scenes
from benchmarks.agreement import alike, require, same_numbers
from benchmarks.gauntlet import description
from benchmarks.peers import BOX2D, ENGINES, OURS, OnEcsPhysics, build
from benchmarks.race import engines as race_engines
from benchmarks.race.scenes import Loop, Race
from benchmarks.table import Line
from benchmarks.timing import race
from ecs_physics import Body, Box, Chain, Hinge, Polygon, Shape, World

HULL = [(-0.5, 0.6), (-0.6, 0), (-0.6, -0.3), (0.6, -0.3), (0.6, 0), (0.5, 0.6)]
SETTLING = 60
"""Steps, after which the boxes lie on each other."""
PILES = 100
"""Box2D allows 128 worlds at a time. So it steps this many in turn, again and again, which only spares its caches."""


def worlds(effort):
    if BOX2D not in ENGINES:
        return []
    from benchmarks.peers.on_box2d import SUBSTEPS

    count = effort.count(1_000)
    batch, boxes = _settled(count, threads=1)
    engines = [build(_boxes(seed), [BOX2D], SETTLING)[BOX2D] for seed in range(min(count, PILES))]
    steps = [engines[index % len(engines)].world.step for index in range(count)]

    def loop():
        for step in steps:
            step(scenes.DT, SUBSTEPS)

    seconds = race({OURS: batch.step, BOX2D: loop}, effort.rounds)
    alike("mean height", {OURS: boxes.positions()[..., 1].mean(), BOX2D: engines[0].transforms()[0][:, 1].mean()}, 0.1)
    for engine in engines:
        engine.world.destroy()
    work = f"`batch.step`, {count:,} worlds of 10 boxes"
    return [Line(work, seconds[OURS], "a loop over Box2D worlds", seconds[BOX2D], floor=1.5, aim=3)]


def landers(effort):
    """The engine alone, with no actions, observations or resets. Each lander has ground of its own."""
    if BOX2D not in ENGINES:
        return []
    count = effort.count(1_024)
    standing, flying = _landers(count, effort, "on their legs", 10, 0), _landers(count, effort, "in flight", 0, 6)
    return [standing._replace(floor=1.8, aim=2.5), flying]


def _landers(count, effort, doing, gravity, height):
    landers = [_lander(seed, gravity, height) for seed in range(min(count, PILES))]
    model, engines = race_engines.OnEcsPhysics(landers[0]), list(map(race_engines.OnWheel, landers))
    batch, steps = model.world.batch(count, threads=1), [engines[i % len(engines)].world.step for i in range(count)]
    outlines = [each.static[0].shape.points for each in landers]
    batch.set_chain(model.static[0], np.resize(outlines, (count, len(outlines[0]), 2)))
    batch.step(count=SETTLING)
    for engine in engines:
        engine.run(SETTLING)

    def loop():
        for step in steps:
            step(scenes.DT, race_engines.SUBSTEPS)

    seconds = race({OURS: batch.step, BOX2D: loop}, effort.rounds, per=count)
    heights = batch.group(model.bodies).positions()[: len(engines), 0, 1], [each.poses()[0, 1] for each in engines]
    same_numbers("the hulls' heights", *heights, 0.05)
    require(batch.group(model.bodies[1:]).touching().mean() == bool(gravity), f"the landers are {doing}")
    for engine in engines:
        engine.close()
    work = f"`batch.step`, one of {count:,} landers {doing}"
    return Line(work, seconds[OURS], "a loop over Box2D worlds", seconds[BOX2D])


def _lander(seed, gravity, height):
    """A hull on two legs, which motors press against their limits, in a closed outline with a rough floor."""
    floor = np.column_stack([np.arange(9.0, -10, -2), np.random.default_rng(seed).uniform(-0.1, 0.1, 10)])
    ground = description.fixed(Loop([*map(tuple, floor.tolist()), (-9, 20), (9, 20)]), (0, 0))
    parts, hinges = [description.Body(description.Polygon(HULL), (0, height + 1.2), density=5)], []
    for side in (-1, 1):
        limits, motor = sorted((0, side * 0.5)), description.Motor(-side * 0.3, 40)
        hinges.append(description.Hinge(len(parts), 0, (0.65 * side, height + 0.9), limits, motor))
        parts.append(description.Body(description.Box(0.13, 0.55), (0.65 * side, height + 0.6)))
    return Race("a lander", [ground], parts, 0, 0, hinges, gravity)


def threads(effort):
    count = effort.count(1_000)
    batches, seconds = {each: _settled(count, threads=each) for each in (1, 2)}, {1: [], 2: []}
    for _ in range(2 * effort.rounds):
        for each, (batch, _) in batches.items():
            start = time.perf_counter()
            batch.step()
            seconds[each].append(time.perf_counter() - start)
    same_numbers("the two batches' positions", *(boxes.positions() for _, boxes in batches.values()), tolerance=0)
    work = f"`batch.step`, {count:,} worlds of 10 boxes on two threads, in wall time"
    return [Line(work, min(seconds[2]), "one thread", min(seconds[1]), floor=1.6, aim=1.9)]


def growth(effort):
    few, many = effort.count(1_000), effort.count(10_000)
    batches = {count: _settled(count, threads=1) for count in (few, many)}
    seconds = race({count: batch.step for count, (batch, _) in batches.items()}, effort.rounds)
    same_numbers(
        "the first copies' positions", *(boxes.positions()[:few] for _, boxes in batches.values()), tolerance=0
    )
    work = f"`batch.step`, a copy of {many:,}"
    return [Line(work, seconds[many] / many, f"of {few:,}", seconds[few] / few, floor=1.3, cost=True)]


def memory(effort):
    if not footprint.KNOWS_MEMORY:
        return []
    count = effort.count(10_000)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        size = process.submit(_bytes_a_lander, count).result()
    work = f"memory, a lander of {count:,}, at rest on a chain of its own"
    return [Line(work, size, "the budget", 30_000, floor=1, aim=1 / 3, cost=True, unit="B")]


def _boxes(seed):
    """Ten boxes about to fall into a bin, each seed's in another order and from other places."""
    scene, random = scenes.pile(10), np.random.default_rng(seed)
    places = random.permutation([item.position for item in scene.dynamic]) + random.uniform(-0.01, 0.01, (10, 2))
    return scene._replace(dynamic=[scenes.Item((x, y)) for x, y in places.tolist()])


def _settled(count, threads):
    """A batch of the same piles as Box2D gets, and their boxes."""
    engine = OnEcsPhysics(_boxes(0))
    batch = engine.world.batch(count, threads=threads)
    boxes, piles = batch.group(engine.bodies), [_boxes(seed).dynamic for seed in range(min(count, PILES))]
    boxes.set_positions(np.resize([[item.position for item in pile] for pile in piles], (count, 10, 2)))
    batch.step(count=SETTLING)
    return batch, boxes


def _bytes_a_lander(count):
    """The growth of a fresh process's peak of resident memory."""
    world, points = World(), np.column_stack([np.arange(-10.0, 11, 2), np.zeros(11)])
    ground = world.spawn(Body("static"), Shape(Chain(points)))
    hull, legs = world.spawn(Body(position=(0, 1.2)), Shape(Polygon(HULL), density=5)), []
    for x in (-0.65, 0.65):
        legs.append(world.spawn(Body(position=(x, 0.6)), Shape(Box(0.13, 0.55))))
        world.connect(Hinge(legs[-1], hull, (x, 0.9), limits=(-0.25, 0.25), motor_speed=0, max_torque=40))
    terrain = points + np.random.default_rng(11).uniform(-0.1, 0.1, (count, 11, 2))
    before = footprint.resident("VmRSS")
    with world.batch(count, threads=1) as batch:
        batch.set_chain(ground, terrain)
        batch.step(count=40)
        require(batch.group(legs).touching().mean() > 0.9, "the landers stand on their legs")
        return (footprint.resident("VmHWM") - before) / count
