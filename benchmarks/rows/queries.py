"""Rays and sweeps among static shapes."""

import math
from functools import partial

from benchmarks import scenes
from benchmarks.agreement import require, same_numbers, same_rays
from benchmarks.peers import BOX2D, OURS, PYMUNK, OnEcsPhysics, build
from benchmarks.table import ABOUT, Line, against_peers
from benchmarks.timing import race
from ecs_physics import Box

RAYCAST_TARGETS = {PYMUNK: (1, 2), BOX2D: (0.75, 1)}
SCAN_TARGETS = {PYMUNK: (14, 30), BOX2D: (3.5, 8)}


def raycast(effort):
    scene, count = _field(effort), effort.count(11_520)
    rays = _pairs(*scenes.rays(scene, count))
    rivals = {name: partial(engine.raycast, engine.aim(rays)) for name, engine in build(scene).items()}
    work = f"one `raycast` among {len(scene.static):,} shapes, while nothing moves"
    return against_peers(work, _race_rays(rivals, effort, count), RAYCAST_TARGETS | {BOX2D: (0.75, 2)})


def raycast_many(effort):
    return _batch(_field(effort), effort.count(11_520), effort, {PYMUNK: (6, 12), BOX2D: (1.5, 3)})


def few_rays(effort):
    """A batch too small to repay any work that grows with the world."""
    return _batch(scenes.field(effort.count(20_000)), 100, effort, {})


def scan(effort):
    scene, fans = _field(effort), effort.count(32)
    origins = [start for start, _ in _pairs(*scenes.rays(scene, fans))]
    rivals = {name: partial(engine.scan, origins) for name, engine in build(scene).items()}
    seconds = _race_rays(rivals, effort, fans * len(scenes.BEAMS))
    return against_peers(f"`scan`, {fans} fans of 360, a ray", seconds, SCAN_TARGETS)


def tiles(effort):
    in_rows, shuffled = (scenes.tiles(effort.count(20_000), shuffled=each) for each in (False, True))
    rays = _pairs(*scenes.rays(in_rows, effort.count(4_000)))
    rivals = {
        name: partial(OnEcsPhysics(scene).raycast, rays)
        for name, scene in {OURS: in_rows, "shuffled": shuffled}.items()
    }
    seconds = _race_rays(rivals, effort, len(rays))
    work = f"one `raycast` among {len(in_rows.static):,} tiles spawned in row order"
    return [Line(work, seconds[OURS], "spawned shuffled", seconds["shuffled"], floor=ABOUT, cost=True)]


def box_cast(effort):
    scene, radius = _field(effort), 0.25
    ours, theirs = build(scene, (OURS, PYMUNK)).values()
    rays, box = _pairs(*scenes.rays(scene, effort.count(2_000))), Box(2 * radius, 2 * radius)
    # A box stops no later than the circle inside it, and no sooner than the circle around it.
    for ray, fraction in zip(rays[:40], ours.cast(box, rays[:40]), strict=True):
        soonest, latest = (theirs.sweep_every_shape(*ray, each) for each in (radius * math.sqrt(2), radius))
        same_numbers("box casts and the circles' range", fraction, min(max(fraction, soonest), latest))
    rivals = {OURS: partial(ours.cast, box, rays), "pymunk's swept circle": partial(theirs.raycast, rays, radius)}
    require(all(min(cast()) < 1 for cast in rivals.values()), "some sweeps hit")
    seconds = race(rivals, effort.rounds, per=len(rays))
    return against_peers("`shape_cast` of a box", seconds, {"pymunk's swept circle": (1.1, 1.6)})


def _batch(scene, count, effort, targets):
    engines, (starts, ends) = build(scene), scenes.rays(scene, count)
    rivals = {name: partial(engine.raycast, engine.aim(_pairs(starts, ends))) for name, engine in engines.items()}
    rivals[OURS] = partial(engines[OURS].raycast_many, starts, ends)
    work = f"`raycast_many`, a ray of {count:,} among {len(scene.static):,} shapes"
    return against_peers(work, _race_rays(rivals, effort, count), targets)


def _field(effort):
    return scenes.field(effort.count(2_000))


def _pairs(starts, ends):
    return [(tuple(start), tuple(end)) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _race_rays(rivals, effort, count):
    same_rays({name: cast() for name, cast in rivals.items()})
    return race(rivals, effort.rounds, per=count)
