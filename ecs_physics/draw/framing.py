"""Choose what `view=None` shows.

It is everything, except what would shrink the rest to specks: bodies that are far from all others or have fallen
off the level, and most of a plain floor or wall that is far longer than the scene.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_physics import Box, Capsule, Circle, Motion, Pulley, Rod, Rope, Segment, Shape, Spring, Triangle, World
from ecs_physics.core.vectors import Floats, Point, unit
from ecs_physics.draw.camera import GREATEST_SCALE, LEAST_SCALE, Size, View, right_of
from ecs_physics.draw.scene import Ray, upright

_ROOM = 10.0  # Metres. A smaller scene counts as this large when judging what is far or huge.
_FAR, _HUGE = 10.0, 3.0  # Times the scene's size.
_SHOT = 30.0  # Metres a second. A faster bullet is about to leave any picture.
_PLAIN = (Box, Capsule, Circle, Segment, Triangle)


class Extent(NamedTuple):
    """A box along the picture's axes, right and down, in world units."""

    low: Floats
    high: Floats

    def joined(self, low: Floats, high: Floats) -> "Extent":
        """Grown to hold more boxes."""
        return Extent(np.vstack([self.low, low]).min(axis=0), np.vstack([self.high, high]).max(axis=0))

    @property
    def span(self) -> float:
        """Its longer side."""
        return float((self.high - self.low).max())


def down_of(world: World) -> Point:
    """The direction that a fitted picture has pointing down."""
    return unit(world.gravity) if world.gravity.length > 1e-100 else upright(world)


def extent_of(world: World, rays: list[Ray], down: Point) -> Extent:
    """The part of the world that is worth showing."""
    # A world in pixels that does not say so gives itself away by its gravity, or by the size of its bodies.
    metre, axes = max(world.length_unit, world.gravity.length / 10), np.array([right_of(down), down])
    drawn = [body for body in world.bodies if body.enabled]
    bodies = [body for body in drawn if not (body.bullet and body.velocity.length > _SHOT * metre)] or drawn
    boxes = [body.bounds if body.shape else (*body.position, *body.position) for body in bodies]
    static = [body.motion is Motion.STATIC for body in bodies]
    plain = [fixed and _is_plain(body.shape) for body, fixed in zip(bodies, static, strict=True)]
    spots = [spot for ray in rays for spot in (ray.start, ray.point) if spot is not None]
    pulleys = [joint for joint in world.joints if isinstance(joint, Pulley)]
    spots += [spot for pulley in pulleys if pulley.a.enabled for spot in (pulley.over_a, pulley.over_b)]
    lines = [joint for joint in world.joints if isinstance(joint, Rod | Rope | Spring)]
    spots += [line.anchors[1] for line in lines if line.b is None and line.a.enabled]
    rows = np.array([*boxes, *((*spot, *spot) for spot in spots)], float).reshape(-1, 4)
    middle, half = (rows[:, :2] + rows[:, 2:]) / 2 @ axes.T, (rows[:, 2:] - rows[:, :2]) / 2 @ np.abs(axes.T)
    low, high = middle - half, middle + half
    wanted = np.isfinite(rows).all(axis=1)
    if not wanted.any():
        return Extent(np.full(2, -5 * metre), np.full(2, 5 * metre))
    if not all(static):
        metre = max(metre, 2 * float(np.median(half[: len(bodies)][np.logical_not(static)].max(axis=1))))
    if any(static) and world.gravity.length:
        level = Extent(low[: len(bodies)][static].min(axis=0), high[: len(bodies)][static].max(axis=0))
        held = {body for joint in world.joints for body in (joint.a, joint.b)}
        for index in np.flatnonzero(low[: len(bodies), 1] > level.high[1] + 3 * metre).tolist():
            wanted[index] &= bodies[index] in held or bodies[index].velocity.dot(down) < 5 * metre
    extent = _crowd(low[wanted], high[wanted], np.array(plain + [False] * len(spots), bool)[wanted], metre)
    ends = np.array([ray.end for ray in rays if ray.point is None]).reshape(-1, 2) @ axes.T
    ends = ends[_gaps(extent, ends, ends) <= max(extent.span, 3 * metre)]
    extent = extent.joined(ends, ends)
    return extent if extent.span > 1e-6 * metre else Extent(extent.low - metre, extent.high + metre)


def fitted(extent: Extent, size: Size, down: Point, header: float) -> View:
    """The view that shows an extent with a margin, under a header of so many pixels."""
    header = min(header, size[1] / 2)
    room = np.array([size[0], size[1] - header]) - 0.1 * min(size[0], size[1] - header)
    scale = float((room / np.maximum(extent.high - extent.low, 1e-12)).min())
    scale = min(max(scale, LEAST_SCALE), GREATEST_SCALE)
    middle = (extent.low + extent.high) / 2 - (0, header / 2 / scale)
    return View(center=middle @ np.array([right_of(down), down]), scale=scale, size=size, down=down)


def _crowd(low: Floats, high: Floats, plain: NDArray[np.bool_], metre: float) -> Extent:
    """Grow a box from the most central body, for as long as there is more near it."""
    sizes, middles = (high - low).max(axis=1), (low + high) / 2
    seeds = np.flatnonzero(~plain | (sizes <= max(_HUGE * _ROOM * metre, sizes.min())))
    # The origin gets a vote, which settles a tie between two.
    centre = np.median(np.vstack([middles[seeds], (0, 0)]), axis=0)
    seed = seeds[np.hypot(*(middles[seeds] - centre).T).argmin()]
    extent, count = Extent(low[seed], high[seed]), 0
    while True:
        room = max(extent.span, _ROOM * metre)
        near, huge = _gaps(extent, low, high) <= _FAR * room, plain & (sizes > _HUGE * room)
        taken = near & ~huge
        if taken.sum() == count:
            break
        extent, count = extent.joined(low[taken], high[taken]), int(taken.sum())
    near &= huge
    closest = np.clip((extent.low + extent.high) / 2, low[near], high[near])
    patch = np.array([0.3, 0.05]) * room
    return extent.joined(np.maximum(closest - patch, low[near]), np.minimum(closest + patch, high[near]))


def _gaps(extent: Extent, low: Floats, high: Floats) -> Floats:
    gaps: Floats = np.maximum(low - extent.high, extent.low - high).max(axis=1)
    return gaps


def _is_plain(shape: Shape | None) -> bool:
    """Whether it has no detail that cropping would hide."""
    return shape is not None and len(shape.parts) == 1 and isinstance(shape.parts[0], _PLAIN)
