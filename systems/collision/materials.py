"""The system that keeps the materials of pairs of layers."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ecs_physics.core import checks
from ecs_physics.core.declarations import not_negative, or_none
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import LAYER_COUNT, Layer
from ecs_physics.core.motion import Motion
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System, Validated, are_distinct, require


class LayerMaterial(NamedTuple):
    """What the contacts between two layers have in place of their shapes' mixed values. None leaves one mixed."""

    friction: float | None = None
    """The coefficient of friction between the two layers."""
    restitution: float | None = None
    """The share of the speed of approach that a bounce between them keeps."""


MIXED = LayerMaterial()
MaterialsRecord: TypeAlias = tuple[tuple[tuple[int, int], LayerMaterial], ...]
"""The numbers of two layers, with the lower first, and their material. They are sorted."""


def checked_layer_material(friction: object, restitution: object) -> LayerMaterial:
    """Check a material's values."""
    check = or_none(not_negative)
    return LayerMaterial(check("friction", friction), check("restitution", restitution))


class LayerMaterials(System[MaterialsRecord]):
    """Keeps the materials. The engine looks them up when it makes a contact."""

    key, record_type = "layer_materials", MaterialsRecord
    in_batches = True

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.record: MaterialsRecord = ()

    def get(self, a: Layer, b: Layer) -> LayerMaterial:
        """Return the material of two layers."""
        return dict(self.record).get(_pair_of(a, b), MIXED)

    def set(self, a: Layer, b: Layer, material: LayerMaterial) -> None:
        """Give two layers a material, which also holds for the contacts that they have already."""
        if material != self.get(a, b):
            materials = dict(self.record) | {_pair_of(a, b): material}
            atomically(self._change, tuple(sorted(each for each in materials.items() if each[1] != MIXED)), (a, b))

    def _change(self, record: MaterialsRecord, layers: tuple[Layer, ...]) -> None:
        table = np.full((LAYER_COUNT, LAYER_COUNT, 2), -1.0)
        for (a, b), material in record:
            table[a - 1, b - 1] = table[b - 1, a - 1] = [-1.0 if each is None else each for each in material]
        self._registry.space.set_materials(table.tobytes() if record else b"")
        self.record = record
        for body in self._registry.bodies.by_id.values() if layers else ():
            if body.layer in layers and body.options.motion != Motion.STATIC:
                body.live().disturb()

    def capture(self, kept: Kept) -> MaterialsRecord:
        return self.record

    @classmethod
    def validate(cls, record: MaterialsRecord, known: Validated) -> MaterialsRecord:
        numbers, pairs = {key[0] for key in known.layers}, [pair for pair, _ in record]
        require(are_distinct(pairs) and all(a <= b and {a, b} <= numbers for a, b in pairs), "a material's layers")
        require(all(each is None or 0 <= each <= checks.LIMIT for _, own in record for each in own), "a material")
        return record

    def restore(self, record: MaterialsRecord, restoring: Restoring) -> None:
        if record != self.record:
            atomically(self._change, record, ())


def _pair_of(a: Layer, b: Layer) -> tuple[int, int]:
    return min(a.number, b.number), max(a.number, b.number)
