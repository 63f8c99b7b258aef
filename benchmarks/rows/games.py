"""Characters and tile maps."""

import functools
import math

import numpy as np

from benchmarks import scenes
from benchmarks.agreement import alike, require
from benchmarks.peers import OURS, OnEcsPhysics, walkers
from benchmarks.table import ABOUT, Line, against_peers
from benchmarks.timing import race
from ecs_physics import Body, Circle, Shape, TileGrid, World

RAY_WALKERS = "walkers on pymunk's rays"


def characters(effort):
    """The peer is pymunk, since pyb2d3 binds neither Box2D's mover nor its shape casts."""
    count = effort.count(100)
    cells = scenes.storeys((count + 9) // 10, 100)
    starts = [(5 + 10 * (index % 10), scenes.STOREY * (index // 10) + 1.5) for index in range(count)]
    speeds = [3 if index % 3 else -3 for index in range(count)]
    engines = {
        OURS: walkers.OnEcsPhysics(cells, starts, speeds),
        RAY_WALKERS: walkers.OnPymunk(cells, starts, speeds),
    }
    steps = {name: engine.step for name, engine in engines.items()}
    race(steps, 1, calls=30)  # They land.
    seconds = race(steps, effort.rounds, calls=10)

    heights = {}
    for name, engine in engines.items():
        before = engine.positions()
        engine.step()
        (x, y), speed = engine.positions().T, abs(engine.positions() - before)[:, 0] / scenes.DT
        require(np.mean(engine.grounded()) > 0.8, f"the characters of {name} keep to the ground")
        require(np.median(speed) > 2.5, f"the characters of {name} walk")
        require(((x > 1) & (x < 99)).all(), f"the characters of {name} keep within the walls")
        heights[name] = (y % scenes.STOREY).mean()
    alike("mean height in a storey", heights, 0.1)
    return against_peers(f"a step of {count} characters walking on tiles", seconds, {RAY_WALKERS: (2.3, 5.7)})


def crowd(effort):
    """A slanted gravity presses the discs along the corridors' floors, and against the sides of their ledges."""
    count, across = effort.count(600), 60
    cells = scenes.storeys(math.ceil(count / across), 100)
    discs = [
        scenes.Item((2.5 + 1.6 * (index % across), scenes.STOREY * (index // across) + 0.85), circle=True)
        for index in range(count)
    ]
    scene = scenes.Scene((100, len(cells) * scenes.CELL[1]), [], discs, gravity=(1.0, -9.81))
    on_tiles, on_boxes = OnEcsPhysics(scene), OnEcsPhysics(scene._replace(static=scenes.boxes(cells, scenes.CELL)))
    on_tiles.world.spawn(Body("static"), Shape(TileGrid(cells, size=scenes.CELL), friction=scene.friction))
    engines = {OURS: on_tiles, "the same walls as boxes": on_boxes}
    steps = {name: engine.step for name, engine in engines.items()}
    race(steps, 1, calls=120)  # They land, and start to gather.
    seconds = race(steps, effort.rounds, calls=10)

    for name, engine in engines.items():
        pressing = [any(other.motion == "static" for other in disc.touching) for disc in engine.bodies]
        require(np.mean(pressing) > 0.7, f"most discs of {name} press on a wall")
    heights = {name: (engine.transforms()[0][:, 1] % scenes.STOREY).mean() for name, engine in engines.items()}
    alike("mean height in a storey", heights, 0.1)
    work = f"`step` with events, {count} discs pressing on a `TileGrid`"
    ours = seconds.pop(OURS)
    return [Line(work, ours, name, theirs, floor=1.3, aim=1, cost=True) for name, theirs in seconds.items()]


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
