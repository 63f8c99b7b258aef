"""Reading and changing pymunk's contacts, which it calls arbiters."""

from typing import NamedTuple

from ecs_physics.core.vectors import Point
from ecs_physics.engine.chipmunk import Pointer, address_of, ffi, lib


class Manifold(NamedTuple):
    """Where two pieces touch: the normal from a to b, and one or two points on each."""

    normal: Point
    on_a: list[Point]
    on_b: list[Point]

    def turned(self) -> "Manifold":
        """The same contact as b sees it."""
        return Manifold((-self.normal[0], -self.normal[1]), self.on_b, self.on_a)

    def depth(self) -> float:
        """How far the two overlap."""
        nx, ny = self.normal
        return max((ax - bx) * nx + (ay - by) * ny for (ax, ay), (bx, by) in zip(self.on_a, self.on_b, strict=True))


def manifold_of(arbiter: Pointer) -> Manifold:
    """The contact in the arbiter's own order, whichever way round a hook was called."""
    on_a = [lib.cpArbiterGetPointA(arbiter, i) for i in range(arbiter.count)]
    on_b = [lib.cpArbiterGetPointB(arbiter, i) for i in range(arbiter.count)]
    return Manifold((arbiter.n.x, arbiter.n.y), [(p.x, p.y) for p in on_a], [(p.x, p.y) for p in on_b])


def set_manifold(arbiter: Pointer, manifold: Manifold) -> None:
    """Replace the contact. Pymunk fixes the number of points, so a lone point may stand twice."""
    if arbiter.swapped:
        manifold = manifold.turned()
    points = [(manifold.on_a[-i], manifold.on_b[-i], 0.0) for i in range(arbiter.count)]
    lib.cpArbiterSetContactPointSet(arbiter, ffi.new("cpContactPointSet *", (arbiter.count, manifold.normal, points)))


def closing_speeds(arbiter: Pointer, manifold: Manifold) -> list[float]:
    """How fast the two bodies approach at each point."""
    speeds = []
    for on_a, on_b in zip(manifold.on_a, manifold.on_b, strict=True):
        a = lib.cpBodyGetVelocityAtWorldPoint(arbiter.body_a, on_a)
        b = lib.cpBodyGetVelocityAtWorldPoint(arbiter.body_b, on_b)
        speeds.append((a.x - b.x) * manifold.normal[0] + (a.y - b.y) * manifold.normal[1])
    return speeds


def status_of(arbiter: Pointer) -> int:
    """0, or a status of `protocol.py`."""
    return address_of(arbiter.data)


def set_status(arbiter: Pointer, status: int) -> None:
    """Set what `status_of` gives."""
    arbiter.data = ffi.cast("void *", status)


def arbiters_of(body: Pointer) -> list[Pointer]:
    """The contacts that held a body in the last step. They last until the space next changes."""
    found: list[Pointer] = []
    lib.cpBodyEachArbiter(body, _keep_arbiter, ffi.new_handle(found))
    return found


def shapes_in(space: Pointer, box: tuple[float, float, float, float], chosen: tuple[int, int, int]) -> list[Pointer]:
    """The shapes that a filter admits and whose bounding boxes touch `box`."""
    found: list[Pointer] = []
    lib.cpSpaceBBQuery(space, box, chosen, _keep_shape, ffi.new_handle(found))
    return found


_keep_arbiter = ffi.callback("cpBodyArbiterIteratorFunc", lambda _, item, found: ffi.from_handle(found).append(item))
_keep_shape = ffi.callback("cpSpaceBBQueryFunc", lambda item, found: ffi.from_handle(found).append(item))
