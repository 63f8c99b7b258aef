"""Making a body and its shapes. Twin of creation.c."""

import math
from typing import Any

from ecs_physics.engine.chipmunk import Pointer, address_of, ffi, lib
from ecs_physics.engine.model import HEADER
from ecs_physics.engine.portable.bodies import BodyLoops
from ecs_physics.engine.table import DYNAMIC, STATIC


class Creation(BodyLoops):
    def create_body(self, slot: int, entity: int, dynamics: tuple[Any, ...], start: tuple[Any, ...], /) -> int:
        (motion, mass, moment, centre, *forces), (position, angle, velocity, spin) = dynamics, start
        if motion == DYNAMIC:
            body = lib.cpBodyNew(mass, moment)
            lib.cpBodySetCenterOfGravity(body, centre)
        else:
            body = lib.cpBodyNewStatic() if motion == STATIC else lib.cpBodyNewKinematic()
        spins = motion != STATIC and moment != math.inf
        self.table[slot] = (address_of(body), entity, 0, *forces, 0.0, 0.0, 0.0, motion, spins)
        lib.cpBodySetUserData(body, ffi.cast("void *", slot))
        lib.cpBodySetAngle(body, angle)
        lib.cpBodySetPosition(body, position)
        if motion != STATIC:
            lib.cpBodySetVelocity(body, velocity)
        if spins:
            lib.cpBodySetAngularVelocity(body, spin)
        self.adopt(slot)
        lib.cpSpaceAddBody(self.space, body)
        return address_of(body)

    def create_shapes(
        self, slot: int, first_id: int, pieces: memoryview, starts: list[int], filters: list[tuple[int, int, int]], /
    ) -> tuple[int, ...]:
        body, base = ffi.cast("cpBody *", int(self.table["address"][slot])), ffi.from_buffer("double[]", pieces)
        lib.cpSpaceSetShapeIDCounter(self.space, first_id)
        return tuple(address_of(lib.cpSpaceAddShape(self.space, _shape(base + at, body, filters))) for at in starts)


def _shape(piece: Pointer, body: Pointer, filters: list[tuple[int, int, int]]) -> Pointer:
    size, _, part, sensor, _, radius, _, _, _, _, friction, kind, count, _, _ = ffi.unpack(piece, HEADER)
    core = ffi.cast("cpVect *", piece + int(size - 2 * count))
    if count == 1:
        shape = lib.cpCircleShapeNew(body, radius, core[0])
    elif count == 2:
        shape = lib.cpSegmentShapeNew(body, core[0], core[1], radius)
    else:
        shape = lib.cpPolyShapeNewRaw(body, int(count), core, radius)
    lib.cpShapeSetUserData(shape, piece)
    lib.cpShapeSetFriction(shape, friction)
    lib.cpShapeSetSensor(shape, bool(sensor))
    lib.cpShapeSetCollisionType(shape, int(kind))
    lib.cpShapeSetFilter(shape, filters[int(part)])
    return shape
