"""The step, and reading and writing many bodies at once. Twin of bodies.c."""

import functools
import math

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.engine.chipmunk import Pointer, address_of, ffi, lib
from ecs_physics.engine.portable.contacts import ContactLog, callback, reraise
from ecs_physics.engine.protocol import (
    ANGLE,
    ANGULAR_VELOCITY,
    LOAD,
    MASS,
    PLACE,
    POSITION,
    VELOCITY,
    WIDTHS,
    Slots,
    StepLog,
)

RUNAWAY = 1e15

_GETTERS = {
    POSITION: lib.cpBodyGetPosition,
    ANGLE: lib.cpBodyGetAngle,
    VELOCITY: lib.cpBodyGetVelocity,
    ANGULAR_VELOCITY: lib.cpBodyGetAngularVelocity,
    LOAD: lib.cpBodyGetForce,
    MASS: lib.cpBodyGetMass,
    PLACE: lib.cpBodyGetPosition,
}


class BodyLoops(ContactLog):
    def _bodies(self, slots: Slots) -> list[Pointer]:
        addresses = self.table["address"][slots]
        if not addresses.all():
            raise IndexError("a slot holds no body")
        return [ffi.cast("cpBody *", address) for address in addresses.tolist()]

    def adopt(self, slot: int, /) -> None:
        row = self.table[slot].item()
        update = ffi.addressof(lib, "cpBodyUpdateVelocity") if row[3:6] == (1, 0, 0) else _ACCELERATE
        lib.cpBodySetVelocityUpdateFunc(ffi.cast("cpBody *", row[0]), update)

    def step(self, dt: float, stamp: int, /) -> StepLog | None:
        self.stamp = stamp
        slots, state = self._read_all()
        fresh = self.table["stamp"][slots] != stamp
        slots, state = slots[fresh], state[fresh]
        self.table["stamp"][slots] = stamp
        for column, name in enumerate(("previous_angle", "previous_x", "previous_y")):
            self.table[name][slots] = state[:, column]
        lib.cpSpaceStep(self.space, dt)
        reraise()
        slots, state = self._read_all()
        with np.errstate(all="ignore"):
            runaways = slots[~(np.abs(state[:, 1:]).sum(axis=1) <= RUNAWAY)]
        log = self.began, self.ended, runaways[self.table["motion"][runaways] != 0].tolist()
        self.began, self.ended = [], []
        return log if any(log) else None

    @functools.cached_property
    def _batch(self) -> tuple[Pointer, Pointer, Pointer]:
        integers = ffi.gc(lib.pmIntArrayNew(0), lib.pmIntArrayFree)
        floats = ffi.gc(lib.pmFloatArrayNew(0), lib.pmFloatArrayFree)
        fields = lib.BODY_ID | lib.ANGLE | lib.POSITION | lib.VELOCITY | lib.ANGULAR_VELOCITY
        return ffi.new("pmBatchedData *", (integers, floats, fields)), integers, floats

    def _read_all(self) -> tuple[Slots, Floats]:
        """Every body's slot, and its angle, position, velocity and spin, through pymunk's own loop in C."""
        batch, integers, floats = self._batch
        integers.num = floats.num = 0
        lib.cpSpaceEachBody(self.space, ffi.addressof(lib, "pmSpaceBodyGetIteratorFuncBatched"), batch)
        slots = np.frombuffer(ffi.buffer(integers.arr, integers.num * ffi.sizeof("uintptr_t")), np.uintp)
        return slots.astype(np.int64), np.frombuffer(ffi.buffer(floats.arr, 8 * floats.num)).reshape(-1, 6)

    def gather(self, field: int, slots: Slots, values: Floats, /) -> None:
        bodies = self._bodies(slots)
        found = list(map(_GETTERS[field], bodies))
        if WIDTHS[field] == 1:
            values[:] = found
        else:
            values[:, 0], values[:, 1] = [pair.x for pair in found], [pair.y for pair in found]
        if field == LOAD:
            values[:, 2] = list(map(lib.cpBodyGetTorque, bodies))

    def scatter(self, field: int, slots: Slots, values: Floats, /) -> None:
        for body, value in zip(self._bodies(slots), values.tolist(), strict=True):
            if field == VELOCITY:
                lib.cpBodySetVelocity(body, value)
            elif field == ANGULAR_VELOCITY:
                lib.cpBodySetAngularVelocity(body, value)
            elif field == LOAD:
                lib.cpBodySetForce(body, value[:2])
                lib.cpBodySetTorque(body, value[2])
            else:
                position = lib.cpBodyGetPosition(body)
                if field == ANGLE:
                    lib.cpBodySetAngle(body, value)
                elif field == POSITION and value != [position.x, position.y]:
                    lib.cpBodyUpdatePosition(body, 0.0)
                lib.cpBodySetPosition(body, position if field == ANGLE else value)
                lib.cpSpaceReindexShapesForBody(self.space, body)


def _accelerate(body: Pointer, gravity: Pointer, _: float, dt: float) -> None:
    table = ffi.from_handle(lib.cpSpaceGetUserData(lib.cpBodyGetSpace(body))).table
    scale, linear_damping, angular_damping = table[address_of(lib.cpBodyGetUserData(body))].item()[3:6]
    linear, angular = math.exp(-linear_damping * dt), math.exp(-angular_damping * dt)
    velocity, drag = lib.cpBodyGetVelocity(body), (linear - angular) / dt
    pull = gravity.x * scale + velocity.x * drag, gravity.y * scale + velocity.y * drag
    lib.cpBodyUpdateVelocity(body, pull, angular, dt)


_ACCELERATE = callback("cpBodyVelocityFunc", _accelerate)
