"""Reads rows of touches from bytes, in which form a step gives its events. Only what is asked for becomes an object."""

import struct
from typing import Any

import numpy as np

from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.engine.tables import TOUCH, packer_of

_OFFSETS: dict[str, int] = {name: field[1] for name, field in dict(TOUCH.fields or ()).items()}
_KEY = "id_a", "id_b", "sensor_part"
_TOUCH = "part_a", "part_b", "layer_a", "layer_b", "point", "normal", "speed", "velocity_a", "velocity_b"

ROW_SIZE = TOUCH.itemsize


def reader_of(*names: str) -> struct.Struct:
    """Return the format of a row that skips all but some fields, which must be given in the row's order."""
    codes, end = "=", 0
    for name in names:
        codes += f"{_OFFSETS[name] - end}x{packer_of(np.dtype([(name, TOUCH[name])])).format[1:]}"
        end = _OFFSETS[name] + TOUCH[name].itemsize
    return struct.Struct(f"{codes}{ROW_SIZE - end}x")


KEY, NUMBERS, WHOLE = reader_of(*_KEY), reader_of(*_TOUCH), struct.Struct(f"{ROW_SIZE}s")
_KEY_AND_NUMBERS = reader_of(*_KEY, *_TOUCH)


def row_of(key: PairKey, touch: Touch | tuple[Any, ...]) -> bytes:
    """Return a row that has a key and the numbers of a `Touch`, and zeros for the rest."""
    return _KEY_AND_NUMBERS.pack(*key, *touch)
