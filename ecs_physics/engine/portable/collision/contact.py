"""Makes the contact of one pair of pieces.

A contact is a manifold in the form that the solver reads, in the frame of body a about its centre of mass. A point r is
kept as two levers: r x n for the normal impulse, and r . n for friction. Before that, the manifold is mended at seams
and is judged against one-way shapes. After it, the old contact's impulses are handed on, which the solver starts from.
"""

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import (
    CORNER_FEATURE,
    DYNAMIC,
    FACE_OF_A,
    FRESH,
    INERT,
    PASSING,
    ROLLS,
    SENSING,
    STRUCK,
    TOUCHING,
    TWO_POINTS,
    ContactRow,
)
from ecs_physics.engine.portable.body import Collider, sensor_flags
from ecs_physics.engine.portable.collision.manifold import FACE_A, FACE_B, Manifold, hulls_of, make_manifold
from ecs_physics.engine.portable.collision.materials import friction_between, restitution_between
from ecs_physics.engine.portable.collision.one_way import has_one_way, is_passing
from ecs_physics.engine.portable.collision.seams import mend_seams
from ecs_physics.engine.portable.piece import Piece, has_seams, placed_hull
from ecs_physics.engine.portable.vector import Pose, cross, magnitude
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.tuning import FEATURE_BITS, FLUSH, MARGIN, OFF_CENTRE, SLIVER, WARM_START_FACING


def is_replaced(old: ContactRow, a: Collider, b: Collider) -> bool:
    """Return whether a sensor has come or gone, or is another part, since the old contact was made."""
    sensing = sensor_flags(a, b)
    if old.flags & SENSING != sensing:
        return True
    return bool(sensing) and (old.part_a, old.part_b) != (a.piece.part, b.piece.part)


def is_sliver(a: Piece, b: Piece, manifold: Manifold, old: ContactRow | None, unit: float) -> bool:
    """Return whether two loose polygons would newly meet by a sliver of their sides.

    They do when a box slides from one crate on to the next. Immovable pieces have their seams mended instead.
    """
    if len(manifold.points) < 2 or a.corner_count < 3 or b.corner_count < 3 or has_seams(a) or has_seams(b):
        return False
    is_loaded = old is not None and old.impulse_0 + old.impulse_1 > 0
    if is_loaded:
        return False
    thickness = min(a.inner_radius, b.inner_radius)
    width = abs(cross(manifold.points[0] - manifold.points[1], manifold.normal))
    return width < min(FLUSH * unit, SLIVER * thickness) and min(manifold.gaps) > -thickness


def smooth_joins(
    world: World, a: Collider, b: Collider, margin: float, old: ContactRow | None, manifold: Manifold
) -> Manifold | None:
    """Return the manifold of two solids, but drop or turn it where it would catch on a join."""
    if a.motion == DYNAMIC and is_sliver(a.piece, b.piece, manifold, old, world.settings.unit):
        return None
    is_seamed = has_seams(a.piece) or has_seams(b.piece)
    if is_seamed and (b.motion == DYNAMIC or has_one_way(a.piece, b.piece)):
        return mend_seams(world, a, b, margin, manifold)
    return manifold


def rolls(a: Collider, b: Collider, manifold: Manifold) -> bool:
    """Return whether a round piece b, which is off its body's centre of mass, lies on a face of an immovable piece."""
    is_round_on_face = len(manifold.points) == 1 and manifold.face == FACE_A and b.piece.radius > 0
    if a.motion == DYNAMIC or not is_round_on_face:
        return False
    offset = b.piece.hull.points[0] - b.body.row.centre
    return b.piece.corner_count > 1 or magnitude(offset) > OFF_CENTRE * b.piece.radius


def set_derivatives(contact: ContactRow, face: int, depth_a: float, depth_b: float, distance: float) -> None:
    """Set how the normal tilts and the levers change as b turns and slides, which lets the solver look ahead.

    A face keeps its normal in its own body. Two corners roll on each other, like discs whose centres are `distance`
    apart. Along the normal, those centres are `depth_a` and `depth_b` beyond their own bodies' centres of mass.
    """
    if face == FACE_A:
        contact.lever_by_turn = -depth_b
        contact.lever_by_slide = -1.0
    elif face == FACE_B:
        contact.tilt_by_turn = 1.0
        contact.lever_by_turn = depth_a
    else:
        curvature = 1 / distance
        contact.tilt_by_turn = depth_b * curvature
        contact.tilt_by_slide = curvature
        contact.lever_by_turn = depth_a * depth_b * curvature
        contact.lever_by_slide = depth_a * curvature


