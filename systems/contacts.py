"""Turns the engine's touches into events."""

import numpy as np

from ecs_physics.components.body import Body
from ecs_physics.core.events import Contact, PairKey, Touch, turned
from ecs_physics.engine.protocol import TouchRecord
from ecs_physics.engine.tables import TOUCH, Table
from ecs_physics.systems.registry import Registry


class ContactTracker:
    """The engine counts what touches. This names the bodies, and passes on what characters have found."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.reported: dict[PairKey, list[Touch]] = {}
        """What characters found in the last step. The engine sees no contact across a character's skin."""
        self.departed: dict[int, Body] = {}
        """By id, the bodies that were destroyed since the last step, which the next step's `ended` may name."""
        self.last_stepped_id = 0
        """No later body has been in a step, and so none has a touch."""

    def report(self, own_id: int, other_id: int, touch: Touch) -> None:
        """Take a solid touch that lasts for the coming step only, as the body with `own_id` sees it."""
        key, touch = ((own_id, other_id, -1), touch) if own_id < other_id else ((other_id, own_id, -1), turned(touch))
        self.reported.setdefault(key, []).append(touch)

    def passes(self) -> Table:
        """What has been reported, as the engine takes it."""
        bodies, epoch = self._registry.bodies, self._registry.layers.epoch
        rows = [
            (
                *key, *touch[:4], epoch, complex(*touch[4:6]), complex(*touch[6:8]), touch[8], complex(*touch[9:11]),
                complex(*touch[11:]), 0.0, bodies[key[0]]._slot, bodies[key[1]]._slot, 0, 0,
            )
            for key, (touch, *_) in self.reported.items()
        ]  # fmt: skip
        return np.array(rows, TOUCH)

    def body_removed(self, body: Body) -> None:
        """Keep a destroyed body until its contacts have ended."""
        if body._id <= self.last_stepped_id:
            self.departed[body._id] = body

    def began(self, records: list[TouchRecord], step: int) -> list[Contact]:
        """The events for the touches that the engine has opened."""
        bodies, layers = self._registry.bodies, self._registry.layers.by_number
        return [
            Contact(bodies[key[0]], bodies[key[1]], key, touch, layers, step, impulse)
            for key, touch, _, impulse in records
        ]

    def ended(self, records: list[TouchRecord], step: int) -> list[Contact]:
        """The events for the touches that the engine has closed."""
        find, departed, layers = self._registry.bodies.get, self.departed, self._registry.layers.at
        return [
            Contact(find(key[0]) or departed[key[0]], find(key[1]) or departed[key[1]], key, touch, layers(epoch), step)
            for key, touch, epoch, _ in records
        ]
