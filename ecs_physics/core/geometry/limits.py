"""How small and how large a geometry may be."""

from ecs_physics.core.checks import LIMIT, number, refuse
from ecs_physics.core.errors import GeometryError

MAX_POINTS = 10_000
MAX_CELLS = 16_000_000
MAX_PIECES = 200_000
MAX_LOADED_PIECES = 2_000_000
"""In all the bodies of a scene file or of a snapshot's bytes, where a shape costs only a few bytes to use again."""

SMALLEST = 1e-9


def thinnest(reach: float) -> float:
    """The least thickness that floats still resolve well among coordinates as large as `reach`."""
    return reach * 1e-12 if reach > 1e3 else SMALLEST


def length(name: str, value: object) -> float:
    """A width, height or radius."""
    return number(name, value, SMALLEST, LIMIT, GeometryError)


def require_thick(name: str, value: float, reach: float) -> None:
    """Refuse a length that would be lost in the rounding of coordinates as large as `reach`."""
    if value < thinnest(reach):
        raise refuse(name, f"at least {thinnest(reach):g} among coordinates of {reach:g}", value, GeometryError)
