"""What a query may hit."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, Union

import numpy as np

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.errors import FilterError
from ecs_physics.core.layers import EVERY_LAYER, Layer
from ecs_physics.engine.protocol import Selection
from ecs_physics.storage.registry import Registry

_COLLECTIONS = (list, tuple, set, frozenset)
_BY_DESIGN = (
    "By design a filter cannot select by sensor, motion type, sleep, user data, entity id, part or material: "
    "give such bodies a layer of their own"
)


@dataclass(frozen=True, slots=True, init=False)
class QueryFilter:
    """A filter that selects layers for a query, and leaves out one body. The collision matrix plays no part.

    No layers, and a mask of 0, mean every layer. If `mask` is given, even as 0, `layers` is not looked at.
    """

    layers: tuple[Layer, ...] | None
    """The layers that the filter selects. None, or none at all, means every layer. With a `mask` it is None."""
    mask: int | None
    """The filter's raw 32-bit mask of layers, in which 0 means every layer. With None, `layers` decides."""
    ignore: Body | None
    """The one body that the filter leaves out with all its parts, or None."""

    def __init__(
        self,
        layers: Layer | Collection[Layer] | None = None,
        mask: int | None = None,
        ignore: Body | None = None,
        **others: Any,
    ) -> None:
        if others:
            raise _unknown_key(next(iter(others)))
        object.__setattr__(self, "mask", None if mask is None else _checked_mask(mask))
        object.__setattr__(self, "layers", None if layers is None or mask is not None else _checked_layers(layers))
        object.__setattr__(self, "ignore", _checked_ignore(ignore))

    def __reduce__(self) -> tuple[Any, ...]:
        return QueryFilter, (self.layers, self.mask, self.ignore)


FilterLike: TypeAlias = Union[QueryFilter, Layer, Collection[Layer], int, Mapping[str, Any], None]  # noqa: UP007


def read_filter(given: object) -> tuple[tuple[Layer, ...], int, Body | None]:
    """The layers, the raw mask and the ignored body of a filter in any form. Whose they are is not yet checked."""
    if type(given) is QueryFilter:
        return given.layers or (), given.mask or 0, given.ignore
    if type(given) is Layer:
        return (given,), 0, None
    if isinstance(given, _COLLECTIONS):
        return _checked_layers(given), 0, None
    if isinstance(given, (dict, Mapping)):
        for key in given:
            if key not in ("layers", "mask", "ignore"):
                raise _unknown_key(key)
        layers, mask, ignore = given.get("layers"), given.get("mask"), _checked_ignore(given.get("ignore"))
        if mask is not None:
            return (), _checked_mask(mask), ignore
        return () if layers is None else _checked_layers(layers), 0, ignore
    if isinstance(given, (int, float, np.number)):
        return (), _checked_mask(given), None
    allowed = "None, a Layer, a list of them, a mask, a QueryFilter or a dict of 'layers', 'mask' and 'ignore'"
    raise FilterError(f"filter must be {allowed}, got {checks.show(given)}. {_advice(given)}")


def selection_of(registry: Registry, given: object) -> Selection:
    """Return a filter as a mask and the id of the ignored body. Its handles are checked anew at each query."""
    registry.check_open()
    if registry.context.noted:
        registry.refresh()
    if given is None:
        return EVERY_LAYER, 0
    layers, mask, ignore = read_filter(given)
    if layers:
        mask = registry.layers.mask_of("a filter's layer", layers)
    return mask or EVERY_LAYER, 0 if ignore is None else registry.own("a filter's ignore", ignore).id


def refuse_ignored(ignored: int) -> None:
    """Raise if the filter of a group's scan ignores a body."""
    if ignored:
        raise FilterError("each fan of a group's scan leaves out its own body, so the filter cannot ignore another")


def _advice(given: object) -> str:
    if isinstance(given, str):
        return "To find a layer by its name, use world.layer(name)"
    return "To leave out a body, use {'ignore': body}" if isinstance(given, Body) else _BY_DESIGN


def _unknown_key(key: object) -> FilterError:
    return FilterError(f"a filter takes 'layers', 'mask' and 'ignore', got {checks.show(key)}. {_BY_DESIGN}")


def _checked_mask(mask: object) -> int:
    value = checks.as_float(mask)
    if 0 <= value <= EVERY_LAYER and value.is_integer():
        return int(value)
    raise checks.refuse("a filter's mask", f"a whole number from 0 to {EVERY_LAYER}", mask, FilterError)


def _checked_layers(layers: object) -> tuple[Layer, ...]:
    found: tuple[Any, ...] = tuple(layers) if isinstance(layers, _COLLECTIONS) else (layers,)
    for layer in found:
        if type(layer) is not Layer:
            raise FilterError(f"a filter's layers must each be a Layer, got {checks.show(layer)}. {_advice(layer)}")
    return found


def _checked_ignore(ignore: object) -> Body | None:
    if ignore is None or isinstance(ignore, Body):
        return ignore
    raise FilterError(
        f"a filter's ignore must be one Body, got {checks.show(ignore)}. By design a filter cannot ignore several "
        "bodies, nor select by entity id: use world.body(entity), or give the bodies a layer of their own"
    )
