"""Bodies, their colliders and their joints, as a step sees them."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from operator import attrgetter

from ecs_physics.engine.layout import BOTH_SENSORS, SENSOR_A, SENSOR_B, BodyRow, ConstraintRow, JointRow
from ecs_physics.engine.portable.piece import Piece
from ecs_physics.engine.portable.vector import ANGULAR, STILL, Box, Pose, Twist, divide
from ecs_physics.engine.status import BACKED, JOINTED, SUNK
from ecs_physics.engine.tuning import DEAD_LEEWAY, FAR_HEAVIER, FAST, LIVELY_LEEWAY


@dataclass(slots=True, eq=False)
class Figure:
    """A figure is all the dynamic bodies that joints tie together."""

    members: list["Body"] = field(default_factory=list)
    mass: float = 0.0
    is_anchored: bool = False
    """One of the members is jointed to an immovable body."""
    is_net: bool = False


@dataclass(slots=True)
class Backing:
    """This is what a sweep has stopped a body against. The normal points at the body."""

    normal: complex = 0j
    mass: float = 0.0
    carrier: "Body | None" = None
    """The body rides on this one."""
    revisions: int = 0
    """This was the sum of the two bodies' revisions when it began to."""
    count: int = 0
    """The body has been stopped this often in this engine step."""


@dataclass(slots=True)
class Start:
    """This is a body as it was at the start of an engine step."""

    velocity: Twist = STILL
    acceleration: Twist = STILL
    position: complex = 0j
    centre: complex = 0j
    rotation: complex = 1 + 0j
    angle: float = 0.0
    span: float = 1.0
    """The body's shift stands for this many steps of travel, which is 1 plus its lag."""


@dataclass(slots=True, eq=False)
class Body:
    """This is one slot of the table of bodies. All but `row` is a cache, or is scratch for one engine step."""

    slot: int
    row: BodyRow
    """This copy is read when the body is outdated, and before each step while it is active."""
    entity: int = 0
    status: int = 0
    colliders: list["Collider"] = field(default_factory=list)
    """They are in the order of their keys."""
    joints: list["Joint"] = field(default_factory=list)
    """They are in creation order."""
    frame: Pose = field(default_factory=lambda: Pose(0j, 1 + 0j))
    """This is the pose of the centre of mass."""
    reach: float = 0.0
    """The cores of the body's pieces reach this far from its centre of mass."""
    inner_radius: float = math.inf
    """This is the inner radius of the body's thinnest solid piece."""
    figure: Figure = field(default_factory=Figure)
    backing: Backing = field(default_factory=Backing)
    revision: int = 0
    """This counts the changes that sweeps make to the body's path."""
    step_velocity: Twist = STILL
    """This was the velocity at the start of the whole step."""
    start: Start = field(default_factory=Start)
    velocity: Twist = STILL
    shift: Twist = STILL
    """The centre of mass has moved by this much since `start`."""
    previous_velocity: Twist = STILL
    """This was the velocity before the gravity and the impulses of the solver's latest substep."""
    damping: Twist = STILL
    """A substep's damping leaves this share of the velocity."""
    lookahead: float = 0.0
    """A jointed body's margin grows by this much."""
    sunk: float = 0.0
    """The body is this deep in an immovable piece. Read it with `sunk_of`."""


@dataclass(slots=True, eq=False)
class Collider:
    """This is one piece of one body."""

    piece: Piece
    key: int
    body: Body
    layer: int
    motion: int
    """This is the body's motion type, which says which tree the collider is in."""
    friction: float
    """This is the piece's own, unless a batch has given the body another."""
    box: Box = (0.0, 0.0, 0.0, 0.0)
    swept_box: Box = (0.0, 0.0, 0.0, 0.0)
    """This box holds all that the piece passed over in its last move."""


@dataclass(slots=True, eq=False)
class Joint:
    """This is one joint with its two bodies. For a joint to the world, body b is the world's `ground`."""

    slot: int
    row: JointRow
    a: Body
    b: Body
    constraints: list[ConstraintRow] = field(default_factory=list)


