"""What is pressing on one body now."""

from typing import NamedTuple

from ecs_physics.core.vectors import Point
from ecs_physics.engine.arbiters import arbiters_of
from ecs_physics.engine.chipmunk import Pointer, ffi, lib
from ecs_physics.engine.model import PART
from ecs_physics.engine.rigid import Rigid


class Press(NamedTuple):
    """One piece of another body, against one piece of this."""

    other_id: int
    part: int
    other_part: int
    point: Point
    """On the other body."""
    normal: Point
    """Towards the other body."""
    impulse: float
    """Along the normal, in pymunk's last step."""


def presses_on(rigid: Rigid) -> list[Press]:
    """The body's solid contacts that the solver works on, in a fixed order."""
    presses = []
    for arbiter in arbiters_of(rigid.pointer):
        first = arbiter.body_a == rigid.pointer
        own, other, sign = (arbiter.a, arbiter.b, 1.0) if first else (arbiter.b, arbiter.a, -1.0)
        x = y = impulse = 0.0
        for i in range(count := arbiter.count):
            point = (lib.cpArbiterGetPointB if first else lib.cpArbiterGetPointA)(arbiter, i)
            x, y, impulse = x + point.x / count, y + point.y / count, impulse + arbiter.contacts[i].jnAcc
        normal = sign * arbiter.n.x + 0.0, sign * arbiter.n.y + 0.0
        presses.append(
            Press(lib.cpShapeGetFilter(other).group, _part_of(own), _part_of(other), (x, y), normal, impulse)
        )
    return sorted(presses)


def _part_of(shape: Pointer) -> int:
    return int(ffi.cast("double *", lib.cpShapeGetUserData(shape))[PART])
