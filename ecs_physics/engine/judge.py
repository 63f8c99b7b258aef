"""Decides the contacts that pymunk cannot: at seams, on one-way shapes and belts, and between bodies kept apart."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ecs_physics.core.vectors import Point, rotated
from ecs_physics.engine.arbiters import Manifold, closing_speeds, manifold_of, set_manifold, set_status, status_of
from ecs_physics.engine.chipmunk import Pointer, address_of, ffi, lib
from ecs_physics.engine.hull import Hull, gap_between, touching_point
from ecs_physics.engine.model import Surface
from ecs_physics.engine.placed import SLACK, Placed, placed_of
from ecs_physics.engine.protocol import LOGGED, PASSING
from ecs_physics.engine.seams import mend

if TYPE_CHECKING:
    from ecs_physics.engine.space import Space

ONE_WAY_FACING = 0.1
"""A one-way shape is solid where its normal has at least this much of its direction."""

ONE_WAY_DEPTH = 0.05
"""Metres. What is found deeper than this, and than its speed explains, came from another side."""


def judge(space: Space, address: int) -> bool:
    """Whether an arbiter's pieces touch in this step. It runs inside pymunk's step, and changes only the arbiter."""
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
    one_way = surface_a.one_way or surface_b.one_way
    if not one_way and lib.cpBodyGetMass(a.body) == lib.cpBodyGetMass(b.body) == math.inf:
        return True  # Nothing can catch on a seam, so any overlap counts.

    mended = mend(a, b, found, space.slop)
    mended = mended and mend(b, a, mended.turned(), space.slop)
    if mended is None:
        return False
    manifold = mended.turned()
    if manifold != found:
        set_manifold(arbiter, manifold)

    if one_way and status_of(arbiter) != LOGGED:
        facing = faces(surface_a, a.cos, a.sin, manifold.normal) and faces(surface_b, b.cos, b.sin, mended.normal)
        # A body that already rests on one piece may be sunk in after a hard landing, and must carry on to the next.
        if not (facing and ((*pair, -1) in space.touching or _just_arrived(space, arbiter, manifold))):
            set_status(arbiter, PASSING)
            return False

    ax, ay = rotated(surface_a.surface_velocity, a.cos, a.sin)
    bx, by = rotated(surface_b.surface_velocity, b.cos, b.sin)
    nx, ny = manifold.normal
    slip = (by - ay) * nx - (bx - ax) * ny
    arbiter.surface_vr = (-ny * slip, nx * slip)
    return True


def faces(surface: Surface, cos: float, sin: float, normal: Point) -> bool:
    """Whether a surface, on a body turned this far, is solid where it has this outward normal."""
    if surface.one_way is None:
        return True
    x, y = rotated(surface.one_way, cos, sin)
    return x * normal[0] + y * normal[1] > ONE_WAY_FACING


def _between_concentric(a: Placed, b: Placed) -> Manifold:
    """Pymunk finds no normal for two shapes with one centre, and they would never come apart."""
    own, other = Hull(a.piece, *a[4:]), Hull(b.piece, *b[4:])
    gap, (nx, ny) = gap_between(other, (0.0, 0.0), own, 0.0)
    x, y = touching_point(other, (0.0, 0.0), own, (nx, ny), SLACK * (a.piece.reach + abs(a.x) + abs(a.y)))
    return Manifold((nx, ny), [(x, y)], [(x + nx * gap, y + ny * gap)])


def _just_arrived(space: Space, arbiter: Pointer, manifold: Manifold) -> bool:
    travel = max(closing_speeds(arbiter, manifold)) * space.last_dt
    return manifold.depth() <= ONE_WAY_DEPTH * space.settings.length_unit + travel


def _surface(space: Space, placed: Placed) -> Surface:
    return space.rigids[address_of(lib.cpBodyGetUserData(placed.body))].model.moulds[placed.piece.number].surface
