"""The kernel gives back the memory of a step in which very many contacts begin, and gets it again for the next."""

import numpy as np
import pytest

from ecs_physics import Body, Box, Circle, Shape, World, accelerated


@pytest.mark.skipif(not accelerated, reason="the twin keeps no scratch memory")
def test_every_burst_of_events_is_whole():
    count, world = 5_000, World(gravity=(0, 0))
    world.spawn_many(Shape(Circle(0.3)), np.column_stack(np.divmod(np.arange(count), 100)))
    sensor = world.spawn(Body("kinematic"), Shape(Box(400, 400), sensor=True))
    told = []
    for place in (0, 1_000, 0):
        sensor.position = (place, 0)
        told += [world.step() for _ in range(4)]
    counts = [(len(events.began), len(events.ended)) for events in told]
    assert counts == [each for burst in ((count, 0), (0, count), (count, 0)) for each in (burst, *[(0, 0)] * 3)]
