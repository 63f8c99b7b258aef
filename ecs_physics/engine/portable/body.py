"""Bodies, their colliders and their joints, as a step sees them."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from operator import attrgetter

from ecs_physics.engine.layout import BOTH_SENSORS, SENSOR_A, SENSOR_B, BodyRow, ConstraintRow, JointRow
from ecs_physics.engine.portable.piece import Piece
from ecs_physics.engine.portable.vector import STILL, Box, Pose, Twist

# A body's status. The bits in LASTING follow its row, and the others are for one engine step.
ACTIVE = 1
"""The body is kinematic, or is dynamic and awake."""
MOVABLE = 2
"""The body is dynamic and awake."""
ASLEEP = 4
JOINTED = 8
"""The body is dynamic and has a joint."""
BULLET = 16
DAMPED = 32
LASTING = 63
STARTED = 64
IN_SOLVER = 128
PUSHED = 256
"""A contact has pushed the body."""
COUPLED = 512
"""Something that moves has pushed the body."""
SUNK = 1024
"""The body's `sunk` is set."""
SPEEDY = 2048
"""The body moves far enough to be swept against static bodies."""
MUST_SWEEP = 4096
TO_SWEEP = 8192
RAN_AWAY = 16384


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
    figure_mass: float = 0.0
    """This is the mass of all that joints tie the body to. It is infinite if that is anchored."""
    start: Start = field(default_factory=Start)
    velocity: Twist = STILL
    shift: Twist = STILL
    """The centre of mass has moved by this much since `start`."""
    before: Twist = STILL
    """This was the velocity before the impulses of the solver's last substep."""
    damping: Twist = STILL
    """A substep's damping leaves this share of the velocity."""
    lookahead: float = 0.0
    """A jointed body's margin against walls grows by this much."""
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


def sunk_of(body: Body) -> float:
    """Return how deep a body was in an immovable piece at the start of this engine step."""
    return body.sunk if body.status & SUNK else 0.0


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
