"""Chooses between the compiled kernel and its portable twin."""

import functools
import importlib
import os
import warnings
from typing import Any

from ecs_physics.engine.chipmunk import address_of, ffi, lib
from ecs_physics.engine.protocol import Kernel


def mismatches(assumptions: str) -> list[str]:
    """The lines of the kernel's assumptions about pymunk that pymunk's own declarations contradict."""
    return [line for line in assumptions.splitlines() if not _holds(*line.split(";"))]


def _holds(kind: str, name: str, expected: str) -> bool:
    try:
        if kind == "function":
            return bool(ffi.typeof(getattr(lib, name)) is ffi.typeof(expected))
        if kind == "size":
            return bool(ffi.sizeof(name) == int(expected))
        if kind == "offset":
            return bool(ffi.offsetof(*name.split(".")) == int(expected))
        return bool(getattr(lib, name) == int(expected))
    except (AttributeError, KeyError, ffi.error):
        return False


def _load() -> tuple[Any, str]:
    """The compiled kernel's class, or None and what to do about it."""
    if os.environ.get("ECS_PHYSICS_KERNEL") == "0":
        return None, "ECS_PHYSICS_KERNEL=0 turns it off, so unset that"
    try:
        native = importlib.import_module(f"{__name__}._native")
    except ImportError:
        return None, "it was not built, so install a C compiler and Python's headers, then reinstall ecs-physics"
    assumptions = native.assumptions()
    if wrong := mismatches(assumptions):
        return None, f"this pymunk differs from the one it is for ({wrong[0]}), so install 'pymunk>=7.4,<7.5'"
    names = [line.split(";")[1] for line in assumptions.splitlines() if line.startswith("function")]
    native.bind({name: address_of(ffi.addressof(lib, name)) for name in names})
    return native.Kernel, ""


_NATIVE, _REMEDY = _load()

accelerated: bool = _NATIVE is not None
"""Whether the compiled kernel is in use."""


def kernel_class() -> type[Kernel]:
    """The kernel that new spaces get."""
    if _NATIVE is None:
        from ecs_physics.engine.portable import PortableKernel

        return PortableKernel
    compiled: type[Kernel] = _NATIVE
    return compiled


@functools.cache
def warn_if_slow() -> None:
    """Say how to get the fast path, once, at the first batch call without it."""
    if not accelerated:
        message = f"ecs_physics is running without its compiled kernel, so batch calls are slow: {_REMEDY}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
