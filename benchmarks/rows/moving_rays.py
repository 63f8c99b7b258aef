"""Rays among moving bodies. Each turn follows a step, so it pays for whatever the step left for the first query."""

from functools import partial

from benchmarks import scenes
from benchmarks.agreement import same_rays
from benchmarks.peers import ENGINES, OURS, PYMUNK, build
from benchmarks.rows.queries import RAYCAST_TARGETS, SCAN_TARGETS
from benchmarks.table import against_peers
from benchmarks.timing import Prepared, race


def flying(effort):
    scene = scenes.bouncing(effort.count(2_000))
    return _rays(scene, 60, f"among {len(scene.dynamic):,} flying bodies", effort)


def pile(effort):
    scene = scenes.pile(effort.count(2_000))
    return _rays(scene, 300, f"in a pile of {len(scene.dynamic):,}", effort)


def _rays(scene, age, where, effort):
    """Every ray starts in the middle of a body and ignores that body, as a sensor's does."""
    scene, count, fans = scenes.mixed(scene), effort.count(1_000), effort.count(16)
    offsets = [scenes.OFFSETS[137 * index % len(scenes.OFFSETS)] for index in range(count)]
    engines = build(scene, steps=age)
    engines[PYMUNK].hide_from_own_rays(count)

    def raycasts(engine):
        aimed = []

        def step_and_aim():
            engine.step()
            aimed[:] = engine.aim_from_bodies(offsets)

        return Prepared(step_and_aim, partial(engine.raycast_from_bodies, aimed))

    def scans(engine):
        return Prepared(engine.step, partial(engine.scan_from_bodies, fans))

    single = race({name: raycasts(engine) for name, engine in engines.items()}, effort.rounds, per=count)
    beams = fans * len(scenes.BEAMS)
    fanned = race({name: scans(engine) for name, engine in engines.items()}, effort.rounds, per=beams)
    _check(scene, engines[OURS], offsets, fans)
    return [
        *against_peers(f"one `raycast` of {count:,} after a step, {where}", single, RAYCAST_TARGETS),
        *against_peers(f"`scan`, {fans} fans of 360 after a step, {where}, a ray", fanned, SCAN_TARGETS),
    ]


def _check(scene, ours, offsets, fans):
    """The engines' bodies have gone different ways, so the peers are built afresh with theirs where ours are."""
    ours.step()
    poses = zip(scene.dynamic, *(each.tolist() for each in ours.transforms()), strict=True)
    posed = scene._replace(dynamic=[item._replace(position=tuple(at), angle=angle) for item, at, angle in poses])
    engines = {OURS: ours} | build(posed, [name for name in ENGINES if name != OURS])
    engines[PYMUNK].hide_from_own_rays(len(offsets))
    same_rays({name: each.raycast_from_bodies(each.aim_from_bodies(offsets)) for name, each in engines.items()})
    same_rays({name: each.scan_from_bodies(fans) for name, each in engines.items()})
