"""What the peers do not have, measured against this library's own plain work."""

import functools

import numpy as np

from benchmarks import scenes
from benchmarks.agreement import alike, require
from benchmarks.peers import OURS, OnEcsPhysics
from benchmarks.rows.steps import settled_pile
from benchmarks.table import ABOUT, Line
from benchmarks.timing import race
from ecs_physics import Body, Capsule, Character, Circle, LayerMembership, Shape, TileGrid, World


def characters(effort):
    count, cell, length = effort.count(100), (1.0, 0.25), 100
    cells, world, walkers = scenes.storeys((count + 9) // 10, length), World(), []
    level = world.spawn(Body("static"), Shape(TileGrid(cells, size=cell)))
    for index in range(count):
        storey, place = divmod(index, 10)
        walker, body = Character(), Body("kinematic", position=(5 + 10 * place, 4 * storey + 1.5))
        world.spawn(body, Shape(Capsule((0, -0.5), (0, 0.5), 0.4)), walker)
        walker.move = (3 if index % 3 else -3, 0)
        walkers.append(walker)
    group = world.group(world.bodies[1:])

    def step():
        world.step()
        for walker in walkers:
            if walker.on_wall:
                walker.move = (3 if walker.wall_normal.x > 0 else -3, 0)

    world.step(count=30)
    line = _against_the_pile(f"a step of {count} characters walking on tiles", step, effort)
    require(np.mean([walker.ground is level for walker in walkers]) > 0.8, "the characters keep to the ground")
    require(np.median(np.abs(group.velocities()[:, 0])) > 2.5, "the characters walk")
    return [line]


def bullets(effort):
    count, speed = effort.count(200), 120
    scene = scenes.field(200, area=50)
    starts, ends = scenes.rays(scene, count)
    arena = OnEcsPhysics(scene._replace(static=scene.static + scenes.walls(scene.extent, thickness=0.1)))
    world, shape = arena.world, Shape(Circle(0.025), friction=0, restitution=1)
    shots = world.create_layer("shots")
    world.set_layer_collision(shots, shots, False)
    group = world.group(
        world.spawn(Body(position=start, velocity=velocity, bullet=True), shape, LayerMembership(shots))
        for start, velocity in zip(starts, (ends - starts) * speed / scenes.REACH, strict=True)
    )
    line = _against_the_pile(f"a step of {count} bullets at {speed} m/s among 200 obstacles", arena.step, effort)
    require(((group.positions() > -0.1) & (group.positions() < 100.1)).all(), "no bullet crosses the thin walls")
    require(np.median(np.linalg.norm(group.velocities(), axis=1)) > 0.9 * speed, "the bullets keep flying")
    return [line]


def cave(effort):
    room, side = 40, effort.count(500, least=60)
    maps = {OURS: scenes.cave(side, room), "small": scenes.cave(room, room)}
    worlds = {}

    def build(name):
        worlds[name] = World()
        worlds[name].spawn(Body("static"), Shape(TileGrid(maps[name])))

    building = race({OURS: functools.partial(build, OURS)}, effort.few_rounds)[OURS]
    build("small")
    # The same balls fall in the same corner of both maps.
    places, groups = np.argwhere(~maps["small"])[::4, ::-1] + 0.5, {}
    for name, world in worlds.items():
        groups[name] = world.group(world.spawn(Body(position=place), Shape(Circle(0.3))) for place in places)
        world.step(count=120)
    seconds = race({name: world.step for name, world in worlds.items()}, effort.rounds, calls=20)
    alike("mean height", {name: group.positions()[:, 1].mean() for name, group in groups.items()}, 0.02)
    stepping = f"a step of {len(places)} balls in that cave"
    return [
        Line(f"building a {side} x {side} cave", building, "one second", 1.0, floor=ABOUT, cost=True),
        Line(stepping, seconds[OURS], f"in a {room} x {room} cave", seconds["small"], floor=ABOUT, cost=True),
    ]


def _against_the_pile(work, step, effort):
    count = effort.count(2_000)
    seconds = race({OURS: step, "pile": settled_pile(count, [OURS])[OURS].step}, effort.rounds, calls=10)
    return Line(work, seconds[OURS], f"our step of the pile of {count:,}", seconds["pile"], floor=3, cost=True)
