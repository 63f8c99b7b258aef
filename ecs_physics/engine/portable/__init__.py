"""The kernel's twin in plain Python. It is the reference for the kernel, and stands in for it where it cannot be built.

Start with `dynamics/step.py`, which is a step from top to bottom, and with `world.py`, which holds what a step works
on. Files and functions have the names that they have in `kernel/`. What only saves time there has no twin here.

The two give the same bits, so a change to one must be made to the other. Three rules keep them equal:

- Every expression has the same operations in the same order as in C, and every constant that can be stored is a float.
- `min(a, b)` and `max(a, b)` are the kernel's `least` and `most`. They return `a` on a tie or a NaN, so the order of
  their arguments decides the sign of a zero.
- Vectors are complex numbers, but only `+` and `-` are used on them. `vector.py` has the rest, and says why.
"""

from ecs_physics.engine.portable.bindings import PortableKernel

__all__ = ["PortableKernel"]
