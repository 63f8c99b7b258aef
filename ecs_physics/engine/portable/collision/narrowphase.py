"""Turns the pairs into the new list of contacts, and hands each old impulse to its successor.

It runs after the bodies have moved. If any was disturbed since the last step, it also runs before the solver, for
those bodies only, and then it starts no touch: that is for the solver's push, or for the end of the step.
"""

import itertools
import math
import operator

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.layout import (
    CORNER_FEATURE,
    DYNAMIC,
    FACE_OF_A,
    FRESH,
    GHOST,
    INERT,
    PASSING,
    ROLLS,
    SENSING,
    STRUCK,
    TOUCHING,
    TWO_POINTS,
    ContactRow,
)
from ecs_physics.engine.portable.body import Body, Collider, sensor_flags
from ecs_physics.engine.portable.collision.broadphase import find_pairs
from ecs_physics.engine.portable.collision.manifold import FACE_A, FACE_B, Manifold, hulls_of, make_manifold
from ecs_physics.engine.portable.collision.one_way import is_passing
from ecs_physics.engine.portable.collision.seams import mark_ghosts, mend_seams
from ecs_physics.engine.portable.collision.touches import begin_touch, end_touch
from ecs_physics.engine.portable.piece import Piece, has_seams, placed_hull
from ecs_physics.engine.portable.vector import ANGULAR, Pose, box_grown, boxes_meet, cross, linear, magnitude, relative
from ecs_physics.engine.portable.world import World, contact_order, is_alive, least_gap, points_of
from ecs_physics.engine.status import JOINTED
from ecs_physics.engine.tuning import FLUSH, KEEP_MANIFOLD, MARGIN, PARTING


def is_disturbed(world: World, a: Body, b: Body) -> bool:
    """Return whether either of two bodies was disturbed since the last step."""
    return world.settings.tick in (a.row.disturbed_at, b.row.disturbed_at)


def lean_of(face: int, depth_a: float, depth_b: float, distance: float) -> tuple[float, float, float, float]:
    """Return how the normal tilts as b turns and as it slides, and then how the levers change likewise.

    That lets the solver look ahead. A face keeps its normal in its own body. Two corners roll on each other, like
    discs whose centres are `depth_a` and `depth_b` away.
    """
    if face == FACE_A:
        return 0.0, 0.0, -depth_b, -1.0
    if face == FACE_B:
        return 1.0, 0.0, depth_a, 0.0
    bend = 1 / distance
    return depth_b * bend, bend, depth_a * depth_b * bend, depth_a * bend


def inherit_impulses(contact: ContactRow, was: ContactRow) -> None:
    """Give each old impulse to the point that has its feature, or else to the nearest."""
    contact.friction_impulse = was.friction_impulse
    for old, (lever, _, impulse) in enumerate(points_of(was)):
        feature = was.features >> 15 * old & CORNER_FEATURE
        if not contact.flags & TWO_POINTS or feature == contact.features & CORNER_FEATURE:
            contact.impulse_0 += impulse
        elif feature == contact.features >> 15 or abs(lever - contact.lever_1) < abs(lever - contact.lever_0):
            contact.impulse_1 += impulse
        else:
            contact.impulse_0 += impulse


def is_replaced(was: ContactRow, a: Collider, b: Collider) -> bool:
    """Return whether another shape has taken the place of one that had a contact, so that the touch is another."""
    flags = sensor_flags(a, b)
    if was.flags & SENSING != flags:
        return True
    return bool(flags) and (was.part_a, was.part_b) != (a.piece.part, b.piece.part)


def only_clips(world: World, a: Piece, b: Piece, manifold: Manifold, was: ContactRow | None) -> bool:
    """Return whether two loose polygons would newly meet by a sliver of their sides.

    They do when a box slides from one crate on to the next. Immovable pieces have their seams mended instead.
    """
    if len(manifold.points) < 2 or a.corner_count < 3 or b.corner_count < 3 or has_seams(a) or has_seams(b):
        return False
    if was and was.impulse_0 + was.impulse_1 > 0:
        return False
    thinner = min(a.inner_radius, b.inner_radius)
    width = abs(cross(manifold.points[0] - manifold.points[1], manifold.normal))
    return width < min(FLUSH * world.settings.unit, thinner / 16) and min(manifold.gaps) > -thinner