def pose_of(body: Body) -> Pose:
    """Return the pose of a body's origin, which is the frame of its pieces."""
    return Pose(body.row.position, body.row.rotation)


def start_of(body: Body) -> Start:
    """Return a body as it is now, as the start of an engine step with no acceleration."""
    row = body.row
    return Start(
        velocity=body.velocity, position=row.position, centre=body.frame.point, rotation=row.rotation, angle=row.angle
    )


def sunk_of(body: Body) -> float:
    """Return how deep a body was in an immovable piece at the start of this engine step."""
    return body.sunk if body.status & SUNK else 0.0


def square_gyration(row: BodyRow) -> float:
    """Return the square of a body's radius of gyration, or 0 if it cannot turn."""
    return row.inverse_mass / row.inverse_moment if row.inverse_moment > 0 else 0.0


def square_speed(row: BodyRow, twist: Twist) -> float:
    """Return the square of the speed at which a body would have as much energy as it has with a twist."""
    return twist[0] * twist[0] + twist[1] * twist[1] + twist[ANGULAR] * twist[ANGULAR] * square_gyration(row)


def mass_with_figure(body: Body) -> float:
    """Return the mass of a dynamic body with all that is jointed to it."""
    return body.figure.mass if body.status & JOINTED else divide(1.0, body.row.inverse_mass)


def is_anchored(body: Body) -> bool:
    """Return whether joints tie a dynamic body to an immovable one."""
    return bool(body.status & JOINTED) and body.figure.is_anchored


def is_in_net(body: Body) -> bool:
    """Return whether a body's figure is a net, which is swept and not factored."""
    return bool(body.status & JOINTED) and body.figure.is_net


def is_far_heavier(body: Body, other: Body) -> bool:
    """Return whether one dynamic body is far heavier than another, each with its figure."""
    if not (body.status | other.status) & JOINTED:
        return other.row.inverse_mass > FAR_HEAVIER * body.row.inverse_mass
    return mass_with_figure(body) > FAR_HEAVIER * mass_with_figure(other)


def are_uneven(a: Body, b: Body) -> bool:
    """Return whether either of two dynamic bodies is far heavier than the other."""
    return is_far_heavier(a, b) or is_far_heavier(b, a)


def thickness_between(a: Body, b: Body) -> float:
    """Return the inner radius of the smaller of two bodies, which their leeway is a share of."""
    return a.inner_radius if a.reach + a.inner_radius < b.reach + b.inner_radius else b.inner_radius


def leeway_for(inner_radius: float, unit: float, *, is_lively: bool) -> float:
    """Return how far two dynamic bodies of this inner radius may run into each other in a step."""
    return min((LIVELY_LEEWAY if is_lively else DEAD_LEEWAY) * inner_radius, 2 * FAST * unit)


def back_with(body: Body, backing: Backing) -> None:
    """Note what a sweep has stopped a body against."""
    backing.count = 1 + (body.backing.count if body.status & BACKED else 0)
    body.status |= BACKED
    body.backing = backing


def collider_with(body: Body, key: int) -> Collider | None:
    """Return the collider of a body that has a key, if there is one."""
    at = bisect_left(body.colliders, key, key=attrgetter("key"))
    return body.colliders[at] if at < len(body.colliders) and body.colliders[at].key == key else None


def other_end(joint: Joint, body: Body) -> Body:
    """Return the one of a joint's two bodies that is not `body`."""
    return joint.b if body is joint.a else joint.a


def sensor_flags(a: Collider, b: Collider) -> int:
    """Return which piece of two reports the other. Of two sensors it is the one that senses, or else the older."""
    of_a, of_b = a.piece.sensor, b.piece.sensor
    if not of_a or not of_b:
        return SENSOR_A if of_a else SENSOR_B if of_b else 0
    return BOTH_SENSORS | (SENSOR_B if of_b > of_a or (of_b == of_a and b.key < a.key) else SENSOR_A)


def share_a_group(a: Body, b: Body) -> bool:
    """Return whether two bodies are in the same collision group."""
    return a.row.group != 0 and a.row.group == b.row.group
