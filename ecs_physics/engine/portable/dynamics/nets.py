"""Solves nets by sweeps. A net is a figure with so many loops that to factor it would cost far more than its size.

The goal is that of `direct_solver.py`, and the method is projected Gauss-Seidel. It starts from the last impulses, and
goes through the rows `NET_SWEEPS` times. Each row's impulse is changed by what would meet its own equation, within its
bounds:

    (trial - D J x - impulse) / (1 + D J M^-1 J').

So few sweeps do not converge, and the warm start makes up for that over the next solves. That is stable only if the
rows give: at rest, a row must be no stiffer than the sweeps of one solve can make it. So a net's rows have at most the
stiffness D = NET_STIFFNESS m, and correct the share `NET_CORRECTION` of their error in a solve of length h. Under a
force F, a joint then opens by F h^2 / (NET_STIFFNESS NET_CORRECTION m).
"""

from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from ecs_physics.core.planar import dot
from ecs_physics.engine.portable.body import Figure
from ecs_physics.engine.portable.dynamics.elimination import eliminate
from ecs_physics.engine.portable.dynamics.rows import stiffening_row_of
from ecs_physics.engine.portable.dynamics.system import AT_HIGH, AT_LOW, FREE, Island, Node, Row, System
from ecs_physics.engine.portable.vector import ANGULAR, clamped, divide, linear, times, twist
from ecs_physics.engine.tuning import NET_CORRECTION, NET_STIFFNESS, NET_STRETCHES, NET_SWEEPS, NET_WORK, SMALL_NET

Item = TypeVar("Item")


def is_net(figure: Figure) -> bool:
    """Return whether a figure, whose members have been listed, is a net."""
    members = set(figure.members)
    if len(members) <= SMALL_NET:
        return False
    edges = [(joint.a, joint.b) for body in figure.members for joint in body.joints if {joint.a, joint.b} <= members]
    work = accumulate(len(later) ** 2 for _, later in eliminate(figure.members, edges))
    return any(so_far > NET_WORK * len(members) for so_far in work)


def bearing_bias(row: Row) -> float:
    """Return the bias that a row which gives needs just to bear its load. A cap on its speed must leave that out."""
    return abs(row.impulse) / row.stiffness if row.stiffness > 0 else 0.0


def soften_nets(system: System, h: float) -> None:
    """Make the prepared rows of the nets give."""
    for island in system.islands:
        for row in island.rows if island.is_net else ():
            row.stiffness = min(row.stiffness, NET_STIFFNESS * row.mass)
            row.spring_rate = min(row.spring_rate, NET_STIFFNESS * NET_CORRECTION * row.mass / h)


@dataclass(slots=True)
class NetBody:
    """This is a node's answer so far, with the inertia that its stiffening gives it."""

    linear: complex = 0j
    spin: float = 0.0
    inverse_mass: float = 0.0
    inverse_moment: float = 0.0

    def push(self, impulse: complex, torque: float) -> None:
        """Add an impulse to the answer."""
        self.linear += times(impulse, self.inverse_mass)
        self.spin += torque * self.inverse_moment


def net_body_for(node: Node) -> NetBody:
    """Start a body. Stiffening E adds E to its inertia, and gives it the impulse min(E, last E) slow - E v."""
    inverse_moment = node.inverse_mass[ANGULAR]
    if node.stiffening != 0:
        inverse_moment = 1 / (node.mass[ANGULAR] + node.stiffening)
    slow_momentum = min(node.stiffening, node.last_stiffening) * node.slow_velocity[ANGULAR]
    spin = inverse_moment * (slow_momentum - node.stiffening * node.velocity[ANGULAR])
    return NetBody(spin=spin, inverse_mass=node.inverse_mass[0], inverse_moment=inverse_moment)


def each_times(a: complex, b: complex) -> complex:
    """Multiply two vectors part by part."""
    return complex(a.real * b.real, a.imag * b.imag)


