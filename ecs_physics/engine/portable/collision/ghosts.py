"""Keeps bodies from catching where two immovable parts or bodies lie flush, as the tiles of a floor do.

No outline says which sides of a tile are covered by its neighbours, so the contacts themselves must tell. A contact is
a ghost if its immovable piece lies wholly behind an immovable face that holds the same moving piece. With that face's
normal n, and h(piece) = max of n . x over a piece's points x, that is

    h(the contact's piece) - h(the face's piece) < FLUSH.

The face keeps the moving piece from ever reaching such a piece. So a ghost pushes nothing, and is no touch.
"""

import math

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import DYNAMIC, FACE_OF_A, GHOST, INERT, TWO_POINTS, ContactRow
from ecs_physics.engine.portable.body import collider_with
from ecs_physics.engine.portable.piece import support
from ecs_physics.engine.portable.vector import turned_back
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import FLUSH, SAME_PUSH, SAME_PUSH_AT_A_POINT


def world_normal(world: World, contact: ContactRow) -> complex:
    """Return a contact's normal in the world."""
    return turned(contact.normal, world.bodies[contact.a].row.rotation)


def height_of(world: World, contact: ContactRow, base: complex, direction: complex) -> float:
    """Return how far a contact's immovable piece reaches in a direction, from a point near by so as to round less."""
    body = world.bodies[contact.a]
    collider = collider_with(body, contact.key_a)
    if collider is None:
        return math.nan  # Only a state from outside has such a contact. It neither hides nor is hidden.
    reach = support(collider.piece.hull, turned_back(direction, body.row.rotation))
    return dot(body.row.position - base, direction) + reach


def is_hidden(world: World, contact: ContactRow, walls: list[ContactRow]) -> bool:
    """Return whether the face of another of the moving piece's contacts hides this one."""
    normal, base = world_normal(world, contact), world.bodies[contact.b].row.position
    # A contact that pushes the same way as a face catches nothing, and may carry the other end of a plank.
    same_push = SAME_PUSH if contact.flags & TWO_POINTS else SAME_PUSH_AT_A_POINT
    for holder in walls:
        is_real_face = holder.flags & (FACE_OF_A | GHOST) == FACE_OF_A
        if holder is contact or not is_real_face:
            continue
        face = world_normal(world, holder)
        if dot(face, normal) > same_push:
            continue
        step_up = height_of(world, contact, base, face) - height_of(world, holder, base, face)
        if step_up < FLUSH * world.settings.unit:
            return True
    return False


def mark_ghosts(world: World, walls: list[ContactRow]) -> None:
    """Set or clear `GHOST` on all of one moving piece's contacts with immovable pieces."""
    walls = [each for each in walls if world.bodies[each.b].row.motion == DYNAMIC and not each.flags & INERT & ~GHOST]
    for contact in walls:
        contact.flags &= ~GHOST
    for contact in walls:
        if is_hidden(world, contact, walls):
            contact.flags |= GHOST
            contact.impulse_0 = contact.impulse_1 = contact.friction_impulse = contact.impulse = 0.0
