"""What all geometries have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, ClassVar

from ecs_physics.core.geometry import geojson
from ecs_physics.core.geometry.piece import MassData, Piece
from ecs_physics.core.subclasses import Extensible
from ecs_physics.core.vectors import Point, Vec2

GEOMETRY_KINDS: dict[str, type["Geometry"]] = {}
"""The library's own kinds of geometry, by the tag that scenes and snapshots know them by."""


class Geometry(Extensible, ABC):
    """An immutable form in a body's frame. Two are equal if their kind and their arguments are."""

    # Slots behind read-only properties are immutable enough, and far cheaper to fill than a frozen class.
    __slots__ = ("_known_mass_data", "_known_pieces")
    _known_pieces: tuple[Piece, ...]
    _known_mass_data: MassData
    _tag: ClassVar[str]

    def __init_subclass__(cls, *, tag: str | None = None, **others: Any) -> None:
        # A user's subclass gives no tag, and so inherits that of its base.
        super().__init_subclass__(**others)
        if tag:
            cls._tag, GEOMETRY_KINDS[tag] = tag, cls

    @property
    def area(self) -> float:
        """The area inside the geometry, in world units squared. A line has none."""
        return self._known_mass_data.amount

    @abstractmethod
    def outlines(self) -> list[list[Vec2]]:
        """Return the paths to draw, without seams. A loop ends with its first point and has the solid on its left."""

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The geometry's outlines as GeoJSON, so that `shapely.geometry.shape` takes it. A curve has many corners."""
        paths = [[(x, y) for x, y in path] for path in self.outlines()]
        return (
            geojson.areas_of([path for path in paths if path[0] == path[-1]]) if self.area else geojson.lines_of(paths)
        )

    @abstractmethod
    def _arguments(self) -> dict[str, Any]:
        """The constructor's arguments by name, in its order."""

    @abstractmethod
    def _contains(self, x: float, y: float) -> bool:
        """Whether the point is strictly inside, without rounding error."""

    def _pieces(self) -> tuple[Piece, ...]:
        return self._known_pieces

    def _piece_count(self, exact: bool) -> int:
        return len(self._known_pieces)

    def _mass_data(self) -> MassData:
        return self._known_mass_data

    def _key(self) -> Hashable:
        return tuple(self._arguments().values())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Geometry):
            return NotImplemented
        return self is other or (self._tag == other._tag and self._key() == other._key())

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={_brief(value)}" for name, value in self._arguments().items())
        return f"{type(self).__name__}({arguments})"

    def __reduce__(self) -> tuple[Any, ...]:
        kind, arguments = GEOMETRY_KINDS[self._tag], tuple(self._arguments().values())
        if type(self) is kind:
            return kind, arguments
        return _of_subclass, (type(self), arguments), self.__getstate__() or None

    def __deepcopy__(self, memo: object) -> "Geometry":
        return self


# The rest of the library reads a geometry through these, so that none of it is on the public class.


def tag_of(geometry: Geometry) -> str:
    """Return the tag of a geometry's kind."""
    return geometry._tag


def arguments_of(geometry: Geometry) -> dict[str, Any]:
    """Return the arguments that would make a geometry again, by name and in their order."""
    return geometry._arguments()


def pieces_of(geometry: Geometry) -> tuple[Piece, ...]:
    """Return the convex pieces that a geometry is cut into."""
    return geometry._pieces()


def piece_count_of(geometry: Geometry, *, exact: bool) -> int:
    """Return how many pieces a geometry has. Unless `exact`, an edited grid gives a quick upper bound."""
    return geometry._piece_count(exact)


def mass_data_of(geometry: Geometry) -> MassData:
    """Return how a geometry's material is spread."""
    return geometry._mass_data()


def contains(geometry: Geometry, point: Point) -> bool:
    """Say whether a point of its frame is strictly inside a geometry, without rounding error."""
    return geometry._contains(*point)


def _of_subclass(kind: type[Geometry], arguments: tuple[Any, ...]) -> Geometry:
    """A subclass's own constructor may take anything, so a copy is made with its base's."""
    geometry = object.__new__(kind)
    GEOMETRY_KINDS[kind._tag].__init__(geometry, *arguments)
    return geometry


def _brief(value: Any) -> str:
    if hasattr(value, "shape"):
        return "<{} rows of {}>".format(*value.shape)
    if isinstance(value, dict):
        return f"<{len(value)} tiles>"
    if isinstance(value, tuple) and isinstance(value[0], tuple):
        if isinstance(value[0][0], tuple):
            return f"<{len(value)} rings>" if len(value) > 2 else f"[{', '.join(map(_brief, value))}]"
        return f"<{len(value)} points>" if len(value) > 6 else repr([tuple(point) for point in value])
    return repr(value)
