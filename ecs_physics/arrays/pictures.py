"""Checks the arguments of `rasterize`, for a world and for a batch alike."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.arrays.memory import check_room, too_large
from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.layers import Layer
from ecs_physics.engine.layout import NO_BODY
from ecs_physics.engine.protocol import Camera
from ecs_physics.runtime.simulation import Simulation

Pixels: TypeAlias = NDArray[np.uint8]
Color: TypeAlias = tuple[int, int, int] | NDArray[np.integer[Any]] | list[int]
View: TypeAlias = tuple[float, float, float, float] | NDArray[Any] | list[float]

LONGEST_SIDE = 1 << 16
MOST_SAMPLES = 16
SMALLEST_VIEW = 1e-9


def camera_of(
    size: object,
    view: object,
    colors: object,
    *,
    slot: int,
    turn: object,
    background: object,
    samples: object,
    number_of: Callable[[str, Layer], int],
) -> Camera:
    """Check all but the body that is followed, which is in `slot`. `number_of` checks a layer."""
    if not isinstance(colors, Mapping) or not all(type(layer) is Layer for layer in colors):
        raise checks.refuse("colors", "a dict from each Layer to its color, such as {layer: (255, 0, 0)}", colors)
    width, height = _wholes("size", size, 2, 1, LONGEST_SIDE, "a width and a height in pixels")
    layers = bytes([number_of("a layer in colors", layer) for layer in colors])
    named = [("background", background), *((f"the color of {layer!r}", color) for layer, color in colors.items())]
    palette = b"".join([bytes(_wholes(name, color, 3, 0, 255, "red, green and blue")) for name, color in named])
    left, bottom, right, top = _view(view)
    count = checks.whole("samples", samples, 1, MOST_SAMPLES)
    return Camera(width, height, count, (left, bottom), (right, top), slot, checks.flag("turn", turn), layers, palette)


def blank_pictures(camera: Camera, *leading: int) -> Pixels:
    """Return the memory for some pictures, or raise if there is not enough."""
    shape = *leading, camera.height, camera.width, 3
    refusal = "size", "small enough for the pictures", (camera.width, camera.height), math.prod(shape)
    check_room(*refusal)
    try:
        return np.empty(shape, np.uint8)
    except MemoryError:
        raise too_large(*refusal) from None


def rasterize(
    world: Simulation, size: object, view: object, colors: object, follow: Body | None, **options: object
) -> Pixels:
    """Do what `World.rasterize` says."""
    registry = world.registry
    registry.check_open()
    registry.refresh()
    slot = NO_BODY if follow is None else registry.own("follow", follow).slot
    camera = camera_of(
        size, view, colors, slot=slot, number_of=lambda name, layer: registry.layers.own(name, layer).number, **options
    )
    pixels = blank_pictures(camera)
    world.space.kernel.rasterize(camera, pixels)
    return pixels


def _items(value: Any, count: int) -> list[Any]:
    """The items of a sequence of this length, or else none."""
    try:
        is_ordered = not isinstance(value, (str, Mapping)) and len(value) == count
        return [value[index] for index in range(count)] if is_ordered else []
    except (TypeError, LookupError):
        return []


def _wholes(name: str, value: object, count: int, low: int, high: int, meaning: str) -> list[int]:
    items = _items(value, count)
    if not items or not all(isinstance(each, (int, Integral)) and low <= int(each) <= high for each in items):
        raise checks.refuse(name, f"{meaning}, as {count} whole numbers from {low} to {high}", value)
    return list(map(int, items))


def _view(view: object) -> list[float]:
    sides = list(map(checks.as_float, _items(view, 4)))
    if not sides or not all(abs(side) <= checks.LIMIT for side in sides):
        raise checks.refuse("view", f"(left, bottom, right, top), as numbers within ±{checks.LIMIT:g}", view)
    if min(abs(sides[2] - sides[0]), abs(sides[3] - sides[1])) < SMALLEST_VIEW:
        raise InvalidValueError(f"view must be (left, bottom, right, top), with a width and a height, got {view!r}")
    return sides
