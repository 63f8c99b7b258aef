"""Trace the solid pixels of an array, an image, a surface or a mask."""

import sys
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

_MOST_CLEAR_ALPHA = 127  # The threshold of `pygame.mask.from_surface`.


def solid_pixels(source: Any) -> NDArray[np.bool_] | None:
    """Return which pixels of a source are solid, by row and column, or None if it is not made of pixels."""
    # Whoever has an image has imported its package, so neither needs to be installed.
    pillow, pygame = sys.modules.get("PIL.Image"), sys.modules.get("pygame")
    if pillow and isinstance(source, pillow.Image):
        return np.asarray(source.convert("RGBA").getchannel("A")) > _MOST_CLEAR_ALPHA
    if pygame and isinstance(source, pygame.Surface):
        source = pygame.mask.from_surface(source, _MOST_CLEAR_ALPHA)
    if pygame and isinstance(source, pygame.mask.Mask):
        return np.asarray(pygame.surfarray.array_red(source.to_surface())).T > 0
    try:
        array = np.asarray(source)
    except (TypeError, ValueError):
        return None
    return array if array.dtype == np.bool_ and array.ndim == 2 else None


def trace(solid: NDArray[np.bool_]) -> list[shapely.Polygon]:
    """Return the areas that the solid pixels cover. Pixels that share only a corner are not joined by it."""
    borders = np.concatenate((_level_borders(solid), _level_borders(solid.T)[..., ::-1]))
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(borders))))
    # Each face is either all solid or all clear, so one point tells which.
    columns, rows = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(np.intp).T
    return list(faces[solid[rows, columns]])


def _level_borders(solid: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The ends of each straight border between two rows, in an array of shape (N, 2, 2).

    A border ends where the solid changes sides, so that borders meet only at their ends, as `polygonize` needs.
    """
    side = np.diff(np.pad(solid, 1).astype(np.int8), axis=0)
    left, right = side[:, :-1], side[:, 1:]
    changes = left != right
    starts, ends = np.argwhere(changes & (right != 0)), np.argwhere(changes & (left != 0))
    return np.stack((starts, ends), axis=1)[..., ::-1].astype(np.float64)
