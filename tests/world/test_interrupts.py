"""A call that is interrupted anywhere is whole or absent."""

import math
from pathlib import Path

import esper
import pytest
from interruptions import interrupt
from playground import digest

import ecs_physics as ep
from ecs_physics import Body, Box, Character, Circle, Hinge, LayerMembership, Shape, TileGrid, Weld, World

GROUND = Shape(TileGrid([[0, 1] * 30, [1] * 60], origin=(-30, -2)))


class Idle(esper.Processor):
    def process(self, dt):
        pass


def yard():
    """In its next step a ball lands, a joint breaks, and characters push a crate and step on and off a slab."""
    world = World()
    world.create_layer("props")
    world.spawn(Body("static", name="ground"), GROUND)
    world.spawn(Body(position=(-5, 0.53), velocity=(0, -1), name="ball"), Shape(Circle(0.5)))
    world.spawn(Body(position=(0.76, 0.5), name="crate"), Shape(Box(1, 1)), LayerMembership(world.layer("props")))
    hero = Character(mass=2)
    world.spawn(Body("kinematic", position=(0, 0.51), name="hero"), Shape(Box(0.5, 1)), hero)
    hero.move = (2, 0)
    world.spawn(Body(position=(12, 0.1), mass=500), Shape(Box(2, 0.2)))
    for position in ((10.7, 0.505), (13.2, 0.705)):
        walker = Character()
        world.spawn(Body("kinematic", position=position), Shape(Box(0.5, 1)), walker)
        walker.move = (2, 0)
    world.add_system(Idle())
    world.step()
    world.connect(Weld(world.spawn(Body(position=(9, 5)), Shape(Box(1, 1))), None, break_force=1))
    return world


def through_esper(world, _):
    with world.context():
        pass


CALLS = {
    "step": lambda world, _: world.step(),
    "advance": lambda world, _: world.advance(world.dt),
    "spawn": lambda world, _: world.spawn(Body(position=(5, 0.5), name="new"), Shape(Circle(0.5))),
    "destroy": lambda world, _: world.destroy(world.bodies[-1]),
    "connect": lambda world, _: world.connect(Hinge(world.body("ball"), world.body("crate"), (0, 1))),
    "restore": lambda world, snapshot: world.restore(snapshot),
    "snapshot": lambda world, _: world.snapshot(),
    "clear": lambda world, _: world.clear(),
    "context": through_esper,
    "destroy_layer": lambda world, _: world.destroy_layer(world.layer("props"), world.layer("default")),
    "set_tiles": lambda world, _: world.body("ground").set_tiles({(1, 30): 0}),
    "shape": lambda world, _: setattr(world.body("ball"), "shape", Shape(Box(2, 2))),
    "position": lambda world, _: setattr(world.body("crate"), "position", (-5, 1)),
    "angle": lambda world, _: setattr(world.body("crate"), "angle", 0.7),
    "gravity": lambda world, _: setattr(world, "gravity", (1, -3)),
    "layers": lambda world, _: world.set_layer_collision(world.layer("props"), world.layer("default"), False),
    "add_scene": lambda world, _: world.add_scene(Path(__file__).parents[1] / "machine" / "prefab.json", (0, 9)),
    "create_layer": lambda world, _: world.create_layer("new"),
    "force": lambda world, _: world.body("ball").apply_force((90, 0), (-5, 1)),
    "impulse": lambda world, _: world.body("ball").apply_impulse((1, 0), (-5, 1)),
    "break_force": lambda world, _: setattr(world.joints[0], "break_force", 1e9),
    "enabled": lambda world, _: setattr(world.body("crate"), "enabled", False),
    "group": lambda world, _: world.group().set_velocities((1, 1)),
}


def sequel(world):
    """All that follows, with the events that an interrupted step has left to be returned."""
    events = digest(world.step(count=3))
    entities = [entity for entity, _ in world.each(Body)]
    assert entities == [body.entity for body in world.bodies]
    return world.step_count, world.state_hash(), events, len(world.joints), len(world.layers)


@pytest.mark.parametrize("name", CALLS)
def test_an_interrupted_call_is_whole_or_absent(name):
    def prepared():
        world = yard()
        snapshot = world.snapshot()
        if name == "restore":
            world.step(count=2), world.destroy(world.body("ball")), world.spawn(Body())
        return world, lambda: CALLS[name](world, snapshot)

    (absent, _), (whole, call) = prepared(), prepared()
    if name in ("step", "advance"):
        outcomes = [sequel(absent), (digest(whole.step(count=4)), whole.state_hash())]
        outcomes[1] = whole.step_count, outcomes[1][1], outcomes[1][0], 0, 2
    else:
        call()
        outcomes = [sequel(absent), sequel(whole)]
    total = interrupt(math.inf, prepared()[1])
    # A change is carried out at a call's end, so the last places are all tried.
    spread, last = (20, 50) if ep.accelerated else (4, 2)
    for at in {*range(0, total, total // spread + 1), *range(max(total - last, 0), total)}:
        world, call = prepared()
        interrupt(at, call)
        assert esper.current_world == "default", at
        assert sequel(world) in outcomes, (at, total)
        world.close()
