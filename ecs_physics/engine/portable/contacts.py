"""The hooks that write down which pieces begin and cease to touch. Twin of contacts.c."""

import math
from collections.abc import Callable

import numpy as np

from ecs_physics.engine.arbiters import closing_speeds, manifold_of, set_status, status_of
from ecs_physics.engine.chipmunk import Pointer, address_of, ffi, lib
from ecs_physics.engine.one_way import is_solid_at
from ecs_physics.engine.placed import placed_of, record_of
from ecs_physics.engine.protocol import JUDGED, LOGGED, PLAIN, UNSETTLED, WATCHED, Judge, PairKey, Records, Touch
from ecs_physics.engine.table import ROW

_waiting: list[BaseException] = []


def callback(signature: str, function: Callable[..., None]) -> Pointer:
    """A Python function that pymunk can call. Its exceptions, which cffi would swallow, wait for `reraise`."""
    return ffi.callback(signature, function, onerror=lambda _, error, __: _waiting.append(error))


def reraise() -> None:
    """Raise the first exception that a callback has met."""
    if _waiting:
        error = _waiting[0]
        _waiting.clear()
        raise error


def key_of(arbiter: Pointer) -> tuple[PairKey, bool]:
    """The pair's key, and whether that turns the arbiter's order round."""
    a, b = record_of(arbiter.a), record_of(arbiter.b)
    id_a, id_b = lib.cpShapeGetFilter(arbiter.a).group, lib.cpShapeGetFilter(arbiter.b).group
    if b.sensor or (not a.sensor and id_b < id_a):
        return (id_b, id_a, b.part if b.sensor else -1), True
    return (id_a, id_b, a.part if a.sensor else -1), False


class ContactLog:
    """The part of the kernel that every other part builds on."""

    def __init__(self, space: int, bounce_threshold: float, judge: Judge, /) -> None:
        self.space: Pointer = ffi.cast("cpSpace *", space)
        self.table: Records = np.zeros(0, ROW)
        self.stamp = 0
        self.began: list[tuple[PairKey, Touch]] = []
        self.ended: list[PairKey] = []
        self._bounce_threshold, self._judge = bounce_threshold, judge
        self._handle = ffi.new_handle(self)
        lib.cpSpaceSetUserData(self.space, self._handle)
        self.hook_contacts()

    def close(self) -> None:
        self.space = self._handle = None

    def use_table(self, rows: Records, /) -> None:
        self.table = rows

    def hook_contacts(self) -> None:
        handler = lib.cpSpaceAddGlobalCollisionHandler(self.space)
        handler.beginFunc, handler.separateFunc, handler.userData = _BEGIN, _SEPARATE, self._handle
        for kind in (JUDGED, WATCHED):
            handler = lib.cpSpaceAddWildcardHandler(self.space, kind)
            handler.preSolveFunc, handler.userData = _PRE_SOLVE, self._handle

    def on_begin(self, arbiter: Pointer) -> None:
        if not status_of(arbiter) and _kinds(arbiter) == (PLAIN, PLAIN):
            if arbiter.n.x == 0 and arbiter.n.y == 0:
                self._judge(address_of(arbiter))
            self._log_begin(arbiter)

    def on_separate(self, arbiter: Pointer) -> None:
        if status_of(arbiter) == LOGGED:
            self.ended.append(key_of(arbiter)[0])
        set_status(arbiter, 0)

    def on_pre_solve(self, arbiter: Pointer) -> None:
        kinds, status = _kinds(arbiter), status_of(arbiter)
        if (arbiter.swapped and kinds[0] != PLAIN) or status == UNSETTLED:
            return
        if status == LOGGED and WATCHED not in kinds and _is_square_on(arbiter):
            return
        touching = arbiter.processCollision = self._judge(address_of(arbiter))
        if touching and status != LOGGED:
            self._log_begin(arbiter)
        if not touching and status == LOGGED:
            self.on_separate(arbiter)

    def _log_begin(self, arbiter: Pointer) -> None:
        a, b = placed_of(arbiter.a), placed_of(arbiter.b)
        if a.piece.sensor and b.piece.sensor:
            return
        share = 0.5 + 0.5 * ((lib.cpBodyGetMass(b.body) == math.inf) - (lib.cpBodyGetMass(a.body) == math.inf))
        manifold = manifold_of(arbiter)
        x = y = 0.0
        for (ax, ay), (bx, by) in zip(manifold.on_a, manifold.on_b, strict=True):
            x += ax * (1 - share) + bx * share
            y += ay * (1 - share) + by * share
        speed = max(0.0, *closing_speeds(arbiter, manifold))
        if speed >= self._bounce_threshold:
            arbiter.e = max(a.piece.restitution, b.piece.restitution)
        key, turn = key_of(arbiter)
        if turn:
            a, b, manifold = b, a, manifold.turned()
        point = x / arbiter.count, y / arbiter.count
        self.began.append((key, (a.piece.part, b.piece.part, a.layer, b.layer, *point, *manifold.normal, speed)))
        set_status(arbiter, LOGGED)


def _kinds(arbiter: Pointer) -> tuple[int, int]:
    return lib.cpShapeGetCollisionType(arbiter.a), lib.cpShapeGetCollisionType(arbiter.b)


def _is_square_on(arbiter: Pointer) -> bool:
    a, b, manifold = placed_of(arbiter.a), placed_of(arbiter.b), manifold_of(arbiter)
    return (a.piece.sensor or b.piece.sensor) or all(
        any(placed.faces_outward(point, seen.normal) for point in seen.on_a) and is_solid_at(placed, seen.normal)
        for placed, seen in ((a, manifold), (b, manifold.turned()))
    )


def _hook(method: Callable[[ContactLog, Pointer], None]) -> Pointer:
    return callback("cpCollisionBeginFunc", lambda arbiter, _, log: method(ffi.from_handle(log), arbiter))


_BEGIN, _SEPARATE, _PRE_SOLVE = map(_hook, (ContactLog.on_begin, ContactLog.on_separate, ContactLog.on_pre_solve))
