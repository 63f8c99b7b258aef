"""The component that gives a body its form and material."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple, Self

from ecs_physics.components.option import Option
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.fields import Field
from ecs_physics.core.geometry import Box, Capsule, Chain, Circle, Geometry, Segment, TileGrid
from ecs_physics.core.geometry.base import mass_data_of, pieces_of
from ecs_physics.core.geometry.grid import edited
from ecs_physics.core.layers import Layer
from ecs_physics.core.material import Material, checked_material
from ecs_physics.core.memo import Memo
from ecs_physics.core.subclasses import Extensible, replaced
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine.grid_model import GridModel, model_of
from ecs_physics.engine.inertia import Inertia, inertia_of
from ecs_physics.engine.model import NO_MODEL, Model, Surface

_NO_INERTIA = Inertia()
_PLAIN = frozenset((Circle, Box, Capsule))

_shared: Memo[Compiled] = Memo(256)
"""Programs write `Shape(Circle(0.5))` anew for each of a thousand balls."""


class Compiled(NamedTuple):
    """A shape as the engine takes it."""

    model: Model
    inertia: Inertia


class Shape(Extensible):
    """A body's form and material. It is immutable, so any number of entities can share one.

    A part is a geometry, or a `Shape` of geometries with a material of its own. Between two shapes, friction mixes
    as the geometric mean, and restitution and rolling resistance as the maximum.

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
        surface_velocity: PointLike = (0, 0),
        layer: Layer | None = None,
        senses_sensors: bool = False,
        field: Field | None = None,
        rolling_resistance: float = 0.0,
    ) -> None:
        if field is not None:
            checks.flag("sensor", sensor)
            sensor = True
        self._material = material = checked_material(
            density, friction, restitution, sensor, one_way, surface_velocity, layer, senses_sensors, field,
            rolling_resistance,
        )  # fmt: skip
        if material.senses_sensors and not material.sensor:
            raise InvalidValueError("senses_sensors is only for a sensor; give the shape sensor=True too")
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
            if field is not None and isinstance(part, (Segment, Chain)):
                raise checks.refuse(
                    f"parts[{index}]", "a geometry with an inside for its field, such as a Polygon", part
                )
            if own is not None:
                self._sensor_layers[index] = own
        self._parts = parts
        self._compiled: Compiled | None = None

    @property
    def parts(self) -> tuple[Geometry | Shape, ...]:
        """The shape's geometries and inner shapes, as given. `Hit.part` and a contact's parts are indices into this."""
        return self._parts

    density = Option[float](Material, settable=False)
    friction = Option[float](Material, settable=False)
    restitution = Option[float](Material, settable=False)
    sensor = Option[bool](Material, settable=False)
    one_way = Option[Vec2 | None](Material, settable=False)
    surface_velocity = Option[Vec2](Material, settable=False)
    layer = Option[Layer | None](Material, settable=False)
    senses_sensors = Option[bool](Material, settable=False)
    field = Option[Field | None](Material, settable=False)
    rolling_resistance = Option[float](Material, settable=False)

    def _get_option(self, name: str) -> Any:
        value = getattr(self._material, name)
        return Vec2(*value) if type(value) is tuple else value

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
        elif arguments.get("field", self.field) and not checks.flag("sensor", arguments.get("sensor", True)):
            raise InvalidValueError("sensor cannot be False for a shape with a field; give it field=None too")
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
            if value != Material._field_defaults[name]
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
        material = owner._material._replace(layer=None) if owner._material.layer else owner._material
        surfaces += [Surface(geometry, index, material) for geometry in geometries]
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
    if shape._material.layer is None and not shape._sensor_layers:
        return shape
    parts = [with_layers(part, replacement) if isinstance(part, Shape) else part for part in shape._parts]
    return shape._with(parts, layer=shape.layer and replacement(shape.layer))


def with_material(shape: Shape, **changes: Any) -> Shape:
    """Return a shape in which every part's material has been changed alike."""
    return shape._with(
        [with_material(part, **changes) if isinstance(part, Shape) else part for part in shape._parts], **changes
    )


def _shape_from(parts: tuple[Geometry | Shape, ...], material: dict[str, Any], kind: type[Shape] = Shape) -> Shape:
    shape = object.__new__(kind)
    Shape.__init__(shape, *parts, **material)
    return shape
