"""What a shape is made of."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

from ecs_physics.core import checks
from ecs_physics.core.declarations import Declared, checker_of, not_negative, or_none
from ecs_physics.core.fields import Field, checked_field
from ecs_physics.core.layers import Layer, not_a_layer
from ecs_physics.core.vectors import Point


def _layer(name: str, value: object) -> Layer:
    if type(value) is not Layer:
        raise not_a_layer(name, value)
    return value


class Material(NamedTuple):
    """A shape's keyword arguments. A field of `PieceRow` that is `Given` takes the value of the same name."""

    density: Annotated[
        float, Declared(not_negative, "The shape's density in kilograms a square metre, whatever the `length_unit`.")
    ] = 1.0
    friction: Annotated[
        float, Declared(not_negative, "The shape's coefficient of friction. At 0 it slides for ever.")
    ] = 0.6
    restitution: Annotated[
        float, Declared(not_negative, "The share of the speed of approach that a bounce off the shape keeps.")
    ] = 0.0
    sensor: Annotated[
        bool,
        Declared(
            checks.flag, "Whether the shape is a sensor, which reports what is in it, stops nothing and has no mass."
        ),
    ] = False
    one_way: Annotated[
        Point | None,
        Declared(
            or_none(checks.direction),
            "The only side, in the body's frame, from which the shape is solid. Queries see an ordinary solid.",
        ),
    ] = None
    surface_velocity: Annotated[
        Point,
        Declared(checks.point, "The velocity of the shape's surface in the body's frame, as a conveyor belt has."),
    ] = (0.0, 0.0)
    layer: Annotated[Layer | None, Declared(or_none(_layer), "A sensor's own layer, or None for its body's.")] = None
    senses_sensors: Annotated[
        bool,
        Declared(
            checks.flag, "Whether the shape is a sensor that also reports other sensors, as a hitbox meets a hurtbox."
        ),
    ] = False
    field: Annotated[
        Field | None,
        Declared(or_none(checked_field), "The `Gravity` or the `Fluid` that fills the shape, and makes it a sensor."),
    ] = None
    rolling_resistance: Annotated[
        float,
        Declared(not_negative, "The torque against rolling, as a share of a round part's radius times its load."),
    ] = 0.0


checked_material: Callable[..., Material] = checker_of(Material)
"""Takes all of a material's values, in their order."""
