"""Stepping, and reading what a step did."""

from functools import partial

import esper
import numpy as np

from benchmarks import scenes
from benchmarks.agreement import alike, require, same_numbers, same_rays
from benchmarks.peers import BOX2D, ENGINES, OURS, PYMUNK, OnEcsPhysics, build
from benchmarks.table import Line, against_peers
from benchmarks.timing import Prepared, race
from ecs_physics import Body, Circle, Shape, World

BARE = "bare pymunk"
"""Pymunk's step without events is shown beside ours, but the floors are against Box2D."""


def settled_pile(count, names=ENGINES):
    """The pile on each engine, five seconds after it fell."""
    scene = scenes.pile(count)
    engines = build(scene, names, steps=300)
    _check_inside(scene, engines)
    alike("mean height", {name: engine.transforms()[0][:, 1].mean() for name, engine in engines.items()}, 0.1)
    return engines


def bounce(effort):
    scene = scenes.bouncing(effort.count(2_000, least=100))
    engines = build(scene, steps=60)
    seconds = race(_steps(engines), effort.rounds, calls=10)
    _check_bouncing(scene, engines)
    return against_peers(f"`step` with events, {len(scene.dynamic):,} bouncing", seconds, {BOX2D: (1.5, 3)})


def small(effort):
    seconds = race(_steps(settled_pile(10)), effort.rounds, calls=effort.count(2_000))
    return against_peers("`step` with events, a pile of 10", seconds, {BOX2D: (1.3, 2)})


def transforms(effort):
    # Engines agree on every transform only before the first step, and reading costs the same then.
    engines = build(scenes.pile(effort.count(2_000)))
    rivals = {OURS: engines[OURS].transforms, "a loop over pymunk bodies": engines[PYMUNK].transforms_one_by_one}
    rivals |= {f"{name}'s batch call": engine.transforms for name, engine in engines.items() if name != OURS}
    for name, read in rivals.items():
        same_numbers(f"transforms from {name}", np.column_stack(rivals[OURS]()), np.column_stack(read()), 1e-4)
    seconds = race(rivals, effort.rounds, calls=10)
    work = f"`positions()` and `angles()` of {len(engines[OURS].bodies):,}"
    return against_peers(work, seconds, {"a loop over pymunk bodies": (25,)})


def render(effort):
    scene = scenes.bouncing(effort.count(2_000))
    # The bodies start apart and turned, so both engines must place them alike halfway through the first step.
    turned = [item._replace(angle=index % 3) for index, item in enumerate(scene.dynamic)]
    ours, theirs = build(scene._replace(dynamic=turned), (OURS, PYMUNK)).values()
    ours.world.advance(1.5 * scenes.DT)
    theirs.space.step(0.5 * scenes.DT)
    same_numbers("drawn poses", *(np.column_stack(each.transforms_one_by_one()) for each in (ours, theirs)))
    # Each reading follows a step, so that nothing is left over from the last.
    against = "pymunk's `position` and `angle`"
    rivals = {
        OURS: Prepared(partial(ours.world.advance, scenes.DT), ours.transforms_one_by_one),
        against: Prepared(theirs.bare_step, theirs.transforms_one_by_one),
    }
    seconds = race(rivals, effort.rounds, per=len(turned))
    return against_peers(f"`render_position` and `render_angle`, a body of {len(turned):,}", seconds, {against: (1, 2)})


def frame(effort):
    scene, fans = scenes.mixed(scenes.bouncing(effort.count(2_000, least=100))), effort.count(16)
    engines = build(scene)
    engines[PYMUNK].report_events()
    engines[PYMUNK].hide_from_own_rays(fans)
    same_rays({name: engine.scan_from_bodies(fans) for name, engine in engines.items()})
    began = {name: sum(len(engine.step()[0]) for _ in range(120)) for name, engine in engines.items()}
    alike("count of contacts", began, 0.35)

    def one_frame(engine):
        return engine.step(), engine.transforms(), engine.scan_from_bodies(fans)

    seconds = race({name: partial(one_frame, engine) for name, engine in engines.items()}, effort.rounds, calls=4)
    _check_bouncing(scene, engines)
    work = f"a frame: step {len(scene.dynamic):,} bouncing, read transforms and events, {fans} fans of 360"
    return against_peers(work, seconds, {PYMUNK: (None, 10), BOX2D: (3, 5)})


def sync(effort):
    scene, outer = scenes.bouncing(effort.count(10_000)), esper.current_world
    esper.switch_world("benchmark")
    try:
        game = OnEcsPhysics(scene, World.attach)
        with game.world as world:
            world.step(count=30)
            shape, made = Shape(Circle(0.1)), []

            def busy_step():
                for entity in made:
                    esper.delete_entity(entity)
                made[:] = esper.create_entity("a spark"), esper.create_entity(Body(position=(-9, -9)), shape)
                return game.step()

            seconds = race({"busy": busy_step, "quiet": game.step}, 3 * effort.rounds)
            require(len(world.bodies) == len(scene.static) + len(scene.dynamic) + 1, "one new body is left")
    finally:
        esper.switch_world(outer)
        esper.delete_world("benchmark")
    work = f"a step of {len(scene.dynamic):,} attached bodies, while a body and another entity come and go"
    return [Line(work, seconds["busy"], "a quiet step", seconds["quiet"], 1.3, 1.05, cost=True)]


def _steps(engines):
    """Pymunk steps without events. The others' are read."""
    rivals = {OURS: engines[OURS].step, BARE: engines[PYMUNK].bare_step}
    return rivals | {name: engine.step for name, engine in engines.items() if name == BOX2D}


def _check_inside(scene, engines):
    for name, engine in engines.items():
        positions = engine.transforms()[0]
        require(((positions > 0) & (positions < scene.extent)).all(), f"{name} keeps every body within the walls")


def _check_bouncing(scene, engines):
    _check_inside(scene, engines)
    speeds = {name: np.linalg.norm(engine.velocities(), axis=1).mean() for name, engine in engines.items()}
    alike("mean speed", speeds, 0.2)
