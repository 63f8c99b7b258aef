"""Checks what the library assumes of the installed pymunk, and finds the functions of it that the kernel calls.

This is the one place that uses pymunk's private names.
"""

from collections.abc import Callable
from typing import Any

import pymunk

REMEDY = 'run: pip install --force-reinstall "pymunk>=6.9,<=7.4.0"'
"""What to do about a pymunk that fails a check. It names the versions that have been tested, not all that may do."""


def check_behaviour() -> None:
    """Raise `ImportError` if pymunk does not act as the kernel, the twin and the triangle test all need it to."""
    for need, probe in _PROBES.items():
        problem = ImportError(f"ecs_physics needs a pymunk whose {need}. Version {pymunk.version} fails, so {REMEDY}")
        try:
            holds = probe()
        except Exception as error:
            raise problem from error
        if not holds:
            raise problem


def mismatches(assumptions: str) -> list[str]:
    """The lines of the kernel's assumptions about pymunk that pymunk's own declarations contradict."""
    return [line for line in assumptions.splitlines() if not _is_declared(*line.split(";"))]


def addresses(assumptions: str) -> dict[str, int]:
    """The address of each function that the kernel's assumptions name."""
    ffi, lib = _bindings()
    names = [line.split(";")[1] for line in assumptions.splitlines() if line.startswith("function")]
    return {name: int(ffi.cast("uintptr_t", ffi.addressof(lib, name))) for name in names}


def _bindings() -> tuple[Any, Any]:
    import pymunk._chipmunk_cffi as bindings  # The twin can do without it.

    return bindings.ffi, bindings.lib


def _is_declared(kind: str, name: str, expected: str) -> bool:
    try:
        ffi, lib = _bindings()
        if kind == "function":
            return bool(ffi.typeof(getattr(lib, name)) is ffi.typeof(expected))
        return bool((ffi.sizeof(name) if kind == "size" else ffi.offsetof(*name.split("."))) == int(expected))
    except Exception:  # The class of cffi's own errors is out of reach without the bindings.
        return False


def _vectors_are_pairs() -> bool:
    return tuple.__eq__(pymunk.Vec2d(x=1, y=2), (1, 2)) is True


def _searches_are_exact() -> bool:
    """The twin makes these calls, and they wrap the compiled functions that the kernel calls for the same ends."""
    space, hair = pymunk.Space(), 2.0**-40
    diagonal, dot = (pymunk.Segment(space.static_body, a, b, 0) for a, b in [((0, 0), (4, 2)), ((1, 1), (1, 1))])
    space.add(diagonal, dot)

    def finds(x: float, y: float, *expected: pymunk.Shape) -> bool:
        found = space.bb_query(pymunk.BB(x, y, x, y), pymunk.ShapeFilter())
        return sorted(map(id, found)) == sorted(map(id, expected))

    answers = [finds(4, 0, diagonal), finds(4 + hair, 0), finds(1, 1, diagonal, dot)]
    for a, b in [((5, 5), (9, 9)), ((6, 6), (7, 7))]:  # It moves away, and then shrinks within its old box.
        diagonal.unsafe_set_endpoints(a, b)
        space.reindex_shape(diagonal)
        answers += [finds(a[0], b[1], diagonal), finds(a[0] - hair, b[1]), finds(1, 1, dot)]
    space.remove(dot)
    answers.append(finds(1, 1))
    dot.unsafe_set_endpoints((3, 3), (3, 3))
    space.add(dot)
    return all(answers) and finds(3, 3, dot)


def _distances_are_signed() -> bool:
    hair = 2.0**-30
    for corners in ([(0, 0), (4, 0), (0, 4)], [(0, 0), (0, 4), (4, 0)]):
        triangle = pymunk.Poly(None, corners)
        triangle.update(pymunk.Transform.identity())
        if not all(abs(triangle.point_query((1, y)).distance / y + 1) < 1e-5 for y in (hair, -hair, 0.5, -2)):
            return False
    return True


_PROBES: dict[str, Callable[[], bool]] = {
    "Vec2d is a tuple of x and y": _vectors_are_pairs,
    "spaces find exactly the shapes that meet a box, as those are added, moved and removed": _searches_are_exact,
    "polygons give a point's signed distance in double precision": _distances_are_signed,
}
