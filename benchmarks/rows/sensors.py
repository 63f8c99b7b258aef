"""Lidars in an occupancy map, and in a swarm."""

import math
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks import scenes
from benchmarks.agreement import require, same_numbers
from benchmarks.peers import OURS, OnEcsPhysics
from benchmarks.table import against_peers
from benchmarks.timing import race
from ecs_physics import Body, QueryFilter, Shape, TileGrid, World

CELL, RANGE, FIELD_OF_VIEW = 0.05, 30.0, 4.7
MARCHER = "a numba ray marcher"
HAS_MARCHER = bool(find_spec("numba") and find_spec("scipy"))


def map_scan(effort):
    """Each scan is from another pose, as if the robot had been carried there."""
    if not HAS_MARCHER:
        return []
    world, marcher, origins, headings, size = _mapped(effort, effort.count(100))
    angles = np.linspace(-FIELD_OF_VIEW / 2, FIELD_OF_VIEW / 2, 1080)
    poses = list(zip(map(tuple, origins.tolist()), headings.tolist(), strict=True))
    rows = list(zip(origins[:, None], headings[:, None], strict=True))
    rivals = {
        OURS: lambda: [world.scan(origin, heading + angles, RANGE).distance for origin, heading in poses],
        MARCHER: lambda: [marcher.scan_many(origin, heading, angles, RANGE) for origin, heading in rows],
    }
    seconds = _race_on_map(rivals, effort, len(poses))
    return against_peers(f"`scan`, 1,080 beams of 30 m in a map of {size} cells", seconds, {MARCHER: (1, 2)})


def map_scan_many(effort):
    if not HAS_MARCHER:
        return []
    world, marcher, origins, headings, size = _mapped(effort, effort.count(2_000))
    arguments = origins, headings, np.linspace(-FIELD_OF_VIEW / 2, FIELD_OF_VIEW / 2, 60), RANGE
    rivals = {OURS: partial(world.scan_many, *arguments), MARCHER: partial(marcher.scan_many, *arguments)}
    work = f"`scan_many`, {len(origins):,} poses of 60 beams in a map of {size} cells"
    return against_peers(work, _race_on_map(rivals, effort, 1), {MARCHER: (1, 3)})


def swarm(effort):
    engine = OnEcsPhysics(scenes.bouncing(effort.count(200, least=10)))
    world, angles, loop = engine.world, np.linspace(0, math.tau, 32, endpoint=False), "a loop of `scan`"
    world.step(count=60)
    robots = [(body, QueryFilter(ignore=body)) for body in engine.bodies]
    rivals = {
        OURS: partial(engine.group.scan, angles, 5.0),
        loop: lambda: [world.scan(body.position, body.angle + angles, 5.0, others).distance for body, others in robots],
    }
    same_numbers("the robots' distances", *(scan() for scan in rivals.values()), tolerance=0)
    seconds = race(rivals, effort.rounds, calls=5)
    return against_peers(f"`group.scan`, {len(robots):,} robots of 32 beams of 5 m", seconds, {loop: (3, 6)})


def building(columns, rows):
    """Return which cells of a floor plan are solid.

    Rooms with doors and furniture lie along corridors. As in a map that a robot has made, the building stands askew to
    the cells, and its walls are ragged.
    """
    random, (y, x) = np.random.default_rng(8), np.mgrid[:rows, :columns] * CELL
    across, up = x * math.cos(0.04) + y * math.sin(0.04), y * math.cos(0.04) - x * math.sin(0.04)
    patches = random.uniform(-0.04, 0.04, (2, rows // 4 + 1, columns // 4 + 1))
    across, up = np.array([across, up]) + patches.repeat(4, axis=1).repeat(4, axis=2)[:, :rows, :columns]
    in_wing, in_room, beside = across % 27, across % 27 % 6, up % 19
    rooms = (in_wing < 24.2) & (beside < 16.2)
    doors = (abs(in_room - 1.5) < 0.5) & (abs(beside - 8) > 1)
    walls = rooms & ((in_room < 0.2) | (beside % 8 < 0.2)) & ~doors
    furniture = rooms & (abs(in_room - 4) < 0.7) & (abs(beside % 8 - 4.5) < 0.4)
    solid = walls | furniture
    solid[:4] = solid[-4:] = solid[:, :4] = solid[:, -4:] = True
    return solid


def _mapped(effort, poses):
    from benchmarks.peers.marcher import Marcher

    columns, rows = (round(side * math.sqrt(effort.scale)) for side in (1_700, 1_300))
    solid, world, random = building(columns, rows), World(), np.random.default_rng(9)
    world.spawn(Body("static"), Shape(TileGrid(solid, size=(CELL, CELL))))
    origins = (random.choice(np.argwhere(~solid), poses)[:, ::-1] + random.random((poses, 2))) * CELL
    return world, Marcher(solid, CELL), origins, random.uniform(-math.pi, math.pi, poses), f"{columns:,} x {rows:,}"


def _race_on_map(rivals, effort, scans):
    """The marcher overshoots by up to a cell, and may pass a corner that an exact ray meets."""
    ours, theirs = (np.array(scan()) for scan in rivals.values())
    require(ours.mean() > 10 * CELL, "the beams cross open floor")
    same_numbers("distances in the map", ours, theirs, tolerance=3 * CELL, strays=0.1)
    return race(rivals, effort.rounds, per=scans)