def make_contact(
    world: World, a: Collider, b: Collider, centres: Pose, margin: float, was: ContactRow | None, dt: float
) -> ContactRow | None:
    """Return the contact of two pieces, if they have one. `centres` is b's centre of mass, as a's sees it."""
    piece_a, piece_b, centre_a, unit = a.piece, b.piece, a.body.row.centre, world.settings.unit
    pose = Pose(centres.point + centre_a - turned(b.body.row.centre, centres.rotation), centres.rotation)
    hull_a, hull_b = hulls_of(piece_a, piece_b, unit)
    manifold, flags = make_manifold(hull_a, placed_hull(hull_b, pose), margin, unit), sensor_flags(a, b)
    if manifold is None or (flags and min(manifold.gaps) > 0):
        return None
    if not flags and a.motion == DYNAMIC and only_clips(world, piece_a, piece_b, manifold, was):
        return None
    if not flags:
        sided = piece_a.one_way != 0 or piece_b.one_way != 0
        if (has_seams(piece_a) or has_seams(piece_b)) and (b.motion == DYNAMIC or sided):
            manifold = mend_seams(world, a, b, margin, manifold)
            if manifold is None:
                return None
        if sided and is_passing(world, a, b, manifold, was, dt):
            flags |= PASSING

    normal, gaps, features = manifold.normal, manifold.gaps, manifold.features
    first, second = manifold.points[0] - centre_a, manifold.points[-1] - centre_a
    along, half_gap = dot(second if gaps[-1] < gaps[0] else first, normal), min(gaps) / 2
    tilt_by_turn, tilt_by_slide, lever_by_turn, lever_by_slide = lean_of(
        manifold.face,
        along - hull_a.radius - half_gap,
        along - dot(centres.point, normal) + hull_b.radius + half_gap,
        max(hull_a.radius + hull_b.radius + gaps[0], MARGIN / 2 * unit),
    )
    same_friction = a.friction == b.friction
    contact = ContactRow(
        offset=centres.point, turn=centres.rotation, normal=normal,
        # Friction must act on the moving body's own surface, however far a wall still is.
        tangent_lever=along if a.motion == DYNAMIC else along + half_gap,
        friction=a.friction if same_friction else math.sqrt(a.friction * b.friction),
        lever_0=cross(first, normal), lever_1=cross(second, normal), gap_0=gaps[0], gap_1=gaps[-1],
        impulse_0=0.0, impulse_1=0.0, friction_impulse=0.0, impulse=0.0, rebound=0.0,
        slip=cross(normal, turned(piece_b.belt, centres.rotation) - piece_a.belt),
        tilt_by_turn=tilt_by_turn, tilt_by_slide=tilt_by_slide,
        lever_by_turn=lever_by_turn, lever_by_slide=lever_by_slide,
        key_a=a.key, key_b=b.key, a=a.body.slot, b=b.body.slot, part_a=piece_a.part, part_b=piece_b.part,
        flags=flags | (len(gaps) == 2) * TWO_POINTS | (manifold.face == FACE_A) * FACE_OF_A,
        features=features[0] | features[-1] << 15,
        restitution=max(piece_a.restitution, piece_b.restitution),
    )  # fmt: skip
    if a.motion != DYNAMIC and not flags and len(gaps) == 1 and manifold.face == FACE_A and piece_b.radius > 0:
        aside = magnitude(piece_b.hull.points[0] - b.body.row.centre)
        contact.flags |= ROLLS * (piece_b.corner_count > 1 or aside > 1e-6 * piece_b.radius)
    if was:
        contact.flags |= was.flags & (TOUCHING | FRESH | STRUCK)
    if was and not flags:
        contact.impulse, contact.rebound = was.impulse, was.rebound
        if dot(was.normal, normal) > 0.7:
            inherit_impulses(contact, was)
    return contact


def can_keep(world: World, was: ContactRow, centres: Pose) -> bool:
    """Return whether two bodies have moved so little against each other that their manifold can be used again."""
    b, unit = world.bodies[was.b], world.settings.unit
    slid, turn = centres.point - was.offset, centres.rotation - was.turn
    moved = abs(slid.real) + abs(slid.imag) + (abs(turn.real) + abs(turn.imag)) * (b.reach + min(b.inner_radius, unit))
    # Only the solver makes up for the distance that they have moved.
    if was.flags & INERT & ~GHOST or b.row.inverse_mass == 0:
        return moved == 0 and not was.flags & PASSING
    return moved < min(KEEP_MANIFOLD * unit, b.inner_radius / 4)


def update_touching(world: World, contact: ContactRow) -> None:
    """Report a contact that has begun to touch, or has ceased to."""
    was = contact.flags & TOUCHING
    if contact.flags & (PASSING | GHOST):
        touching = False
    elif was:
        touching = least_gap(contact) <= PARTING * world.settings.unit or contact.impulse_0 + contact.impulse_1 > 0
    else:
        touching = least_gap(contact) <= 0
    if touching and not was:
        begin_touch(world, contact, world.bodies[contact.a].velocity, world.bodies[contact.b].velocity)
    if was and not touching:
        end_touch(world, contact)


def finish_piece(world: World, contacts: list[ContactRow], only_disturbed: bool) -> None:
    """Find the ghosts among the contacts of one piece b, and then which of them touch."""
    walls = [contact for contact in contacts if world.bodies[contact.a].row.motion != DYNAMIC]
    if len(walls) > 1 or any(contact.flags & GHOST for contact in walls):
        mark_ghosts(world, walls)
    for contact in () if only_disturbed else contacts:
        update_touching(world, contact)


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


def collide(world: World, dt: float, *, only_disturbed: bool) -> None:
    """Replace the contacts of all active bodies, or only those of the disturbed ones."""
    old = {contact_order(contact): contact for contact in world.contacts}
    contacts = []
    for _, pairs in itertools.groupby(find_pairs(world), key=operator.itemgetter(1)):
        of_piece = []
        for a, b in pairs:
            margin = margin_of(world, a.body, b.body, dt)
            if only_disturbed and not is_disturbed(world, a.body, b.body):
                continue
            if not boxes_meet(a.box, box_grown(b.box, margin)):
                continue
            was, centres = old.get((b.key, a.key)), relative(a.body.frame, b.body.frame)
            if was and not only_disturbed and can_keep(world, was, centres):
                contact: ContactRow | None = was
            else:
                was = None if was is None or is_replaced(was, a, b) else was
                contact = make_contact(world, a, b, centres, margin, was, dt)
            if contact:
                of_piece.append(contact)
            if contact and was:
                del old[b.key, a.key]
        finish_piece(world, of_piece, only_disturbed)
        contacts += of_piece

    # The old contacts that are left have no successor, or were not looked at in this pass.
    for left in old.values():
        if (
            only_disturbed
            and is_alive(world, left)
            and not is_disturbed(world, world.bodies[left.a], world.bodies[left.b])
        ):
            contacts.append(left)
        elif left.flags & TOUCHING:
            end_touch(world, left)
    world.contacts = sorted(contacts, key=contact_order)
