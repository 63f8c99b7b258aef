"""What is alive in a world. Every system reads it."""

import weakref
from collections.abc import Callable
from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.errors import StaleHandleError
from ecs_physics.core.handles import Slots, foreign
from ecs_physics.core.layers import LayerTable
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space
from ecs_physics.systems.context import EsperContext


class Registry:
    """The bodies and the layers, with the space and the esper context that they live in."""

    def __init__(self, space: Space, context: EsperContext, reduce: Callable[[str, int], tuple[Any, ...]]) -> None:
        self.space, self.context, self.reduce = space, context, reduce
        self.layers = LayerTable(reduce)
        self.bodies: dict[int, Body] = {}
        """By id, in creation order."""
        self.names: dict[str, Body] = {}
        self.slots = Slots()
        self.last_id = 0
        self.deaths = 0
        """Grows whenever a body may have gone, so that a group need not check its members each time."""
        self.departed: weakref.WeakValueDictionary[object, Any] = weakref.WeakValueDictionary()
        """Destroyed bodies and joints that someone still holds, by identity, for a restore to revive."""
        self.closed = False

    def check_open(self) -> None:
        """Raise if the world was closed."""
        if self.closed:
            raise StaleHandleError(
                "this World was closed or dropped, and all in it was destroyed; keep it or make a new one"
            )

    def own(self, name: str, body: object) -> Rigid:
        """An argument that must be a live body of this world."""
        if type(body) is not Body:
            raise checks.refuse(name, "a Body", body)
        rigid = body._rigid or body._live()
        if rigid.space is not self.space:
            raise foreign(name, body)
        return rigid
