"""The one place that imports pymunk's private names. The kernel calls pymunk's compiled library by their addresses."""

from typing import Any

import pymunk._chipmunk_cffi as _bindings

_ffi: Any = _bindings.ffi
_lib: Any = _bindings.lib


def mismatches(assumptions: str) -> list[str]:
    """The lines of the kernel's assumptions about pymunk that pymunk's own declarations contradict."""
    return [line for line in assumptions.splitlines() if not _holds(*line.split(";"))]


def addresses(assumptions: str) -> dict[str, int]:
    """The address of each function that the kernel's assumptions name."""
    names = [line.split(";")[1] for line in assumptions.splitlines() if line.startswith("function")]
    return {name: int(_ffi.cast("uintptr_t", _ffi.addressof(_lib, name))) for name in names}


def _holds(kind: str, name: str, expected: str) -> bool:
    try:
        if kind == "function":
            return bool(_ffi.typeof(getattr(_lib, name)) is _ffi.typeof(expected))
        return bool((_ffi.sizeof(name) if kind == "size" else _ffi.offsetof(*name.split("."))) == int(expected))
    except (AttributeError, KeyError, _ffi.error):
        return False
