"""The component that gives a body its form and material."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry import Box, Capsule, Circle, Geometry
from ecs_physics.core.layers import Layer, not_a_layer
from ecs_physics.core.memo import Memo, new, remembered
from ecs_physics.core.vectors import Point, PointLike, Vec2, unit
from ecs_physics.engine.inertia import Inertia, inertia_of
from ecs_physics.engine.model import Model, Surface

_STILL = (0, 0)
_PLAIN = frozenset((Circle, Box, Capsule))

_shared: Memo[tuple[Model, Inertia]] = Memo(256)
"""Programs write `Shape(Circle(0.5))` anew for each of a thousand balls."""


class Material(NamedTuple):
    """A shape's keyword arguments."""

    density: float
    friction: float
    restitution: float
    sensor: bool
    one_way: Point | None
    surface_velocity: Point
    layer: Layer | None


class Shape:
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
    ) -> None:
        numbers = _checked_numbers(density, friction, restitution, sensor)
        side = None if one_way is None else checks.direction("one_way", one_way)
        belt = (0.0, 0.0) if surface_velocity is _STILL else checks.point("surface_velocity", surface_velocity)
        self._material = material = new(Material, (*numbers, side, belt, layer))
        if layer is not None and type(layer) is not Layer:
            raise not_a_layer("layer", layer)
        if layer is not None and not material.sensor:
            raise InvalidValueError(f"only a sensor may name a layer, got layer={layer!r}; use LayerMembership instead")
        if not parts:
            raise InvalidValueError("parts must hold at least one geometry, as in Shape(Circle(0.5))")
        self._sensor_layers: dict[int, Layer] = {}
        for index, part in enumerate(parts):
            own = layer
            if type(part) is Shape and Shape not in map(type, part._parts):
                own = part.layer
            elif type(part) not in _PLAIN and not isinstance(part, Geometry):
                raise checks.refuse(
                    f"parts[{index}]", "a geometry, such as Circle(0.5), or a Shape of geometries", part
                )
            if own is not None:
                self._sensor_layers[index] = own
        self._parts = parts
        self._compiled: tuple[Model, Inertia] | None = None

    @property
    def parts(self) -> tuple[Geometry | Shape, ...]:
        """As given. `Hit.part` and a contact's parts are indices into this."""
        return self._parts

    @property
    def density(self) -> float:
        """In kilograms a square metre, whatever the world's `length_unit`."""
        return self._material.density

    @property
    def friction(self) -> float:
        """0 slides for ever."""
        return self._material.friction

    @property
    def restitution(self) -> float:
        """The share of its speed that a bounce keeps."""
        return self._material.restitution

    @property
    def sensor(self) -> bool:
        """A sensor reports what is in it, stops nothing and has no mass."""
        return self._material.sensor

    @property
    def one_way(self) -> Vec2 | None:
        """The only side, in the body's frame, from which it is solid. Queries see an ordinary solid."""
        return None if self._material.one_way is None else Vec2(*self._material.one_way)

    @property
    def surface_velocity(self) -> Vec2:
        """How its surface runs, in the body's frame, as a conveyor belt's does."""
        return Vec2(*self._material.surface_velocity)

    @property
    def layer(self) -> Layer | None:
        """A sensor's own layer, or None for its body's."""
        return self._material.layer

    def _compile(self) -> tuple[Model, Inertia]:
        if self._compiled is None:
            part = self._parts[0]
            if len(self._parts) == 1 and type(part) in _PLAIN:
                key = type(part), part._pieces(), part._spread(), self._material[:-1]
                self._compiled = _shared.get(key) or _shared.keep(key, self._compile_anew())
            else:
                self._compiled = self._compile_anew()
        return self._compiled

    def _compile_anew(self) -> tuple[Model, Inertia]:
        surfaces = []
        for index, part in enumerate(self._parts):
            owner, geometries = (part, part._parts) if type(part) is Shape else (self, (part,))
            density, friction, restitution, sensor, one_way, surface_velocity, _ = owner._material
            material = density, friction, restitution, sensor, one_way and unit(one_way), surface_velocity
            surfaces += [Surface(geometry, index, *material) for geometry in geometries]
        return Model(surfaces), inertia_of(surfaces)

    def _with_layers(self, replacement: Callable[[Layer], Layer]) -> Shape:
        """The same shape with its sensors on other layers."""
        parts = [part._with_layers(replacement) if type(part) is Shape else part for part in self._parts]
        return Shape(*parts, **self._material._replace(layer=self.layer and replacement(self.layer))._asdict())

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
        return _shape_from, (self._parts, self._material._asdict())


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


def _shape_from(parts: tuple[Geometry | Shape, ...], material: dict[str, Any]) -> Shape:
    return Shape(*parts, **material)
