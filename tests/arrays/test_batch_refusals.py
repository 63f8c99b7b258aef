"""`Batch.load` says how a snapshot differs from what the copies share."""

import re

import esper
import pytest

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, Snapshot, World


def yard(**settings):
    world = World(**settings)
    world.create_layer("props")
    world.spawn(Body("static", name="floor"), Shape(Box(9, 1)))
    world.spawn(Body("kinematic", position=(5, 5), name="lift"), Shape(Box(1, 1)))
    ball = world.spawn(Body(position=(0, 2), name="ball"), Shape(Circle(0.5)))
    world.connect(ep.Rope(ball, None, (0, 2), (0, 4)))
    return world


def retie(world):
    world.destroy(world.joints[0])
    world.connect(ep.Rope(world.body("ball"), None, (0, 2), (1, 4)))


def add_character(world):
    with world.context():
        esper.add_component(world.body("lift").entity, ep.Character())


def setting(name, attribute, value):
    return lambda world: setattr(world.body(name), attribute, value)


CHANGES = {
    "body 4 is only in the snapshot": lambda world: world.spawn(Body()),
    "body 2 'lift' is only in the batch": lambda world: world.destroy(world.body("lift")),
    "has body 4 where the batch has body 2": lambda world: (world.destroy(world.body("lift")), world.spawn(Body())),
    "motion of body 3 'ball' is 'static' in the snapshot and 'dynamic'": setting("ball", "motion", "static"),
    "collision_group of body 3 'ball' is 4 in": setting("ball", "collision_group", 4),
    "enabled flag of body 1 'floor' is False in": setting("floor", "enabled", False),
    "position of body 1 'floor' is (1.0, 0.0) in": setting("floor", "position", (1, 0)),
    "the Rope of body 3 'ball' and the world is only in the batch": lambda world: world.destroy(world.joints[0]),
    "anchor_b of the Rope of body 3 'ball' and the world is (1.0, 4.0)": retie,
    "has one only in the snapshot": add_character,
    "'floor' and body 3 'ball' collide only in": lambda world: world.set_body_collision(*world.bodies[::2], False),
    "'props' and 'default' collide only in the batch": lambda world: world.set_layer_collision(*world.layers, False),
}


@pytest.mark.parametrize("said", CHANGES)
def test_the_difference_is_named(said):
    world = yard()
    batch = world.batch(2)
    CHANGES[said](world)
    for snapshot in (world.snapshot(), Snapshot.from_bytes(world.snapshot().to_bytes())):
        with pytest.raises(ep.InvalidValueError, match=re.escape(said)):
            batch.load(snapshot)


def test_a_setting_is_named_with_both_values():
    with pytest.raises(ep.InvalidValueError, match="the iterations of the world is 4 in the snapshot and 10 in the"):
        yard().batch(2).load(yard(iterations=4).snapshot())
