"""What the direct solver works on: nodes, which stand for bodies, and rows, which are scalar constraints on them.

Joints, the contacts of jointed bodies and impacts all describe themselves in these terms.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ecs_physics.engine.layout import ContactRow
from ecs_physics.engine.portable.body import Body, Joint
from ecs_physics.engine.portable.vector import STILL, Pose, Twist

Block: TypeAlias = list[list[float]]
"""A block of a matrix has three lines of three numbers, for x, y and the angle."""

AT_LOW, FREE, AT_HIGH = range(-1, 2)
"""A row's state says whether its impulse is at one of its bounds, or between them."""


@dataclass(slots=True, eq=False, kw_only=True)
class Node:
    """A node is a body in a system. A body that is not movable has a node for each use, and no unknowns."""

    body: Body
    is_movable: bool
    pose: Pose
    """This is the pose of the centre of mass."""
    angle: float
    inverse_mass: Twist
    """These are the inverses of the mass, the mass again and the moment. Each is zero where the body cannot move."""
    mass: Twist
    velocity: Twist
    """This is the velocity without the rows' impulses."""
    change: Twist = STILL
    """The rows' impulses add this to the velocity, so it is the answer."""
    last_change: Twist = STILL
    """A line search starts from this answer."""
    block: Block = field(default_factory=list)
    inverse_pivots: Twist = STILL
    couplings: dict["Node", Block] = field(default_factory=dict)
    """These are the blocks between this node and those that are eliminated later, in their order."""

    # These are for geometric stiffness, which `direct_solver.py` explains.
    slow_velocity: Twist
    """This is the recent mean velocity, which must not be damped."""
    stiffening: float = 0.0
    """This inertia is added to the body in this solve."""
    last_stiffening: float = 0.0
    needed_inertia: float = 0.0

    substep_change: Twist = STILL
    """The rows add this to the velocity in one substep of the contact solver."""
    move_velocity: Twist = STILL
    """The body moves at this velocity until the next solve."""
    spring_count: int = 0
    """This many springs hold the body."""
    wheel_count: int = 0
    """The body is the chassis of this many wheels."""


@dataclass(slots=True, eq=False)
class Row:
    """A row is a scalar constraint, whose impulse is clamp(base - stiffness * J v, low, high) at the new velocities."""

    a: Node
    b: Node
    jacobian_a: Twist = STILL
    jacobian_b: Twist = STILL
    base: float = 0.0
    stiffness: float = 0.0
    low: float = 0.0
    high: float = 0.0
    impulse: float = 0.0
    state: int = FREE
    is_bounded: bool = False
    """If it is not, its state never changes."""
    is_pin: bool = False
    """It is one of the two rigid rows, along x and y, that hold a hinge or a weld together. Those come first."""
    mass: float = 0.0
    """This is the row's own effective mass."""
    error: float = 0.0
    """This is what a joint's row measures, or a contact point's gap at the start of the engine step."""
    radial_a: float = 0.0
    """A pin's anchor is this far from body a's centre of mass, along the row."""
    radial_b: float = 0.0
    target_speed: float = 0.0
    """A motor has one, and so have a pull and any row in an impact."""
    spring_rate: float = 0.0
    """This is a spring's impulse in one solve for each unit of error."""
    trial: float = 0.0
    """This is the impulse before its clamp, if no velocity changes."""
    unclamped: float = 0.0
    """This is the impulse before its clamp, at the latest answer."""
    violation: float = 0.0
    """In a snap, the row is this far from being met."""
    snap_stiffness: float = 0.0
    """In a snap, this is the stiffness if the row must be held."""

    # These are for geometric stiffness, which `direct_solver.py` explains.
    lever_a: float = 0.0
    """The anchor is this far from body a's centre of mass, if that body can turn."""
    lever_b: float = 0.0
    curvature: float = 0.0
    """For a rod, this is 2 divided by its length."""
    stiffening: float = 0.0
    """This mass is added across a rod in this solve."""
    last_stiffening: float = 0.0
    needed_mass: float = 0.0


@dataclass(slots=True)
class Island:
    """An island is movable nodes that rows tie together, in the order of their elimination, and those rows."""

    nodes: list[Node] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    mass: float = 0.0
    wall_load: float = 0.0
    """Walls gave the island this impulse in the last solve."""
    is_net: bool = False
    """It has a body of a net, and so is swept and not factored."""


class JointRows(NamedTuple):
    """A joint has a row for each of its constraints."""

    joint: Joint
    rows: list[Row]


@dataclass(slots=True)
class ContactRows:
    """A contact has a row for each point, and one for friction."""

    contact: ContactRow
    points: list[Row]
    friction: Row
    total_impulse: float = 0.0
    """This is the impulse along the normal so far."""
    total_friction: float = 0.0
    axle: complex = 0j
    """The middle of a rolling piece was here at the start, from its body's centre of mass."""


@dataclass(slots=True)
class System:
    """A system is all the rows that are solved at one time, with their nodes and with what they stand for."""

    nodes: list[Node] = field(default_factory=list)
    movable: dict[Body, Node] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    """The joints' rows come first, and once it is ordered the pins' are the first of those."""
    joints: list[JointRows] = field(default_factory=list)
    contacts: list[ContactRows] = field(default_factory=list)
    islands: list[Island] = field(default_factory=list)
    islands_by_node: dict[Node, Island] = field(default_factory=dict)
