"""Finds which characters take part in a step, what each stands on, and the order in which they move."""

from dataclasses import replace

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import KINEMATIC, STATIC
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.characters.bodies import (
    body_if_alive,
    centre_of,
    floor_under,
    gives_underfoot,
    is_debris,
    is_teleported,
)
from ecs_physics.engine.portable.characters.state import Actor, Cast
from ecs_physics.engine.portable.vector import rotation_by, times
from ecs_physics.engine.portable.world import World


def cast_characters(world: World, dt: float) -> Cast:
    """List the actors. A character's own sweeps keep it from what is not dynamic, so it has no pairs with that."""
    cast = Cast(world, dt, [replace(row, first_contact=0, contact_count=0) for row in world.characters])
    for row, last in zip(cast.characters, world.characters, strict=True):
        body = world.bodies[row.slot]
        takes_part = row.enabled and body.row.id == row.id and body.row.motion == KINEMATIC and not body.row.disabled
        if takes_part and (solids := [each for each in body.colliders if not each.piece.sensor]):
            cast.actors.setdefault(body, Actor(body, solids[0], row, last, body.row.velocity))
    world.walkers = set(cast.actors)
    return cast


def ground_of(world: World, actor: Actor) -> Body | None:
    """Return what a character stands on at the start of the step."""
    ground = body_if_alive(world, actor.row.ground_slot, actor.row.ground_id)
    has_left = actor.row.is_thrown or is_teleported(actor.row, actor.body.row, world.settings.unit)
    return None if ground is None or ground is actor.body or has_left or ground.row.disabled else ground


def order_actors(cast: Cast) -> list[Actor]:
    """Give each actor its ground and its riders. Return them in creation order, but a rider after the one below it."""
    order = []
    for actor in cast.actors.values():
        actor.ground = ground_of(cast.world, actor)
        if actor.ground and actor.ground in cast.actors:
            cast.actors[actor.ground].riders.append(actor)
        else:
            order.append(actor)
    for actor in order:
        order += actor.riders
    # Under gravities of their own, characters can stand on each other in a ring. Those ride on nothing.
    ordered = set(order)
    for actor in cast.actors.values():
        if actor not in ordered:
            actor.ground, actor.riders = None, []
            order.append(actor)
    return order


def carry_of(cast: Cast, actor: Actor) -> complex:
    """Return how far a character's ground takes it in the step."""
    if actor.ground is None or actor.ground.row.motion == STATIC:
        return 0j
    world, row, ground, dt = cast.world, actor.row, actor.ground.row, cast.dt
    if row.move and gives_underfoot(world, actor.ground):
        # To ride on what rolls under its own feet would speed both up without end. It rides on what carries that.
        normal = row.ground_normal
        floor = floor_under(world, actor.ground, -(row.up if dot(row.up, normal) > 0 else normal))
        carried = floor.velocity if floor else 0j
        return times(carried + times(normal, dot(ground.velocity - carried, normal)), dt)
    carry = times(ground.velocity, dt)
    if ground.spin == 0 or is_debris(world, actor.ground):
        return carry
    return carry + turned(row.foot - centre_of(ground), rotation_by(ground.spin * dt) - (1 + 0j))
