"""The component that gives a body its form and material."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple, Self

from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry import Box, Capsule, Circle, Geometry, TileGrid
from ecs_physics.core.geometry.base import mass_data_of, pieces_of
from ecs_physics.core.geometry.grid import edited
from ecs_physics.core.layers import Layer, not_a_layer
from ecs_physics.core.memo import Memo, new, remembered
from ecs_physics.core.subclasses import Extensible, replaced
from ecs_physics.core.vectors import Point, PointLike, Vec2, unit
from ecs_physics.engine.grid_model import GridModel, model_of
from ecs_physics.engine.inertia import Inertia, inertia_of
from ecs_physics.engine.layout import SENSES_SENSORS
from ecs_physics.engine.model import NO_MODEL, Model, Surface

_STILL = (0, 0)
_NO_INERTIA = Inertia()
_PLAIN = frozenset((Circle, Box, Capsule))

_shared: Memo[Compiled] = Memo(256)
"""Programs write `Shape(Circle(0.5))` anew for each of a thousand balls."""


class Compiled(NamedTuple):
    """A shape as the engine takes it."""

    model: Model
    inertia: Inertia


class Material(NamedTuple):
    """A shape's keyword arguments."""

    density: float
    friction: float
    restitution: float
    sensor: bool
    one_way: Point | None
    surface_velocity: Point
    layer: Layer | None
    senses_sensors: bool


class Shape(Extensible):
    """A body's form and material. It is immutable, so any number of entities can share one.

    A part is a geometry, or a `Shape` of geometries with a material of its own. Between two shapes, friction mixes
    as the geometric mean and restitution as the maximum.

    >>> from ecs_physics import Box, Circle
    >>> Shape(Box(1, 2), Shape(Circle(5), sensor=True), friction=0.9).parts[1].sensor
    True
    """

    __slots__ = ("_compiled", "_material", "_parts", "_sensor_layers")
    _parts: tuple[Any, ...]

    def __init__(
        self,
        *parts: Geometry | Shape,
        density: float = 1.0,
        friction: float = 0.6,
        restitution: float = 0.0,
        sensor: bool = False,
        one_way: PointLike | None = None,
        surface_velocity: PointLike = _STILL,
        layer: Layer | None = None,
        senses_sensors: bool = False,
    ) -> None:
        numbers = _checked_numbers(density, friction, restitution, sensor)
        side = None if one_way is None else checks.direction("one_way", one_way)
        belt = (0.0, 0.0) if surface_velocity is _STILL else checks.point("surface_velocity", surface_velocity)
        senses = senses_sensors is not False and checks.flag("senses_sensors", senses_sensors)
        self._material = material = new(Material, (*numbers, side, belt, layer, senses))
        if senses and not material.sensor:
            raise InvalidValueError("senses_sensors is only for a sensor; give the shape sensor=True too")
        if layer is not None and type(layer) is not Layer:
            raise not_a_layer("layer", layer)
        if layer is not None and not material.sensor:
            raise InvalidValueError(f"only a sensor may name a layer, got layer={layer!r}; use LayerMembership instead")
        if not parts:
            raise InvalidValueError("parts must hold at least one geometry, as in Shape(Circle(0.5))")
        self._sensor_layers: dict[int, Layer] = {}
        for index, part in enumerate(parts):
            own = layer
            if isinstance(part, Shape) and not any(isinstance(each, Shape) for each in part._parts):
                own = part.layer
            elif type(part) not in _PLAIN and not isinstance(part, Geometry):
                raise checks.refuse(
                    f"parts[{index}]", "a geometry, such as Circle(0.5), or a Shape of geometries", part
                )
            if own is not None:
                self._sensor_layers[index] = own
        self._parts = parts
        self._compiled: Compiled | None = None

    @property
    def parts(self) -> tuple[Geometry | Shape, ...]:
        """The shape's geometries and inner shapes, as given. `Hit.part` and a contact's parts are indices into this."""
        return self._parts

    @property
    def density(self) -> float:
        """The shape's density in kilograms a square metre, whatever the world's `length_unit`."""
        return self._material.density

    @property
    def friction(self) -> float:
        """The shape's coefficient of friction. At 0 it slides for ever."""
        return self._material.friction

    @property
    def restitution(self) -> float:
        """The share of the speed of approach that a bounce off the shape keeps."""
        return self._material.restitution

    @property
    def sensor(self) -> bool:
        """Whether the shape is a sensor, which reports what is in it, stops nothing and has no mass."""
        return self._material.sensor

    @property
    def one_way(self) -> Vec2 | None:
        """The only side, in the body's frame, from which the shape is solid. Queries see an ordinary solid."""
        return None if self._material.one_way is None else Vec2(*self._material.one_way)

    @property
    def surface_velocity(self) -> Vec2:
        """The velocity of the shape's surface in the body's frame, as a conveyor belt has."""
        return Vec2(*self._material.surface_velocity)

    @property
    def layer(self) -> Layer | None:
        """A sensor's own layer, or None for its body's."""
        return self._material.layer

    @property
    def senses_sensors(self) -> bool:
        """Whether the shape is a sensor that also reports other sensors, as a hitbox meets a hurtbox."""
        return self._material.senses_sensors

    def replace(self, **arguments: Any) -> Self:
        """Return a copy of the shape with some keyword arguments changed, or with other `parts`.

        An inner `Shape` keeps its own material, unless all the parts are inner shapes. Then each of them is changed.
        """
        if unknown := arguments.keys() - {"parts", *Material._fields}:
            raise TypeError(f"Shape.replace() got an unexpected keyword argument {min(unknown)!r}")
        given = arguments.pop("parts", self._parts)
        parts = given if isinstance(given, (list, tuple)) else [given]
        if arguments and all(isinstance(part, Shape) for part in parts):
            parts = [part.replace(**arguments) for part in parts]
            if not checks.flag("sensor", arguments.get("sensor", self.sensor)):
                arguments |= {"layer": None, "senses_sensors": False}  # They were meant for the sensors inside.
        return self._with(parts, **arguments)

    def _with(self, parts: Iterable[Geometry | Shape], **changes: Any) -> Self:
        """A shape of this class, with these very parts."""
        shape = object.__new__(type(self)) if type(self) is Shape else replaced(self)
        Shape.__init__(shape, *parts, **self._material._asdict() | changes)
        return shape

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and (self._parts, self._material) == (other._parts, other._material)

    def __hash__(self) -> int:
        return hash((self._parts, self._material))

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r}"
            for name, value in self._material._asdict().items()
            if value != (Shape.__init__.__kwdefaults__ or {})[name]
        ]
        return f"Shape({', '.join([*map(repr, self._parts), *changed])})"

    def __reduce__(self) -> tuple[Any, ...]:
        if type(self) is Shape:
            return _shape_from, (self._parts, self._material._asdict())
        return _shape_from, (self._parts, self._material._asdict(), type(self)), self.__getstate__() or None


