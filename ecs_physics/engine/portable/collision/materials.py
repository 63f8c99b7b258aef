"""Mixes the materials of two pieces, unless their layers have one of their own."""

import math

from ecs_physics.engine.portable.body import Collider
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import LIVELY_RESTITUTION


def friction_between(world: World, a: Collider, b: Collider) -> float:
    """Return the coefficient of friction of two pieces."""
    if world.materials and (given := world.materials[a.layer - 1][b.layer - 1][0]) >= 0:
        return given
    return a.friction if a.friction == b.friction else math.sqrt(a.friction * b.friction)


def restitution_between(world: World, a: Collider, b: Collider) -> float:
    """Return the restitution of two pieces."""
    if world.materials and (given := world.materials[a.layer - 1][b.layer - 1][1]) >= 0:
        return given
    return max(a.piece.restitution, b.piece.restitution)


def is_lively_layer(world: World, layer: int) -> bool:
    """Return whether a layer bounces well off any other."""
    return bool(world.materials) and any(each[1] >= LIVELY_RESTITUTION for each in world.materials[layer - 1])
