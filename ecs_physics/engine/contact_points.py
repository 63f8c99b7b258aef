"""What is pressing on one body now."""

from typing import NamedTuple

from ecs_physics.core.vectors import Point
from ecs_physics.engine.arbiters import arbiters_of, manifold_of
from ecs_physics.engine.placed import placed_of
from ecs_physics.engine.rigid import Rigid


class Press(NamedTuple):
    """One piece of another body, against one piece of this."""

    other_id: int
    part: int
    other_part: int
    point: Point
    normal: Point
    """Towards the other body."""
    impulse: float
    """Along the normal, in pymunk's last step."""


def presses_on(rigid: Rigid) -> list[Press]:
    """The body's solid contacts that the solver works on, in a fixed order."""
    presses = []
    for arbiter in arbiters_of(rigid.pointer):
        own, other, manifold = placed_of(arbiter.a), placed_of(arbiter.b), manifold_of(arbiter)
        if own.id != rigid.id:
            own, other, manifold = other, own, manifold.turned()
        points = manifold.on_a + manifold.on_b
        middle = sum(x for x, _ in points) / len(points), sum(y for _, y in points) / len(points)
        impulse = sum(arbiter.contacts[i].jnAcc for i in range(arbiter.count))
        presses.append(Press(other.id, own.piece.part, other.piece.part, middle, manifold.normal, impulse))
    return sorted(presses)
