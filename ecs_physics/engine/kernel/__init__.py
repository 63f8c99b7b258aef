"""Chooses between the compiled kernel and its portable twin."""

import functools
import os
import warnings

from ecs_physics.engine import chipmunk, tables
from ecs_physics.engine.protocol import Copies, Kernel


def _load() -> tuple[type[Kernel] | None, str]:
    """The compiled kernel's class, or None and what to do about it."""
    if os.environ.get("ECS_PHYSICS_KERNEL") == "0":
        return None, "ECS_PHYSICS_KERNEL=0 turns it off, so unset that"
    try:
        from ecs_physics.engine.kernel import _native
    except ImportError:
        return None, "it was not built, so install a C compiler and Python's headers, then reinstall ecs-physics"
    if getattr(_native, "fingerprint", int)() != tables.fingerprint():
        return None, "it was built from other sources, so reinstall ecs-physics"
    assumptions = _native.assumptions()
    if wrong := chipmunk.mismatches(assumptions):
        return None, f"this pymunk does not declare what it calls ({wrong[0]}), so {chipmunk.REMEDY}"
    _native.bind(chipmunk.addresses(assumptions))
    return _native.Kernel, ""


chipmunk.check_behaviour()
_NATIVE, _REMEDY = _load()

accelerated: bool = _NATIVE is not None
"""Whether the compiled kernel is in use."""


def new_kernel() -> Kernel:
    """The kernel for a new space."""
    if _NATIVE is not None:
        return _NATIVE()
    from ecs_physics.engine.portable import PortableKernel

    if not accelerated:
        _warn_once()
    return PortableKernel()


def copies_type_for(kernel: Kernel) -> type[Copies]:
    """The class of copies that can work in spaces with this sort of kernel."""
    if accelerated:
        from ecs_physics.engine.kernel import _native

        if isinstance(kernel, _native.Kernel):
            return _native.Copies
    from ecs_physics.engine.portable.batch import PortableCopies

    return PortableCopies


@functools.cache
def _warn_once() -> None:
    message = f"ecs_physics is running without its compiled kernel, so it is about a hundred times as slow: {_REMEDY}"
    warnings.warn(message, RuntimeWarning, stacklevel=2)
