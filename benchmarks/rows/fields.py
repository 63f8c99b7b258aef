"""Bodies in fields."""

import math

from benchmarks.agreement import require
from benchmarks.table import Line
from benchmarks.timing import race
from ecs_physics import Body, Box, Circle, Fluid, Shape, World

AFLOAT, ASHORE = "afloat", "the same awake on a floor"


def afloat(effort):
    """Boxes and balls lie side by side. The water has so little drag that they bob and roll throughout."""
    count, worlds = effort.count(1_000, least=10), {}
    for name, field in ((AFLOAT, Fluid(2.5, drag=0.05)), (ASHORE, None)):
        worlds[name] = world = World()
        world.spawn(Body("static", position=(0, -5)), Shape(Box(4 * count, 10), field=field))
        for index in range(count):
            body = Body(position=(2 * index - count, 0.3), angle=0.2 * math.sin(index) if field else 0)
            world.spawn(body, Shape(Box(1, 0.6) if index % 2 else Circle(0.3)))
        world.step(count=60)
    seconds = race({name: world.step for name, world in worlds.items()}, effort.rounds, calls=20)
    require(all(abs(body.position.y) < 0.4 for world in worlds.values() for body in world.bodies[1:]), "none sinks")
    return [Line(f"`step`, {count:,} bodies afloat", seconds[AFLOAT], ASHORE, seconds[ASHORE], floor=2, cost=True)]
