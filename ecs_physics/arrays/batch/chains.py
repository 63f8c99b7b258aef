"""Each copy's own points for a static chain."""

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.components.shape import Shape, compiled
from ecs_physics.core import checks
from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry import Chain
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.motion import Motion
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.chain_pieces import are_plain, pieces_of_plain

AT_ONCE = 1 << 11
"""Links. To make more than this together would take much memory and no less time."""


def with_points(shape: Shape, points: Floats) -> Shape:
    """Return a shape of one chain with other points."""
    (part,) = shape.parts
    new = with_points(part, points) if isinstance(part, Shape) else Chain(points.tolist(), getattr(part, "loop", False))
    return shape.replace(parts=[new])


def set_chain(batch: BatchState, body: object, points: ArrayLike, where: object) -> None:
    """Do what `Batch.set_chain` says. Every chain is checked before any is set."""
    slot, chosen = batch.slot_of_body("body", body), batch.chosen(where)
    options, shape = batch.record_in(slot).options, batch.record_in(slot).shape
    surfaces = compiled(shape).model.surfaces if shape else ()
    if (
        shape is None
        or options.motion != Motion.STATIC
        or len(surfaces) != 1
        or not isinstance(chain := surfaces[0].geometry, Chain)
    ):
        raise checks.refuse("body", "a static body whose shape is one Chain", body)
    original = np.array(chain.points)
    given = checks.broadcast("points", points, (batch.count, *original.shape))
    indices = np.flatnonzero(chosen)
    rows = given[indices]
    if rows.size and not np.abs(rows).max() <= checks.LIMIT:
        checks.within("points", np.where(chosen[:, None, None], given, 0.0))
    if slot not in batch.points:
        batch.points[slot] = np.zeros(given.shape), np.zeros(batch.count, np.bool_)
    known, is_own = batch.points[slot]
    changed = (rows != np.where(is_own[indices, None, None], known[indices], original)).any(axis=(1, 2))
    indices, rows = indices[changed], rows[changed]
    plain, stride = are_plain(rows) & (not chain.loop), max(1, AT_ONCE // len(original))
    others = {index: _pieces_of(shape, index, given[index]) for index in indices[~plain].tolist()}
    plain_indices, like = indices[plain], compiled(shape).model.pieces

    def change() -> None:
        batch.copies.let_pieces_differ(slot, most=lambda: _with_most_links(shape, len(original)))
        if others:
            put(others)
        for first in range(0, len(plain_indices), stride):
            some = plain_indices[first : first + stride]
            put(dict(zip(some.tolist(), pieces_of_plain(given[some], like), strict=True)))

    def put(pieces: dict[int, bytes]) -> None:
        batch.copies.set_pieces(slot, pieces)
        some = np.array(list(pieces), np.int64)
        known[some], is_own[some] = given[some], True

    if len(indices):
        atomically(change)


def _pieces_of(shape: Shape, index: int, points: Floats) -> bytes:
    try:
        return compiled(with_points(shape, points)).model.pieces
    except GeometryError as error:
        raise GeometryError(f"points[{index}] is no chain: {error}") from None


def _with_most_links(shape: Shape, count: int) -> bytes:
    """The pieces of a zigzag with as many links as a loop of this many points."""
    steps = np.arange(count + 1.0)
    return pieces_of_plain(np.column_stack([steps, steps % 2])[None], compiled(shape).model.pieces)[0]
