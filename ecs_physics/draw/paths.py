"""Cut paths down to the picture, and into dashes.

A floor can be a billion pixels long, which overflows a painter's integers or keeps it busy for minutes.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ecs_physics.core.vectors import Floats, Point
from ecs_physics.draw.camera import Size
from ecs_physics.draw.marks import Path

MARGIN = 16


def clipped(points: Floats, size: Size) -> Path:
    """A path with whatever is far outside the picture moved onto a frame just outside it. A loop stays a loop."""
    closed = bool((points[0] == points[-1]).all())
    for axis in (0, 1):
        for sign, limit in ((-1, -MARGIN), (1, size[axis] + MARGIN)):
            beyond = sign * (points[:, axis] - limit)
            inside = beyond <= 0
            if inside.all():
                continue
            if not inside.any():
                return []
            edges = np.flatnonzero(inside[:-1] != inside[1:])
            share = beyond[edges] / (beyond[edges] - beyond[edges + 1])
            crossings = points[edges] + share[:, None] * (points[edges + 1] - points[edges])
            crossings[:, axis] = limit
            kept = np.flatnonzero(inside)
            order = np.concatenate([kept, edges + 0.5]).argsort()
            points = np.concatenate([points[kept], crossings])[np.append(order, order[0]) if closed else order]
    path: Path = points.tolist()
    return path


def visible(path: Path, size: Size) -> Path:
    """`clipped` for a short path, which seldom needs it."""
    right, bottom = size[0] + 500, size[1] + 500
    for x, y in path:
        if not (-500 < x < right and -500 < y < bottom):
            return clipped(np.array(path, float), size)
    return path


def spaced(path: Path, gap: float) -> Iterator[tuple[Point, Point]]:
    """Points at even distances along a path, each with the path's direction there."""
    total = sum(math.dist(a, b) for a, b in pairwise(path))
    gap = total / max(round(total / gap), 1)
    ahead = gap / 2
    for (x, y), (to_x, to_y) in pairwise(path):
        length = math.hypot(to_x - x, to_y - y)
        while ahead < length:
            dx, dy = (to_x - x) / length, (to_y - y) / length
            yield (x + dx * ahead, y + dy * ahead), (dx, dy)
            ahead += gap
        ahead -= length


def dashes(path: Path, gap: float = 9.0) -> list[Path]:
    """A path as short strokes."""
    runs: list[Path] = []  # A long edge is dashed by itself, so that no dash sticks out at a corner.
    start = 0
    for index, (a, b) in enumerate(pairwise(path)):
        if math.dist(a, b) >= gap:
            runs += [path[start : index + 1], (a, b)]
            start = index + 1
    half = gap * 0.28
    return [
        ((x - dx * half, y - dy * half), (x + dx * half, y + dy * half))
        for run in (*runs, path[start:])
        for (x, y), (dx, dy) in spaced(run, gap)
    ]


def rim(center: Point, radius: float, size: Size) -> Floats:
    """A circle as a loop that looks round at any radius: most of a huge one's points go where the picture is."""
    angles = np.linspace(0, math.tau, min(int(radius / 4) + 16, 128), endpoint=False)
    if radius > 500:
        facing = math.atan2(size[1] / 2 - center[1], size[0] / 2 - center[0])
        span = min(math.hypot(*size) / radius, 3.0)
        angles = np.sort(np.append(angles, (facing + np.linspace(-span, span, 96)) % math.tau))
    angles = np.append(angles, angles[0])
    return np.column_stack([center[0] + radius * np.cos(angles), center[1] + radius * np.sin(angles)])
