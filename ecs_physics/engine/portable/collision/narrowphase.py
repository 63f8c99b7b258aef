"""Turns the pairs into the new list of contacts.

It runs after the bodies have moved. If any was disturbed since the last step, it also runs before the solver, for
those bodies only, and then it starts no touch: that is for the solver's push, or for the end of the step.
"""

import dataclasses
import itertools
import operator
from typing import TypeAlias

from ecs_physics.core.planar import size
from ecs_physics.engine.layout import DYNAMIC, GHOST, INERT, PASSING, TOUCHING, ContactRow
from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.collision.contact import is_replaced, make_contact
from ecs_physics.engine.portable.collision.ghosts import mark_ghosts
from ecs_physics.engine.portable.collision.pairs import find_pairs
from ecs_physics.engine.portable.collision.reports import begin_touch, end_touch
from ecs_physics.engine.portable.vector import ANGULAR, Pose, box_grown, boxes_meet, linear, relative
from ecs_physics.engine.portable.world import World, contact_order, is_alive, least_gap
from ecs_physics.engine.status import JOINTED
from ecs_physics.engine.tuning import KEEP_MANIFOLD, KEEP_MANIFOLD_SHARE, MARGIN, PARTING

ContactsByKeys: TypeAlias = dict[tuple[int, int], ContactRow]


def is_either_disturbed(world: World, a: Body, b: Body) -> bool:
    """Return whether either of two bodies was spawned, teleported, reshaped or refiltered since the last step."""
    return world.settings.tick in (a.row.disturbed_at, b.row.disturbed_at)


def margin_of(world: World, a: Body, b: Body, dt: float) -> float:
    """Return how near two bodies' pieces must be to have a contact.

    A sweep would stop a whole figure for one of its bodies, so a jointed body has its contacts a step ahead.
    """
    margin = MARGIN * world.settings.unit
    if not (a.status | b.status) & JOINTED:
        return margin
    if a.row.motion != DYNAMIC:
        return margin + b.lookahead
    turning = abs(a.velocity[ANGULAR]) * a.reach + abs(b.velocity[ANGULAR]) * b.reach
    travel = (size(linear(a.velocity) - linear(b.velocity)) + turning) * dt
    return max(margin, min(a.lookahead + b.lookahead, travel))


def can_keep(world: World, old: ContactRow, centres: Pose) -> bool:
    """Return whether two bodies have moved so little against each other that their old manifold can be used again."""
    b, unit = world.bodies[old.b], world.settings.unit
    slid, turn = centres.point - old.offset, centres.rotation - old.turn
    extent = b.reach + min(b.inner_radius, unit)
    moved = abs(slid.real) + abs(slid.imag) + (abs(turn.real) + abs(turn.imag)) * extent
    # Only the solver makes up for the distance that they have moved.
    is_unsolved = old.flags & INERT & ~GHOST or b.row.inverse_mass == 0
    if is_unsolved:
        return moved == 0 and not old.flags & PASSING
    return moved < min(KEEP_MANIFOLD * unit, KEEP_MANIFOLD_SHARE * b.inner_radius)


def update_touching(world: World, contact: ContactRow) -> None:
    """Report a contact that has begun to touch, or has ceased to."""
    was_touching = contact.flags & TOUCHING
    if contact.flags & (PASSING | GHOST):
        is_touching = False
    elif was_touching:
        is_touching = least_gap(contact) <= PARTING * world.settings.unit or contact.impulse_0 + contact.impulse_1 > 0
    else:
        is_touching = least_gap(contact) <= 0
    if is_touching and not was_touching:
        begin_touch(world, contact, world.bodies[contact.a].velocity, world.bodies[contact.b].velocity)
    if was_touching and not is_touching:
        end_touch(world, contact)


def finish_piece(world: World, contacts: list[ContactRow], only_disturbed: bool) -> None:
    """Find the ghosts among the contacts of one piece b, and then which of them touch."""
    walls = [contact for contact in contacts if world.bodies[contact.a].row.motion != DYNAMIC]
    if len(walls) > 1 or any(contact.flags & GHOST for contact in walls):
        mark_ghosts(world, walls)
    for contact in () if only_disturbed else contacts:
        update_touching(world, contact)


def update_contact(
    world: World,
    a: Collider,
    b: Collider,
    unclaimed: ContactsByKeys,
    only_disturbed: bool,
    dt: float,
) -> ContactRow | None:
    """Keep a pair's old contact or make a new one. An old one that has a successor is taken out of `unclaimed`."""
    margin = margin_of(world, a.body, b.body, dt)
    if not boxes_meet(a.box, box_grown(b.box, margin)):
        return None
    old, centres = unclaimed.get((b.key, a.key)), relative(a.body.frame, b.body.frame)
    if old and not only_disturbed and can_keep(world, old, centres):
        return unclaimed.pop((b.key, a.key))
    if old and is_replaced(old, a, b):
        old = None
    contact = make_contact(world, a, b, centres, margin, old, dt)
    if contact and old:
        del unclaimed[b.key, a.key]
    return contact


def collide(world: World, dt: float, *, only_disturbed: bool) -> None:
    """Replace the contacts of all active bodies, or only those of the disturbed ones."""
    unclaimed = {contact_order(contact): contact for contact in world.contacts}
    contacts = []
    for _, pairs in itertools.groupby(find_pairs(world), key=operator.itemgetter(1)):
        of_piece = []
        for a, b in pairs:
            if only_disturbed and not is_either_disturbed(world, a.body, b.body):
                continue
            if contact := update_contact(world, a, b, unclaimed, only_disturbed, dt):
                of_piece.append(contact)
        finish_piece(world, of_piece, only_disturbed)
        contacts += of_piece

    # The old contacts that are left have no successor, and end, or were not looked at in this pass, and are kept.
    for old in unclaimed.values():
        is_disturbed = is_either_disturbed(world, world.bodies[old.a], world.bodies[old.b])
        if only_disturbed and is_alive(world, old) and not is_disturbed:
            contacts.append(old)
            continue
        if old.impulse > 0:
            world.spent.append(dataclasses.replace(old))
        if old.flags & TOUCHING:
            end_touch(world, old)
    world.contacts = sorted(contacts, key=contact_order)