def fill_contact(
    world: World, a: Collider, b: Collider, centres: Pose, manifold: Manifold, radius_a: float, radius_b: float
) -> ContactRow:
    """Return a contact, with no impulses yet, from a manifold in body a's frame and the radii of its two hulls."""
    normal, gaps, centre = manifold.normal, manifold.gaps, a.body.row.centre
    first, last = manifold.points[0] - centre, manifold.points[-1] - centre
    along, half_gap = dot(last if gaps[-1] < gaps[0] else first, normal), min(gaps) / 2
    contact = ContactRow(
        offset=centres.point, turn=centres.rotation, normal=normal,
        # Friction must act on the moving body's own surface, however far a wall still is.
        tangent_lever=along if a.motion == DYNAMIC else along + half_gap,
        friction=friction_between(world, a, b),
        lever_0=cross(first, normal), lever_1=cross(last, normal), gap_0=gaps[0], gap_1=gaps[-1],
        impulse_0=0.0, impulse_1=0.0, friction_impulse=0.0, impulse=0.0, push=0j, rebound=0.0,
        rolling_impulse=0.0, slip=cross(normal, turned(b.piece.belt, centres.rotation) - a.piece.belt),
        tilt_by_turn=0.0, tilt_by_slide=0.0, lever_by_turn=0.0, lever_by_slide=0.0,
        key_a=a.key, key_b=b.key, a=a.body.slot, b=b.body.slot, part_a=a.piece.part, part_b=b.piece.part,
        flags=(len(gaps) == 2) * TWO_POINTS | (manifold.face == FACE_A) * FACE_OF_A,
        features=manifold.features[0] | manifold.features[-1] << FEATURE_BITS,
        restitution=restitution_between(world, a, b),
    )  # fmt: skip
    depth_a = along - radius_a - half_gap
    depth_b = along - dot(centres.point, normal) + radius_b + half_gap
    distance = max(radius_a + radius_b + gaps[0], MARGIN / 2 * world.settings.unit)
    set_derivatives(contact, manifold.face, depth_a, depth_b, distance)
    return contact


def inherit_point(contact: ContactRow, feature: int, lever: float, impulse: float) -> None:
    """Give an old point's impulse to the new point that has its feature, or else to the nearest."""
    is_first = not contact.flags & TWO_POINTS or feature == contact.features & CORNER_FEATURE
    is_nearer_second = abs(lever - contact.lever_1) < abs(lever - contact.lever_0)
    if not is_first and (feature == contact.features >> FEATURE_BITS or is_nearer_second):
        contact.impulse_1 += impulse
    else:
        contact.impulse_0 += impulse


def inherit(contact: ContactRow, old: ContactRow) -> None:
    """Hand on what a contact remembers from step to step. One that pushes nothing has only its flags."""
    contact.flags |= old.flags & (TOUCHING | FRESH | STRUCK)
    if contact.flags & INERT:
        return
    contact.impulse, contact.push, contact.rebound = old.impulse, old.push, old.rebound
    if not dot(old.normal, contact.normal) > WARM_START_FACING:
        return
    contact.friction_impulse, contact.rolling_impulse = old.friction_impulse, old.rolling_impulse
    inherit_point(contact, old.features & CORNER_FEATURE, old.lever_0, old.impulse_0)
    if old.flags & TWO_POINTS:
        inherit_point(contact, old.features >> FEATURE_BITS & CORNER_FEATURE, old.lever_1, old.impulse_1)


def make_contact(
    world: World, a: Collider, b: Collider, centres: Pose, margin: float, old: ContactRow | None, dt: float
) -> ContactRow | None:
    """Return the contact of two pieces, if they have one.

    `centres` is the pose of b's centre of mass as a's sees it, and `old` is the contact that they had, if any.
    """
    unit = world.settings.unit
    centre_b = centres.point + a.body.row.centre  # In body a's frame.
    pose_b = Pose(centre_b - turned(b.body.row.centre, centres.rotation), centres.rotation)
    hull_a, hull_b = hulls_of(a.piece, b.piece, unit)
    manifold = make_manifold(hull_a, placed_hull(hull_b, pose_b), margin, unit)
    if manifold is None:
        return None

    flags = sensor_flags(a, b)
    if flags:
        # A sensor stops nothing, so it needs no contact ahead of time.
        if min(manifold.gaps) > 0:
            return None
    else:
        manifold = smooth_joins(world, a, b, margin, old, manifold)
        if manifold is None:
            return None
        if has_one_way(a.piece, b.piece) and is_passing(world, a, b, manifold, old, dt):
            flags = PASSING
        elif rolls(a, b, manifold):
            flags = ROLLS
    contact = fill_contact(world, a, b, centres, manifold, hull_a.radius, hull_b.radius)
    contact.flags |= flags
    if old:
        inherit(contact, old)
    return contact
