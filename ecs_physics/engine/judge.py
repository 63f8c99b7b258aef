"""Decides the contacts that pymunk cannot: at seams, on one-way shapes and belts, and between bodies kept apart."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ecs_physics.core.vectors import Floats, Point, rotated
from ecs_physics.engine import one_way
from ecs_physics.engine.arbiters import Manifold, closing_speeds, manifold_of, set_manifold, set_status, status_of
from ecs_physics.engine.chipmunk import Pointer, address_of, ffi, lib
from ecs_physics.engine.hull import Hull, gap_between, touching_point
from ecs_physics.engine.model import Surface
from ecs_physics.engine.placed import SLACK, Placed, placed_of
from ecs_physics.engine.protocol import LOGGED, PASSING
from ecs_physics.engine.seams import mend

if TYPE_CHECKING:
    from ecs_physics.engine.rigid import Rigid
    from ecs_physics.engine.space import Space


def judge(space: Space, address: int) -> bool:
    """Whether an arbiter's pieces touch in this step. It runs inside pymunk's step, so it adds and removes nothing."""
    arbiter = ffi.cast("cpArbiter *", address)
    a, b = placed_of(arbiter.a), placed_of(arbiter.b)
    pair = (a.id, b.id) if a.id < b.id else (b.id, a.id)
    if pair in space.apart:
        return False
    found = manifold_of(arbiter)
    if found.normal == (0, 0):
        found = _between_concentric(a, b)
        set_manifold(arbiter, found)
    if a.piece.sensor or b.piece.sensor:
        return True

    surface_a, surface_b = _surface(space, a), _surface(space, b)
    has_sides = surface_a.one_way or surface_b.one_way
    if not has_sides and lib.cpBodyGetMass(a.body) == lib.cpBodyGetMass(b.body) == math.inf:
        return True  # Nothing can catch on a seam, so any overlap counts.

    mended = mend(a, b, found, space.slop, _outline(space, a))
    mended = mended and mend(b, a, mended.turned(), space.slop, _outline(space, b))
    if mended is None:
        return False
    manifold = mended.turned()
    if manifold != found:
        set_manifold(arbiter, manifold)

    if has_sides:
        facing = one_way.is_solid_at(a, manifold.normal) and one_way.is_solid_at(b, mended.normal)
        platform, visitor = (a, b) if surface_a.one_way else (b, a)
        if not (facing and _has_arrived(space, arbiter, manifold, platform, visitor)):
            if status_of(arbiter) != LOGGED:
                set_status(arbiter, PASSING)
            return False

    _run_belts(
        arbiter,
        manifold.normal,
        rotated(surface_a.surface_velocity, a.cos, a.sin),
        rotated(surface_b.surface_velocity, b.cos, b.sin),
    )
    return True


def _between_concentric(a: Placed, b: Placed) -> Manifold:
    """Pymunk finds no normal for two shapes with one centre, and they would never come apart."""
    own, other = Hull(a.piece, *a[4:]), Hull(b.piece, *b[4:])
    gap, (nx, ny) = gap_between(other, (0.0, 0.0), own, 0.0)
    x, y = touching_point(other, (0.0, 0.0), own, (nx, ny), SLACK * (a.piece.reach + abs(a.x) + abs(a.y)))
    return Manifold((nx, ny), [(x, y)], [(x + nx * gap, y + ny * gap)])


def _has_arrived(space: Space, arbiter: Pointer, manifold: Manifold, platform: Placed, visitor: Placed) -> bool:
    status = status_of(arbiter)
    # A body that already rests on one piece may be sunk in after a hard landing, and must carry on to the next.
    if status == LOGGED or (not status and (*sorted((platform.id, visitor.id)), -1) in space.touching):
        return True
    closing = max(closing_speeds(arbiter, manifold))
    allowance = one_way.PASSING_DEPTH if status else one_way.NEW_DEPTH
    depth = allowance * space.settings.length_unit + closing * space.last_dt
    if manifold.depth() > depth or (status and closing < 0):
        return False
    rigid = _rigid(space, visitor)
    outward = (manifold if platform.body == arbiter.body_a else manifold.turned()).normal
    return not (
        1 < len(rigid.shapes) <= one_way.MOST_PIECES and one_way.is_astride(platform, outward, rigid.pieces(), depth)
    )


def _run_belts(arbiter: Pointer, normal: Point, belt_a: Point, belt_b: Point) -> None:
    nx, ny = normal
    slip = (belt_b[1] - belt_a[1]) * nx - (belt_b[0] - belt_a[0]) * ny
    arbiter.surface_vr = (-ny * slip, nx * slip)
    for body in (arbiter.body_a, arbiter.body_b) if slip else ():
        if not lib.cpBodyIsSleeping(body):
            lib.cpBodyActivate(body)  # Or what rides a slow belt would count as at rest, and fall asleep.


def _rigid(space: Space, placed: Placed) -> Rigid:
    return space.rigids[address_of(lib.cpBodyGetUserData(placed.body))]


def _outline(space: Space, placed: Placed) -> Callable[[], Floats] | None:
    if placed.piece.one_way != (0, 0):
        return None
    return lambda: _rigid(space, placed).model.outline_around(placed.piece.number)


def _surface(space: Space, placed: Placed) -> Surface:
    return _rigid(space, placed).model.moulds[placed.piece.number].surface
