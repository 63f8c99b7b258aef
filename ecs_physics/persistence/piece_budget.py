"""Counts the pieces that saved bodies ask for, before any is compiled or spawned."""

from collections.abc import Sequence

from ecs_physics.components.shape import Shape
from ecs_physics.core.errors import SceneError
from ecs_physics.core.geometry import Geometry
from ecs_physics.core.geometry.base import piece_count_of
from ecs_physics.core.geometry.limits import MAX_LOADED_PIECES


def check_pieces(shapes: Sequence[Shape | None]) -> None:
    """Raise if the shapes of some bodies have too many pieces in all. What is refused on reading is not written."""
    if sum(_counts(shapes, exact=False)) <= MAX_LOADED_PIECES:
        return
    counts = _counts(shapes, exact=True)
    if sum(counts) > MAX_LOADED_PIECES:
        raise SceneError(
            f"the bodies have {sum(counts):,} convex pieces in all, and the limit is {MAX_LOADED_PIECES:,}; "
            f"the largest shape has {max(counts):,}, and counts once for each body that has it"
        )


def _counts(shapes: Sequence[Shape | None], *, exact: bool) -> list[int]:
    known = {id(None): 0}
    return [_count(shape, known, exact) for shape in shapes]


def _count(part: Shape | Geometry | None, known: dict[int, int], exact: bool) -> int:
    if isinstance(part, Shape) and id(part) not in known:
        known[id(part)] = sum([_count(each, known, exact) for each in part.parts])
    elif isinstance(part, Geometry) and id(part) not in known:
        known[id(part)] = piece_count_of(part, exact=exact)
    return known[id(part)]
