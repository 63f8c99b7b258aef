"""The pieces of many chains at once, as `Model` would make them one by one.

This serves the usual terrain, which runs one way along an axis. Such a line can neither cross nor repeat itself, so
all that is left of `Chain`'s work is to drop the points at which it goes straight on.
"""

import numpy as np

from ecs_physics.core.geometry.exact import ROUNDING, UNDERFLOW, side
from ecs_physics.core.geometry.limits import SMALLEST
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import PIECE, Table

_EDGE = 6
_LINK = np.dtype([("row", PIECE), ("corners", "f8", 10), ("rim", "f8", (3, 2 * _EDGE))])
"""A link's rim is its own two sides, and those of the links before and after it. An end link leaves a gap."""


def are_plain(points: Floats) -> Flags:
    """Say which chains, in an array of shape (N, P, 2), go clearly one way along x or along y at every link."""
    steps, reach = np.diff(points, axis=1), np.abs(points).max(axis=(1, 2))
    least = 2 * np.maximum(reach * 1e-12, SMALLEST)[:, None]
    plain: Flags = ((steps.min(axis=1) > least) | (steps.max(axis=1) < -least)).any(axis=1)
    return plain


def pieces_of_plain(points: Floats, like: bytes) -> list[bytes]:
    """Return the pieces of each plain chain, with the material of the first piece in `like`."""
    kept = _turns(points)
    counts, corners = kept.sum(axis=1) - 1, points[kept]
    ends = np.cumsum(counts)
    chain = np.repeat(np.arange(len(points)), counts)
    link = np.arange(len(chain))
    a, b, index = corners[link + chain], corners[link + chain + 1], link - (ends - counts)[chain]
    forth, back = _normals(a, b), _normals(b, a)
    sides = np.hstack([a, forth, b, b, back, a])
    is_first, is_last = index == 0, index == counts[chain] - 1

    table: Table = np.zeros(len(link), _LINK)
    table["corners"], rim, rows = np.hstack([a, forth, b, back, a]), table["rim"], table["row"]
    rim[:, 0], rim[1:, 1], rim[:-1, 2] = sides, sides[:-1], sides[1:]
    rim[is_first, 1] = rim[is_first, 2]
    rows[:] = np.frombuffer(like, PIECE, 1)
    rows["reach"] = np.where(kept[..., None], np.abs(points), 0).max(axis=(1, 2))[chain]
    rows["centroid"], rows["index"], rows["size"] = ((a + b) / 2).view(np.complex128)[:, 0], index, _LINK.itemsize
    alone = is_first & is_last
    rows["own_count"], rows["rim_count"] = np.where(alone, -1, 2), np.where(alone, 0, 6 - 2 * (is_first | is_last))
    data, size = table.view(np.uint8), _LINK.itemsize
    return [
        data[(end - count) * size : end * size].tobytes()
        for end, count in zip(ends.tolist(), counts.tolist(), strict=True)
    ]


def _normals(a: Floats, b: Floats) -> Floats:
    dx, dy = (b - a).T
    normals: Floats = np.column_stack([dy, a[:, 0] - b[:, 0]]) / np.sqrt(dx * dx + dy * dy)[:, None]
    return normals


def _turns(points: Floats) -> Flags:
    """Which points are ends, or corners by exact arithmetic."""
    first, middle, last = points[:, :-2], points[:, 1:-1], points[:, 2:]
    near, far = middle - first, last - first
    left, right = near[..., 0] * far[..., 1], near[..., 1] * far[..., 0]
    turns = np.abs(left - right) > ROUNDING * (np.abs(left) + np.abs(right)) + UNDERFLOW
    level = ((near == 0) & (far == 0)).any(axis=2)
    for at in zip(*np.nonzero(~turns & ~level), strict=True):
        turns[at] = side(first[at].tolist(), middle[at].tolist(), last[at].tolist()) != 0
    return np.pad(turns, ((0, 0), (1, 1)), constant_values=True)