class NetPin:
    """A pin's two rows are solved together, so its gain is the inverse of the matrix 1 + D J M^-1 J'."""

    def __init__(self, x: Row, y: Row, a: NetBody, b: NetBody) -> None:
        self.rows, self.a, self.b = (x, y), a, b
        self.swing_a = u = complex(x.jacobian_a[ANGULAR], y.jacobian_a[ANGULAR])
        self.swing_b = w = -complex(x.jacobian_b[ANGULAR], y.jacobian_b[ANGULAR])
        self.trial, self.impulse = complex(x.trial, y.trial), complex(x.impulse, y.impulse)
        self.stiffness = complex(x.stiffness, y.stiffness)
        scaled_u, scaled_w = times(u, a.inverse_moment), times(w, b.inverse_moment)
        inverse_mass = a.inverse_mass + b.inverse_mass
        xx = 1 + x.stiffness * (inverse_mass + (scaled_u.real * u.real + scaled_w.real * w.real))
        yy = 1 + y.stiffness * (inverse_mass + (scaled_u.imag * u.imag + scaled_w.imag * w.imag))
        across = times(self.stiffness, scaled_u.real * u.imag + scaled_w.real * w.imag)
        inverse = divide(1.0, xx * yy - across.real * across.imag)
        self.gain, self.cross_gain = times(complex(yy, xx), inverse), times(across, -inverse)
        self.push(self.impulse)

    def push(self, impulse: complex) -> None:
        """Add an impulse to the two bodies' answers."""
        self.a.push(impulse, dot(self.swing_a, impulse))
        self.b.push(-impulse, -dot(self.swing_b, impulse))

    def solve(self) -> None:
        """Meet the pin's own equations."""
        at_a = self.a.linear + times(self.swing_a, self.a.spin)
        at_b = self.b.linear + times(self.swing_b, self.b.spin)
        miss = (self.trial - self.impulse) - each_times(self.stiffness, at_a - at_b)
        added = each_times(self.gain, miss) + each_times(self.cross_gain, complex(miss.imag, miss.real))
        self.impulse += added
        self.push(added)
        self.rows[0].unclamped, self.rows[1].unclamped = self.impulse.real, self.impulse.imag


class NetRow:
    """This sweeps one row. The impulse so far is the row's `unclamped`."""

    def __init__(self, row: Row, a: NetBody, b: NetBody) -> None:
        self.row, self.a, self.b = row, a, b
        self.along_a, self.lever_a = u, s = linear(row.jacobian_a), row.jacobian_a[ANGULAR]
        self.along_b, self.lever_b = w, t = linear(row.jacobian_b), row.jacobian_b[ANGULAR]
        of_mass = a.inverse_mass * dot(u, u) + b.inverse_mass * dot(w, w)
        of_moment = a.inverse_moment * s * s + b.inverse_moment * t * t
        self.gain = 1 / (1 + row.stiffness * (of_mass + of_moment))
        row.unclamped = clamped(row.impulse, row.low, row.high)
        self.push(row.unclamped)

    def push(self, impulse: float) -> None:
        """Add an impulse to the two bodies' answers."""
        self.a.push(times(self.along_a, impulse), self.lever_a * impulse)
        self.b.push(times(self.along_b, impulse), self.lever_b * impulse)

    def solve(self) -> None:
        """Meet the row's own equation, within its bounds."""
        row = self.row
        at_a = dot(self.along_a, self.a.linear) + self.lever_a * self.a.spin
        at_b = dot(self.along_b, self.b.linear) + self.lever_b * self.b.spin
        miss = (row.trial - row.unclamped) - row.stiffness * (at_a + at_b)
        impulse = clamped(row.unclamped + self.gain * miss, row.low, row.high)
        self.push(impulse - row.unclamped)
        row.unclamped = impulse
        row.state = AT_LOW if impulse <= row.low else AT_HIGH if impulse >= row.high else FREE


def interleaved(items: list[Item]) -> list[Item]:
    """Take one from each of several stretches of a list in turn, which lets the kernel work on them at once."""
    stretch = -(-len(items) // NET_STRETCHES)
    return [item for first in range(stretch) for item in items[first::stretch]]


def sweep_net(island: Island) -> None:
    """Leave the answer in the nodes' `change` and the rows' `unclamped`."""
    bodies, still = {node: net_body_for(node) for node in island.nodes}, NetBody()
    of_pins = [row for row in island.rows if row.is_pin]
    others = island.rows[len(of_pins) :]
    others += [stiffening_row_of(row) for row in others if row.stiffening != 0]
    pins = [
        NetPin(x, y, bodies.get(x.a, still), bodies.get(x.b, still))
        for x, y in zip(of_pins[::2], of_pins[1::2], strict=True)
    ]
    rows = [NetRow(row, bodies.get(row.a, still), bodies.get(row.b, still)) for row in others]
    order: list[NetPin | NetRow] = [*interleaved(pins), *interleaved(rows)]
    for _ in range(NET_SWEEPS):
        for each in order:
            each.solve()
    for node, body in bodies.items():
        node.change = twist(body.linear, body.spin)
