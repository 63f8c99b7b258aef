"""Short names for what the stages of dynamics ask of bodies and contacts. A body that is not movable is a wall."""

from dataclasses import dataclass

from ecs_physics.core.planar import dot, turned
from ecs_physics.engine.layout import FRESH, INERT, TOUCHING, ContactRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.vector import linear
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import CROWDED, JOINTED, MOVABLE, ROLLING


@dataclass(slots=True)
class SolverContact:
    """This is a contact that is solved in this engine step. Body b is always movable."""

    index: int
    """This is the contact's place in the world's list."""
    contact: ContactRow
    a: Body
    b: Body
    is_speculative: bool
    """The pieces are apart, and the solver may only keep them from overlapping."""


def rolls_alone(body: Body) -> bool:
    """Return whether a body rolls on a wall, on a round piece off its centre of mass, and is tied to nothing else."""
    return body.status & (ROLLING | CROWDED | JOINTED) == ROLLING


def velocity_between(a: Body, b: Body) -> complex:
    """Return the velocity of body a's centre of mass, less that of body b's."""
    return linear(a.velocity) - linear(b.velocity)


def normal_of(entry: SolverContact) -> complex:
    """Return a contact's normal in the world's frame. It points from a to b."""
    return turned(entry.contact.normal, entry.a.frame.rotation)


def head_on_speed(entry: SolverContact) -> float:
    """Return how fast the centres of a contact's bodies close along its normal."""
    return dot(velocity_between(entry.a, entry.b), normal_of(entry))


def can_push(world: World, contact: ContactRow) -> bool:
    """Return whether a contact can change a velocity. Body b is the freer of the two, so it is movable if either is."""
    return not contact.flags & INERT and bool(world.bodies[contact.b].status & MOVABLE)


def is_old_touch(contact: ContactRow) -> bool:
    """Return whether a contact has been touching since before this step."""
    return contact.flags & (TOUCHING | FRESH) == TOUCHING


def last_impulse_of(contact: ContactRow) -> float:
    """Return the impulse along a contact's normal in the last substep."""
    return contact.impulse_0 + contact.impulse_1


def clear_warm_start(contact: ContactRow) -> None:
    """Have a contact start its next solve from no impulse."""
    contact.impulse_0 = contact.impulse_1 = contact.friction_impulse = 0.0
