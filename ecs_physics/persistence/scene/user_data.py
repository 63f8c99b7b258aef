"""Refuses user data that would not come back from a scene file as it went in."""

import math
import re
from enum import Enum

from ecs_physics.core import checks
from ecs_physics.core.level_object import LevelObject
from ecs_physics.persistence.scene.disk import MAX_BYTES, TOO_LARGE
from ecs_physics.persistence.scene.faults import Fault, Flaw, Within
from ecs_physics.persistence.scene.text import MAX_DEPTH

_DEEPEST = MAX_DEPTH - 3
"""The scene, its list of bodies and the body are around it."""
_LARGEST_INTEGER = 10**600
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def check_text(text: str) -> str:
    """Text that UTF-8 can hold."""
    if not text.isascii() and _HALF_A_CHARACTER.search(text):
        raise Fault(f"{checks.show(text)} holds half of a Unicode surrogate pair")
    return text


class UserDataCheck:
    """Looks at each list and dict once, however often it is shared, and adds up the least that they would take."""

    def __init__(self) -> None:
        self._size = 0
        self._measured: dict[int, tuple[int, int]] = {}
        self._open: set[int] = set()
        self._in_level_object = False
        self.has_level_objects = False

    def add(self, value: object) -> None:
        """Raise unless one more value is plain JSON or `LevelObject`s, and still fits into the file."""
        self._size += self._measure(value)[0]
        if self._size > MAX_BYTES:
            raise Fault(TOO_LARGE)

    def _measure(self, value: object) -> tuple[int, int]:
        """The least number of bytes, and the depth."""
        if isinstance(value, Flaw):
            raise Fault(value.cause)
        if isinstance(value, (list, dict)):
            size, depth = self._measured.get(id(value)) or self._measure_inside(value)
            _refuse_deeper(len(self._open) + depth)
            return size, depth
        if type(value) is LevelObject and not self._in_level_object:
            return self._measure_level_object(value)
        if isinstance(value, Enum) or not (value is None or isinstance(value, (str, int, float))):
            advice = "a list" if isinstance(value, (tuple, set, frozenset)) else "text, numbers, lists and dicts"
            raise Fault(f"{checks.show(value)} is of type {type(value).__name__}, which is not JSON; use {advice}")
        if isinstance(value, float) and not math.isfinite(value):
            raise Fault(f"a number in JSON must be finite, got {value}")
        if isinstance(value, int) and abs(value) >= _LARGEST_INTEGER:
            raise Fault("the number is too large")
        return len(check_text(value)) + 2 if isinstance(value, str) else 1, 0

    def _measure_level_object(self, item: LevelObject) -> tuple[int, int]:
        self.has_level_objects = self._in_level_object = True
        fields = {name: getattr(item, name) for name in ("layer_name", "id", "name", "type", "properties")}
        size, depth = self._measure_inside(fields)  # type: ignore[arg-type]
        del self._measured[id(fields)]
        self._in_level_object = False
        _refuse_deeper(depth + 1)
        return size, 0

    def _measure_inside(self, value: list[object] | dict[object, object]) -> tuple[int, int]:
        if id(value) in self._open:
            raise Fault("it holds itself, which JSON cannot")
        self._open.add(id(value))
        _refuse_deeper(len(self._open))
        size, depth = 2, 0
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(key, str if isinstance(value, dict) else int) or isinstance(key, Enum):
                raise Fault(f"a key in JSON must be plain text, got {checks.show(key)}")
            size += len(check_text(key)) if isinstance(key, str) else 0
            with Within(key):
                inner_size, inner_depth = self._measure(item)
            size, depth = size + inner_size, max(depth, inner_depth)
        self._open.remove(id(value))
        self._measured[id(value)] = size, depth + 1
        return size, depth + 1


def _refuse_deeper(depth: int) -> None:
    if depth > _DEEPEST:
        raise Fault(f"user data may be nested at most {_DEEPEST} deep")
