"""The nodes and the rows that the direct solver works on, which the kernel declares in `direct_solver.h`.

Joints, the contacts of jointed bodies and impacts all describe themselves in these terms.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ecs_physics.engine.layout import TWO_POINTS, ContactRow
from ecs_physics.engine.portable.body import Body, Joint
from ecs_physics.engine.portable.vector import STILL, Pose, Twist, divide, twist, twist_plus
from ecs_physics.engine.status import MOVABLE

Block: TypeAlias = list[list[float]]
"""A block of a matrix has three lines of three numbers, for x, y and the angle."""

AT_LOW, FREE, AT_HIGH = range(-1, 2)
"""A row's side says whether its impulse is at a bound, or between them."""


@dataclass(slots=True, eq=False)
class Node:
    """A node is a body in a system. A body that cannot move has a node for each use, and no unknowns."""

    body: Body
    movable: bool
    pose: Pose
    """This is the pose of the centre of mass."""
    angle: float
    inverse: Twist
    """These are the inverses of the mass, the mass again and the moment. Each is zero where the body cannot move."""
    mass: Twist
    velocity: Twist
    """This is the velocity without the rows' impulses."""
    slow: Twist
    """This is the recent mean velocity, which stiffening must not damp."""
    change: Twist = STILL
    """The rows' impulses add this to the velocity, so it is the answer."""
    last_change: Twist = STILL
    stiffening: float = 0.0
    last_stiffening: float = 0.0
    need: float = 0.0
    """The pulls on the body need it to have this much inertia."""
    springs: int = 0
    """This many springs hold the body."""
    wheels: int = 0
    """The body is the chassis of this many wheels."""
    push: Twist = STILL
    """The rows add this to the velocity in one substep of the contact solver."""
    drive: Twist = STILL
    """The body moves by this velocity until the next solve."""
    block: Block = field(default_factory=list)
    pivots: Twist = STILL
    couplings: dict["Node", Block] = field(default_factory=dict)
    """These are the blocks between this node and those that are eliminated later, in their order."""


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
    bounded: bool = False
    side: int = FREE
    mass: float = 0.0
    """This is the row's own effective mass."""
    error: float = 0.0
    radial: tuple[float, float] = (0.0, 0.0)
    """Each anchor of a pin is this far from its centre of mass, along the row."""
    rate: float = 0.0
    """Whoever aims the row keeps its speed here."""
    trial: float = 0.0
    """This is the impulse before its clamp, if no velocity changes."""
    now: float = 0.0
    """This is the impulse before its clamp, at the latest answer."""
    lever_a: float = 0.0
    lever_b: float = 0.0
    bend: float = 0.0
    """For a rod, this is 2 divided by its length."""
    stiffening: float = 0.0
    last_stiffening: float = 0.0
    need: float = 0.0


@dataclass(slots=True)
class Island:
    """An island is movable nodes that rows tie together, in the order of their elimination, and those rows."""

    nodes: list[Node] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    mass: float = 0.0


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
    total: float = 0.0
    """This is the impulse along the normal so far."""
    axle: complex = 0j
    """The middle of a rolling piece was here at the start, from its body's centre of mass."""


class System:
    """A system is the rows that are solved together, with their nodes and with what they stand for."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.movable: dict[Body, Node] = {}
        self.rows: list[Row] = []
        self.joints: list[JointRows] = []
        self.contacts: list[ContactRows] = []
        self.islands: list[Island] = []
        self.island_of: dict[Node, Island] = {}

    def node_for(self, body: Body) -> Node:
        """Return the node of a body, which is made if need be."""
        if body in self.movable:
            return self.movable[body]
        row, movable = body.row, bool(body.status & MOVABLE)
        inverse = (row.inverse_mass, row.inverse_mass, row.inverse_moment) if movable else STILL
        x, y, moment = (1 / each if each > 0 else 1.0 for each in inverse)
        node = Node(body, movable, body.frame, row.angle, inverse, (x, y, moment), body.velocity, body.velocity)
        self.nodes.append(node)
        if movable:
            self.movable[body] = node
        return node

    def add_rows(self, a: Body, b: Body, count: int) -> list[Row]:
        """Add and return blank rows between two bodies."""
        node_a, node_b = self.node_for(a), self.node_for(b)
        rows = [Row(node_a, node_b) for _ in range(count)]
        self.rows += rows
        return rows

    def add_contact(self, contact: ContactRow, a: Body, b: Body) -> ContactRows:
        """Add and return the blank rows of a contact."""
        *points, friction = self.add_rows(a, b, 3 if contact.flags & TWO_POINTS else 2)
        self.contacts.append(ContactRows(contact, points, friction))
        return self.contacts[-1]


def along_row(row: Row, a: Twist, b: Twist) -> float:
    """Return a row's Jacobian times a twist for each of its two bodies."""
    j, k = row.jacobian_a, row.jacobian_b
    return (j[0] * a[0] + j[1] * a[1] + j[2] * a[2]) + (k[0] * b[0] + k[1] * b[1] + k[2] * b[2])


def speed_of(row: Row) -> float:
    """Return J v, which is a row's speed without the rows' impulses."""
    return along_row(row, row.a.velocity, row.b.velocity)


def change_of(row: Row) -> float:
    """Return what the present answer adds to a row's speed."""
    return along_row(row, row.a.change, row.b.change)


def response(one: Row, other: Row) -> float:
    """Return J1 M^-1 J2', which is the speed that a unit impulse on one row gives another between the same nodes."""
    total = 0.0
    for inverse, j, k in zip(
        one.a.inverse + one.b.inverse, one.jacobian_a + one.jacobian_b, other.jacobian_a + other.jacobian_b, strict=True
    ):
        total += inverse * j * k
    return total


def push_along(row: Row, impulse: float) -> None:
    """Add an impulse on a row to its nodes' changes."""
    for node, j in ((row.a, row.jacobian_a), (row.b, row.jacobian_b)):
        inverse = node.inverse
        node.change = twist_plus(node.change, (inverse[0] * j[0], inverse[1] * j[1], inverse[2] * j[2]), impulse)


def side_of_impulse(row: Row, impulse: float) -> int:
    """Return which side of a row's bounds an impulse is on."""
    if row.low == row.high:
        return AT_HIGH
    return AT_LOW if impulse < row.low else AT_HIGH if impulse > row.high else FREE


def across(row: Row) -> Row:
    """Return the row that moves a rod's two ends sideways."""
    j, k = row.jacobian_a, row.jacobian_b
    return Row(row.a, row.b, (-j[1], j[0], 0.0), (-k[1], k[0], 0.0))


def point_row(row: Row, direction: complex, lever_a: float, lever_b: float) -> None:
    """Make a row that of a contact, which measures how fast body b leaves body a in a direction."""
    row.jacobian_a, row.jacobian_b = twist(-direction, -lever_a), twist(direction, lever_b)
    row.mass, row.bounded = divide(1.0, response(row, row)), True
