"""Says what drives a character of a queue or a stack, and what holds it up, by its contacts in the last step."""

from collections.abc import Iterator

from ecs_physics.core.planar import dot
from ecs_physics.engine.character_tuning import BEHIND_FACING, CREEP_SPEED, SAME_SURFACE
from ecs_physics.engine.layout import DYNAMIC, KINEMATIC, TOUCHED, CharacterContactRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.characters.bodies import body_if_alive, point_velocity
from ecs_physics.engine.portable.characters.state import Actor, Stride
from ecs_physics.engine.tuning import NEGLIGIBLE


def firm_contacts(stride: Stride, actor: Actor) -> Iterator[tuple[CharacterContactRow, Body]]:
    """Yield what a character touched that is still there, and is not dynamic."""
    world, first = stride.cast.world, actor.last.first_contact
    for contact in world.character_contacts[first : first + actor.last.contact_count]:
        body = body_if_alive(world, contact.other, contact.other_id)
        if contact.kind == TOUCHED and body and body.row.motion != DYNAMIC and not body.row.disabled:
            yield contact, body


def is_shoved(stride: Stride, actor: Actor, direction: complex) -> bool:
    """Return whether a kinematic body drives a character in a direction. Zero is any, but leaves out its ground."""
    for contact, body in firm_contacts(stride, actor):
        if body.row.motion != KINEMATIC or body in stride.cast.actors:
            continue
        counts = dot(contact.normal, direction) < -BEHIND_FACING if direction else body.row.id != actor.last.ground_id
        if counts and dot(point_velocity(body.row, contact.point), contact.normal) < -NEGLIGIBLE * stride.unit:
            return True
    return False


def is_backed(stride: Stride, actor: Actor, direction: complex, most_between: int) -> bool:
    """Return whether a solid keeps a character from going in a direction, directly or through some others."""
    for contact, body in firm_contacts(stride, actor):
        if not dot(contact.normal, direction) > SAME_SURFACE:
            continue
        if other := stride.cast.actors.get(body):
            if most_between and is_backed(stride, other, direction, most_between - 1):
                return True
        elif dot(point_velocity(body.row, contact.point), contact.normal) < CREEP_SPEED * stride.unit:
            return True
    return False
