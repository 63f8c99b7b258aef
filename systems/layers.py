"""The system that keeps a world's layers in snapshots."""

from typing import NamedTuple

from ecs_physics.core.layers import LAYER_COUNT, ByNumber, LayerKey, LayerTable, keys_in
from ecs_physics.systems.base import Kept, Restoring, System, Validated, are_distinct, require


class LayersRecord(NamedTuple):
    """The live layers in creation order, and the fields of `LayerTable` that have these names."""

    layers: tuple[LayerKey, ...] = ()
    epoch: int = 0
    epochs: tuple[tuple[int, tuple[LayerKey, ...]], ...] = ()


class LayerSystem(System[LayersRecord]):
    """Captures and restores the table of layers, at no cost while that stays the same."""

    key, record_type = "layers", LayersRecord
    in_batches = True

    def __init__(self, table: LayerTable) -> None:
        self._table = table
        self._last: tuple[ByNumber, LayersRecord] = table.by_number, LayersRecord()

    def clear(self) -> None:
        self._table.reset(())

    def capture(self, kept: Kept) -> LayersRecord:
        table = self._table
        if self._last[0] is not table.by_number:
            epochs = tuple((epoch, keys_in(layers)) for epoch, layers in sorted(table.epochs.items()))
            self._last = table.by_number, LayersRecord(tuple(table.keys()), table.epoch, epochs)
        kept[self] = table.by_number, table.epochs
        return self._last[1]

    @classmethod
    def validate(cls, record: LayersRecord, known: Validated) -> LayersRecord:
        require(all(map(are_layers, (record.layers, *dict(record.epochs).values()))), "a layer")
        require(are_distinct(key[2] for key in record.layers) and 0 <= record.epoch < 1 << 31, "the layers")
        known.layers.update(record.layers)
        return record

    def restore(self, record: LayersRecord, restoring: Restoring) -> None:
        table = self._table
        if self._last[0] is table.by_number and self._last[1] == record:
            return
        if restoring.by_name:
            table.adopt_by_name(record.layers)
        # A body whose layer gets another number has changed, though its record may not have.
        handles = {key: table.handle(key) for key in record.layers}
        restoring.everything |= any(layer.alive and layer.number != key[0] for key, layer in handles.items())
        table.reset(record.layers)
        table.epoch, table.epochs = record.epoch, {epoch: table.table_of(keys) for epoch, keys in record.epochs}
        self._last = table.by_number, record


def are_layers(keys: tuple[LayerKey, ...]) -> bool:
    """Say whether some keys from bytes could be those of one world's layers at one moment."""
    return are_distinct(key[0] for key in keys) and all(
        1 <= key[0] <= LAYER_COUNT and key[1] > 0 and key[2] for key in keys
    )
