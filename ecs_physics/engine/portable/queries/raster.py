"""Paints the pieces on some layers into a picture.

A picture is a grid of samples, and each takes the colour of the last layer that has a piece around it. The pieces are
taken to the grid's own coordinates, in which the sample in row r and column c is at (c, r). A piece is convex, so it
covers one span of each row: from the least to the greatest x at which its outline crosses that row. The grid's scales
along x and y may differ, so a round piece's corners become ellipses. A line gets corners of half a pixel.

Every sample is nudged by a hair, to the right and down. So none lies on a seam between two pieces, where rounding could
leave it to neither.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.planar import size, turned
from ecs_physics.engine.layout import NO_BODY
from ecs_physics.engine.portable.body import Collider, pose_of
from ecs_physics.engine.portable.piece import is_line
from ecs_physics.engine.portable.queries.queries import Filter, margin_in, select_colliders
from ecs_physics.engine.portable.vector import Box, Pose, box_grown, to_local, to_world, turned_back
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.protocol import Camera
from ecs_physics.engine.tuning import NUDGE_X, NUDGE_Y

Crossing = tuple[int, float, float]
"""A row, and the least and the greatest x at which a part of an outline crosses it."""


def wholes_between(start: float, end: float, count: int) -> range:
    """Return the whole numbers from one value to before another, of those from 0 to before a count."""
    return range(math.ceil(min(max(start, 0), count)), math.ceil(min(max(end, 0), count)))


def trace_side(a: complex, b: complex, rows: int) -> Iterator[Crossing]:
    """Yield where a straight side crosses the rows."""
    if b.imag < a.imag:
        a, b = b, a
    for row in wholes_between(a.imag, b.imag, rows):
        x = a.real + (row - a.imag) * ((b.real - a.real) / (b.imag - a.imag))
        yield row, x, x


def trace_ellipse(centre: complex, radii: complex, rows: int) -> Iterator[Crossing]:
    """Yield where an ellipse along the axes crosses the rows."""
    for row in wholes_between(centre.imag - radii.imag, centre.imag + radii.imag, rows):
        share = (row - centre.imag) / radii.imag
        half = radii.real * math.sqrt(max(1 - share * share, 0))
        yield row, centre.real - half, centre.real + half


def trace_outline(points: list[complex], radii: complex, rows: int) -> Iterator[Crossing]:
    """Yield where a piece's outline crosses the rows. Each side is moved out to touch the ellipses at its ends."""
    for a, b in zip(points, points[1:] + points[:1], strict=True):
        if not (radii.real > 0 and radii.imag > 0):
            yield from trace_side(a, b, rows)
            continue
        yield from trace_ellipse(a, radii, rows)
        along = complex((b.real - a.real) / radii.real, (b.imag - a.imag) / radii.imag)
        if (length := size(along)) > 0:
            shift = complex(along.imag / length * radii.real, -along.real / length * radii.imag)
            yield from trace_side(a + shift, b + shift, rows)


class Canvas:
    """The grid of samples, each of which holds the place of its colour."""

    def __init__(self, world: World, camera: Camera) -> None:
        self.side, self.eye = camera.samples, Pose(0j, 1 + 0j)
        if camera.follow != NO_BODY:
            row = world.bodies[camera.follow].row
            self.eye = Pose(row.position, row.rotation if camera.turns else 1 + 0j)
        self.rows, self.columns = camera.height * self.side, camera.width * self.side
        self.samples = np.zeros((self.rows, self.columns), np.uint8)
        (left, bottom), (right, top) = camera.bottom_left, camera.top_right
        self.scale = complex(self.columns / (right - left), self.rows / (bottom - top))
        self.offset = complex(-left * self.scale.real - (0.5 + NUDGE_X), -top * self.scale.imag - (0.5 + NUDGE_Y))

    def region(self) -> Box:
        """Return the box in the world around the grid, with a pixel to spare for the lines."""
        scale, offset = self.scale, self.offset
        corners = [
            to_world(self.eye, complex((column - offset.real) / scale.real, (row - offset.imag) / scale.imag))
            for column in (-self.side, self.columns + self.side)
            for row in (-self.side, self.rows + self.side)
        ]
        xs, ys = [each.real for each in corners], [each.imag for each in corners]
        box = min(xs), min(ys), max(xs), max(ys)
        return box_grown(box, margin_in(box))

    def paint(self, collider: Collider, place: int) -> None:
        """Give the samples within a piece the colour in some place."""
        body, piece, scale = pose_of(collider.body), collider.piece, self.scale
        origin, rotation = to_local(self.eye, body.point), turned_back(body.rotation, self.eye.rotation)
        seen = [turned(point, rotation) + origin for point in piece.hull.points]
        points = [complex(each.real * scale.real, each.imag * scale.imag) + self.offset for each in seen]
        radii = complex(abs(scale.real) * piece.radius, abs(scale.imag) * piece.radius)
        if is_line(piece):
            radii = complex(self.side / 2, self.side / 2)
        extents: dict[int, tuple[float, float]] = {}
        for row, low, high in trace_outline(points, radii, self.rows):
            least, most = extents.get(row, (low, high))
            extents[row] = min(least, low), max(most, high)
        for row, (low, high) in extents.items():
            columns = wholes_between(low, high, self.columns)
            self.samples[row, columns.start : columns.stop] = place


def rasterize(world: World, camera: Camera, pixels: NDArray[np.uint8]) -> None:
    """Fill a picture. The mean of a pixel's samples is rounded to the nearest, and up from a half."""
    canvas, side = Canvas(world, camera), camera.samples
    colliders = select_colliders(world, canvas.region(), Filter(sum(1 << (layer - 1) for layer in camera.layers), 0))
    for place, layer in enumerate(camera.layers, 1):
        for collider in colliders:
            if collider.layer == layer:
                canvas.paint(collider, place)
    colors = np.frombuffer(camera.colors, np.uint8).reshape(-1, 3).astype(np.uint32)
    sums = sum(colors[canvas.samples[row::side, column::side]] for row in range(side) for column in range(side))
    pixels[:] = (sums + side * side // 2) // (side * side)
