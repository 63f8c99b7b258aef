"""Rolling resistance: a torque at a contact of a round piece, against the two bodies' turning on each other.

It is friction for the relative spin w. With the effective moment I and `last` its impulse so far, its impulse in a
substep is last - I w, within resistance * radius * the contact's normal impulse. That is the last step's, so that this
works alike for the contacts of both solvers.
"""

from dataclasses import dataclass

from ecs_physics.engine.layout import DYNAMIC, TWO_POINTS, ContactRow
from ecs_physics.engine.portable.body import Body, Collider, collider_with
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact
from ecs_physics.engine.portable.vector import ANGULAR, clamped
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import MOVABLE


@dataclass(slots=True)
class Roller:
    """This is a contact that resists rolling in this engine step."""

    contact: ContactRow
    a: Body
    b: Body
    inverse_moment_a: float
    inverse_moment_b: float
    limit: float
    impulse: float

    def turn_apart(self, impulse: float) -> None:
        """Give the bodies an angular impulse."""
        if self.inverse_moment_a:
            x, y, spin = self.a.velocity
            self.a.velocity = x, y, spin - self.inverse_moment_a * impulse
        x, y, spin = self.b.velocity
        self.b.velocity = x, y, spin + self.inverse_moment_b * impulse


def rolling_radius(a: Collider, b: Collider) -> float:
    """Return the radius that rolls. A wall's does not count: a ball rolls alike on a thin floor and on a thick one."""
    radii = a.piece.radius if a.motion == DYNAMIC else 0.0, b.piece.radius
    return min(radii) or max(radii)


def start_rollers(contacts: list[SolverContact], impulse_scale: float) -> list[Roller]:
    """Return the contacts of a level that resist, and give their bodies the warm start."""
    rollers = []
    for entry in contacts:
        contact = entry.contact
        last, contact.rolling_impulse = contact.rolling_impulse, 0.0
        a, b = collider_with(entry.a, contact.key_a), collider_with(entry.b, contact.key_b)
        if a is None or b is None:
            continue
        lever = max(a.piece.rolling_resistance, b.piece.rolling_resistance) * rolling_radius(a, b)
        load = contact.impulse_0 + contact.impulse_1 if contact.flags & TWO_POINTS else contact.impulse_0
        limit = lever * load * impulse_scale
        inverses = entry.a.row.inverse_moment if entry.a.status & MOVABLE else 0.0, entry.b.row.inverse_moment
        if limit > 0 and inverses[0] + inverses[1] > 0:
            roller = Roller(contact, entry.a, entry.b, *inverses, limit, clamped(last * impulse_scale, -limit, limit))
            roller.turn_apart(roller.impulse)
            rollers.append(roller)
    return rollers


def solve_rollers(rollers: list[Roller]) -> None:
    """Solve each once."""
    for roller in rollers:
        spin = roller.b.velocity[ANGULAR] - roller.a.velocity[ANGULAR]
        moment = 1 / (roller.inverse_moment_a + roller.inverse_moment_b)
        impulse = clamped(roller.impulse - moment * spin, -roller.limit, roller.limit)
        roller.turn_apart(impulse - roller.impulse)
        roller.impulse = impulse


def store_rollers(world: World, rollers: list[Roller]) -> None:
    """Keep the impulses. As with a contact's others, what is kept is for a substep at an effort of 1."""
    for roller in rollers:
        roller.contact.rolling_impulse = roller.impulse * world.effort