# The rest of the library reads a shape through these, so that none of it is on the public class.

material_of: Callable[[Shape], Material] = attrgetter("_material")
sensor_layers_of: Callable[[Shape], dict[int, Layer]] = attrgetter("_sensor_layers")
"""The layers of the sensor parts that name one, by part."""


def compiled(shape: Shape) -> Compiled:
    """Return a shape's pieces and inertia, which are worked out once."""
    if shape._compiled is None:
        part = shape._parts[0]
        if len(shape._parts) == 1 and type(part) in _PLAIN:
            key = (
                type(part),
                pieces_of(part),
                mass_data_of(part),
                shape._material._replace(layer=None) if shape._sensor_layers else shape._material,
            )
            shape._compiled = _shared.get(key) or _shared.keep(key, _compile(shape))
        else:
            shape._compiled = _compile(shape)
    return shape._compiled


def inertia_of_shape(shape: Shape | None) -> Inertia:
    """Return how a shape's mass is spread. A body with no shape has none."""
    return compiled(shape).inertia if shape else _NO_INERTIA


def _compile(shape: Shape) -> Compiled:
    surfaces = []
    for index, part in enumerate(shape._parts):
        owner, geometries = (part, part._parts) if isinstance(part, Shape) else (shape, (part,))
        density, friction, restitution, sensor, one_way, surface_velocity, _, senses = owner._material
        kind = SENSES_SENSORS if senses else sensor
        material = density, friction, restitution, kind, one_way and unit(one_way), surface_velocity
        surfaces += [Surface(geometry, index, *material) for geometry in geometries]
    return Compiled(model_of(surfaces), inertia_of(surfaces))


def with_tiles(shape: Shape | None, changes: object) -> Shape:
    """Return a shape whose one grid has other numbers in some cells. Only their chunks are compiled anew."""
    model = compiled(shape).model if shape else NO_MODEL
    grids = [each.geometry for each in model.surfaces if isinstance(each.geometry, TileGrid)]
    if shape is None or len(grids) != 1:
        raise InvalidValueError(f"set_tiles needs a body whose shape has one TileGrid, and this one has {len(grids)}")
    grid, chunks = edited(grids[0], changes)
    if not chunks:
        return shape
    dug: Shape = _with_grid(shape, grid)
    if isinstance(model, GridModel):
        model = model.edited(grid, chunks)
        dug._compiled = Compiled(model, inertia_of(model.surfaces))
    return dug


def _with_grid(part: Any, grid: TileGrid) -> Any:
    if isinstance(part, Shape):
        return part._with([_with_grid(each, grid) for each in part._parts])
    return grid if isinstance(part, TileGrid) else part


def with_layers(shape: Shape, replacement: Callable[[Layer], Layer]) -> Shape:
    """Return the same shape with its sensors on other layers."""
    if shape.layer is None and not shape._sensor_layers:
        return shape
    parts = [with_layers(part, replacement) if isinstance(part, Shape) else part for part in shape._parts]
    return shape._with(parts, layer=shape.layer and replacement(shape.layer))


@remembered
def _checked_numbers(
    density: object, friction: object, restitution: object, sensor: object
) -> tuple[float, float, float, bool]:
    return (
        checks.number("density", density, 0),
        checks.number("friction", friction, 0),
        checks.number("restitution", restitution, 0),
        checks.flag("sensor", sensor),
    )


def _shape_from(parts: tuple[Geometry | Shape, ...], material: dict[str, Any], kind: type[Shape] = Shape) -> Shape:
    shape = object.__new__(kind)
    Shape.__init__(shape, *parts, **material)
    return shape
