"""What a body costs to make, to keep and to remove."""

import gc
from functools import partial

from benchmarks import footprint, scenes
from benchmarks.agreement import require, same_numbers
from benchmarks.peers import ENGINES, OURS, PYMUNK, OnEcsPhysics
from benchmarks.table import Line
from benchmarks.timing import Prepared, cpu_time, race


def spawn(effort):
    scene, engines, bodies = scenes.bouncing(effort.count(2_000)), {}, {}

    def rival(name, engine, **options):
        def empty():
            engines[name], bodies[name] = engine(scene._replace(dynamic=[])), []
            gc.collect()

        return Prepared(empty, lambda: bodies[name].extend(engines[name].spawn(scene.dynamic, **options)))

    rivals = {name: rival(name, engine) for name, engine in ENGINES.items()}
    rivals["shared"] = rival("shared", OnEcsPhysics, share_shapes=True)
    seconds = race(rivals, effort.rounds, per=len(scene.dynamic))
    for name, made in bodies.items():
        same_numbers(f"masses of {name}", [body.mass for body in bodies[OURS]], [body.mass for body in made])
    ours, shared, work = seconds.pop(OURS), seconds.pop("shared"), "`spawn`, a body with a new `Shape`"
    return [
        *(
            Line(work, ours, name, each, aim=1.5 if name == PYMUNK else None, cost=True)
            for name, each in seconds.items()
        ),
        Line("`spawn`, a body with a shared `Shape`", shared, PYMUNK, seconds[PYMUNK], aim=1.5, cost=True),
    ]


def growth(effort):
    few, many = effort.count(10_000), effort.count(100_000)
    spawning, clearing = {few: [], many: []}, {few: [], many: []}
    for count in (few, many) * effort.few_rounds:
        scene = scenes.bouncing(count)
        engine = OnEcsPhysics(scene._replace(static=[], dynamic=[]))
        with engine.world as world:
            gc.collect()
            spawning[count].append(cpu_time(partial(engine.spawn, scene.dynamic)) / count)
            require(len(world.bodies) == count, "every body is spawned")
            gc.collect()
            clearing[count].append(cpu_time(world.clear) / count)
            require(not world.bodies, "clear leaves no body")
    return [
        Line(f"{work}, a body of {many:,}", min(seconds[many]), f"of {few:,}", min(seconds[few]), floor=2, cost=True)
        for work, seconds in (("`spawn`", spawning), ("`clear()`", clearing))
    ]


def memory(effort):
    if not footprint.KNOWS_MEMORY:
        return []
    count = effort.count(100_000)
    size = footprint.measure(count).size
    work = f"memory, a body of {count:,}, each with its own `Shape`"
    return [Line(work, size, "the budget", 5_000, floor=1, cost=True, unit="B")]


def contact_memory(effort):
    if not footprint.KNOWS_MEMORY:
        return []
    count, kept, peak = footprint.of_contacts(effort.count(20_000, least=200))
    return [
        Line(f"memory, a contact of {count:,}", kept, "the budget", 1_000, floor=1, cost=True, unit="B"),
        Line("the same at its peak, as they all begin in one step", peak, "the budget", 1_000, cost=True, unit="B"),
    ]
