"""Crowds of characters."""

from benchmarks.agreement import require
from benchmarks.table import ABOUT, Line
from benchmarks.timing import race
from ecs_physics import Body, Box, Capsule, Character, LayerMembership, Shape, World


def _crowd(count, *, spacing, speed=0, group=None, ignores_itself=False):
    world, shape = World(), Shape(Capsule((0, -0.5), (0, 0.5), 0.4))
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(10_000, 1)))
    layer, characters = world.create_layer("crowd"), [Character() for _ in range(count)]
    world.set_layer_collision(layer, layer, not ignores_itself)
    for index, character in enumerate(characters):
        character.move = (speed if index % 2 else -speed, 0)
        body = Body("kinematic", position=(spacing * index, 0.905), collision_group=group)
        world.spawn(body, shape, LayerMembership(layer), character)
    return world, world.character_group(characters)


def _seconds(crowds, effort):
    steps = {name: world.step for name, (world, _) in crowds.items()}
    race(steps, 1, calls=5)
    seconds = race(steps, effort.rounds, calls=10)
    require(all(group.grounded().all() for _, group in crowds.values()), "the characters keep to the ground")
    return seconds


def crowds(effort):
    """Characters that pass through each other, and characters that are all spawned at one point."""
    count, many = effort.count(500), effort.count(100)
    passing = {
        "group": _crowd(count, spacing=0.1, speed=1, group=1),
        "layer": _crowd(count, spacing=0.1, speed=1, ignores_itself=True),
    }
    few = max(many // 10, 1)
    seconds = _seconds(passing | {"many": _crowd(many, spacing=0), "few": _crowd(few, spacing=0)}, effort)
    grouped = f"a step of {count} characters that share a `collision_group`"
    piled = f"a step of {many} characters at one point"
    return [
        Line(
            grouped, seconds["group"], "a layer that ignores itself", seconds["layer"], floor=ABOUT, aim=1.1, cost=True
        ),
        Line(piled, seconds["many"], f"{few} of them", seconds["few"], floor=50, aim=15, cost=True),
    ]
