"""The state that pymunk keeps but has no functions for, which an exact restore needs.

That is a body's pending push-out and idle time, and a joint's impulse. Pymunk declares no layout for bodies or
joints, so none is assumed: each field is found by experiment, in memory of our own, the first time it is needed.
"""

import functools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ecs_physics.core.errors import PhysicsError
from ecs_physics.engine.chipmunk import Pointer, ffi, lib
from ecs_physics.engine.protocol import Records

SPEEDS = ("vx", "vy", "spin", "push_x", "push_y", "push_spin")
BODY_STATE = np.dtype([(name, "f8") for name in ("x", "y", "angle", *SPEEDS, "fx", "fy", "torque", "idle")])
"""x and y are of the centre of mass."""

_ROOM = 1024


def read_bodies(bodies: Sequence[Pointer]) -> Records:
    """A row of BODY_STATE for each body."""
    return np.frombuffer(_memory_of(bodies), _body_layout()).astype(BODY_STATE)


def write_bodies(bodies: Sequence[Pointer], state: Records) -> None:
    """Set each body's state, and leave the rest of its memory as it is."""
    memory, layout = memoryview(bytearray(_memory_of(bodies))), _body_layout()
    fields, size = np.frombuffer(memory, layout), layout.itemsize
    for name in BODY_STATE.names or ():
        fields[name] = state[name]
    for at, body in zip(range(0, len(memory), size), bodies, strict=True):
        ffi.memmove(body, memory[at : at + size], size)


def impulse_fields(constraint: Pointer, kind: str) -> list[Pointer]:
    """Pointers to the one or two numbers of a constraint's accumulated impulse."""
    start = ffi.cast("char *", constraint)
    return [ffi.cast("double *", start + offset) for offset in _impulse_offsets(kind)]


def _memory_of(bodies: Sequence[Pointer]) -> bytes:
    size, buffer = _body_layout().itemsize, ffi.buffer
    return b"".join([buffer(body, size) for body in bodies])


def _numbers_in(memory: Pointer) -> dict[int, float]:
    data = ffi.buffer(memory)[:]
    return {at: struct.unpack_from("d", data, at)[0] for at in range(0, _ROOM - 8, ffi.alignof("cpVect"))}


def _new_body() -> tuple[Pointer, Pointer]:
    memory = ffi.new("double[]", _ROOM // 8)
    return memory, lib.cpBodyInit(ffi.cast("cpBody *", memory), 1.0, 1.0)


def _number_at(memory: Pointer, offset: int) -> Pointer:
    return ffi.cast("double *", ffi.cast("char *", memory) + offset)


def _only(offsets: list[int], count: int, what: str) -> list[int]:
    if len(offsets) != count:
        raise PhysicsError(f"this build of pymunk keeps {what} in an unknown way; install 'pymunk>=7.4,<7.5'")
    return offsets


@functools.cache
def _body_layout() -> np.dtype[Any]:
    memory, body = _new_body()
    blanks = [at for at, value in _numbers_in(memory).items() if value == 0]
    lib.cpBodySetCenterOfGravity(body, (0.5, 0.5))  # Sets the centre's position apart from the origin's.
    lib.cpBodySetPosition(body, (10.5, 11.5))
    lib.cpBodySetAngle(body, 13.0)
    lib.cpBodySetVelocity(body, (14.0, 15.0))
    lib.cpBodySetAngularVelocity(body, 16.0)
    lib.cpBodySetForce(body, (17.0, 18.0))
    lib.cpBodySetTorque(body, 19.0)
    marks = dict(zip(("x", "y", "angle", "vx", "vy", "spin", "fx", "fy", "torque"), range(11, 20), strict=True))
    numbers = _numbers_in(memory).items()
    found = {name: [at for at, value in numbers if value == mark] for name, mark in marks.items()}

    found["idle"] = [at for at in blanks if _after_poking(at, math.inf, _is_static)]
    for name, moved in {"push_x": (1, 0, 0), "push_y": (0, 1, 0), "push_spin": (0, 0, 1)}.items():
        found[name] = [at for at in blanks if _after_poking(at, 1.0, _pushed_out) == moved]
    names = BODY_STATE.names or ()
    offsets = [_only(found[name], 1, f"a body's {name}")[0] for name in names]
    return np.dtype({"names": names, "formats": ["f8"] * len(names), "offsets": offsets})


def _after_poking(offset: int, value: float, observe: Callable[[Pointer, Pointer], object]) -> object:
    """What a fresh body shows with one number changed. The observers call nothing that follows a pointer."""
    memory, body = _new_body()
    number = _number_at(memory, offset)
    number[0] = value
    return observe(body, number)


def _is_static(body: Pointer, _: Pointer) -> bool:
    return bool(lib.cpBodyGetType(body) == lib.CP_BODY_TYPE_STATIC)


def _pushed_out(body: Pointer, number: Pointer) -> tuple[float, float, float] | None:
    """A push-out moves the body as a velocity does, but is used up."""
    lib.cpBodyUpdatePosition(body, 1.0)
    position = lib.cpBodyGetPosition(body)
    return (position.x, position.y, lib.cpBodyGetAngle(body)) if number[0] == 0 else None


_SAMPLES: dict[str, tuple[int, tuple[object, ...]]] = {
    "PivotJoint": (2, ((0, 0), (0, 0))),
    "PinJoint": (1, ((0, 0), (1, 0))),
    "SlideJoint": (1, ((0, 0), (1, 0), 0, 1)),
    "DampedSpring": (1, ((0, 0), (1, 0), 1, 1, 1)),
    "GearJoint": (1, (0, 1)),
    "RotaryLimitJoint": (1, (0, 1)),
    "SimpleMotor": (1, (0,)),
}


@functools.cache
def _impulse_offsets(kind: str) -> list[int]:
    count, arguments = _SAMPLES[kind]
    (_kept, body), memory = _new_body(), ffi.new("double[]", _ROOM // 8)
    getattr(lib, f"cp{kind}Init")(ffi.cast(f"cp{kind} *", memory), body, body, *arguments)
    offsets = []
    for at in [at for at, value in _numbers_in(memory).items() if value == 0]:
        number = _number_at(memory, at)
        number[0] = 3.0
        if lib.cpConstraintGetImpulse(ffi.cast("cpConstraint *", memory)) == 3.0:
            offsets.append(at)
        number[0] = 0.0
    return _only(offsets, count, f"a {kind}'s impulse")
