"""Adds up each constraint's impulse over the substeps of a step. Twin of joints.c."""

from ecs_physics.engine.chipmunk import Pointer, ffi, lib
from ecs_physics.engine.portable.contacts import ContactLog, callback


class JointTallies(ContactLog):
    def tally(self, constraint: int, /) -> None:
        lib.cpConstraintSetPostSolveFunc(ffi.cast("cpConstraint *", constraint), _ADD_IMPULSE)


def _add_impulse(constraint: Pointer, space: Pointer) -> None:
    tally = ffi.cast("double *", lib.cpConstraintGetUserData(constraint))
    stamp = ffi.from_handle(lib.cpSpaceGetUserData(space)).stamp
    if tally[0] != stamp:
        tally[0:3] = stamp, 0, 0
    tally[1] += abs(lib.cpConstraintGetImpulse(constraint))
    tally[2] += 1


_ADD_IMPULSE = callback("cpConstraintPostSolveFunc", _add_impulse)
