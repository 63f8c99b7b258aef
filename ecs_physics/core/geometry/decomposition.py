"""Cut a polygon into few convex pieces: triangulate it, then drop every diagonal that is not needed."""

from collections.abc import Iterator, Sequence
from itertools import product

from ecs_physics.core.elementary import distance
from ecs_physics.core.geometry.boundary import Boundary
from ecs_physics.core.geometry.exact import Whole, cross, side
from ecs_physics.core.geometry.piece import MAX_CORNERS, Piece
from ecs_physics.core.geometry.triangulation import Mesh, fatten, triangulate
from ecs_physics.core.vectors import Point


def decompose(outline: tuple[Point, ...], holes: Sequence[tuple[Point, ...]] = ()) -> tuple[Piece, ...]:
    """The pieces of a counter-clockwise outline with clockwise holes. Holes that are out of place are refused.

    Each ring turns at every point, and neither crosses nor touches itself.
    """
    count = len(outline)
    if (
        not holes
        and count <= MAX_CORNERS
        and all(side(outline[i - 2], outline[i - 1], outline[i]) > 0 for i in range(count))
    ):
        return (Piece(outline),)
    boundary = Boundary((outline, *holes))
    points, ring = boundary.points, boundary.whole
    mesh = triangulate(boundary)
    fatten(mesh, points, ring)
    _merge(mesh, points, ring)
    runs = [(*points[a], *points[b]) for a, b in boundary.runs]
    pieces = []
    for face in _faces(mesh):
        turns = list(zip(face[-1:] + face[:-1], face, face[1:] + face[:1], strict=True))
        along = dict.fromkeys(boundary.run_along[b, c] for _, b, c in turns if (b, c) in boundary.run_along)
        # No corner of the outline lies within a diagonal, so whatever touches a face does so in one of its corners.
        touching = {run for corner in face for run in boundary.runs_at[corner]}.difference(along)
        corners = tuple(points[b] for a, b, c in turns if cross(ring[a], ring[b], ring[c]))
        pieces.append(Piece(corners, 0.0, tuple(runs[i] for i in along), tuple(runs[i] for i in sorted(touching))))
    return tuple(pieces)


def _merge(mesh: Mesh, points: Sequence[Point], ring: Sequence[Whole]) -> None:
    """Join faces wherever the result is convex and small enough. Long diagonals go first, to leave short seams."""
    before = dict(mesh)  # In a triangle, the corner after a side is also the one before it.
    sides_with: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for (a, b), c in mesh.items():
        sides_with[a, b] = sides_with.get((b, c)) or sides_with.get((c, a)) or [(a, b), (b, c), (c, a)]
    diagonals = [(a, b) for a, b in mesh if a < b and (b, a) in mesh]
    diagonals.sort(key=lambda ends: -distance(points[ends[0]], points[ends[1]]))
    # Joins that leave a straight angle wait for a second round: taken early, they cut an L into three.
    for least_turn, (a, b) in product((1, 0), diagonals):
        if (a, b) not in mesh:
            continue
        face, other = sides_with[a, b], sides_with[b, a]
        into_a, from_a, into_b, from_b = before[a, b], mesh[b, a], before[b, a], mesh[a, b]
        if (
            len(face) + len(other) - 2 > MAX_CORNERS
            or cross(ring[into_a], ring[a], ring[from_a]) < least_turn
            or cross(ring[into_b], ring[b], ring[from_b]) < least_turn
        ):
            continue
        mesh[into_a, a], before[a, from_a] = from_a, into_a
        mesh[into_b, b], before[b, from_b] = from_b, into_b
        del mesh[a, b], mesh[b, a]
        face.remove((a, b))
        other.remove((b, a))
        face += other
        sides_with.update(dict.fromkeys(other, face))


def _faces(mesh: Mesh) -> Iterator[list[int]]:
    """The corners of each face in order. This uses the mesh up."""
    for a, b in list(mesh):
        face = []
        while (a, b) in mesh:
            face.append(a)
            a, b = b, mesh.pop((a, b))
        if face:
            yield face
