"""The one place that imports pymunk's private names.

The engine calls pymunk's compiled library without pymunk's Python classes, which cost more than the library's
own work at every spawn, contact and restore. So the engine frees what it allocates, in `Space` and `Rigid`.
"""

from typing import Any, TypeAlias

import pymunk._chipmunk_cffi as _bindings

__all__ = ["ALL_BITS", "Pointer", "address_of", "ffi", "lib"]

ffi: Any = _bindings.ffi
lib: Any = _bindings.lib

Pointer: TypeAlias = Any

ALL_BITS = 0xFFFF_FFFF


def address_of(pointer: Pointer) -> int:
    """A pointer as an integer."""
    return int(ffi.cast("uintptr_t", pointer))
