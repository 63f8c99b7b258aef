"""Copies the contacts' state out of one space and into another. Twin of contact_state.c."""

from typing import Any

import numpy as np

from ecs_physics.engine.arbiters import arbiters_of, set_status, status_of
from ecs_physics.engine.chipmunk import Pointer, ffi, lib
from ecs_physics.engine.placed import record_of
from ecs_physics.engine.portable.contacts import ContactLog, callback, key_of, reraise
from ecs_physics.engine.protocol import LOGGED, SAVED_CONTACT, UNSETTLED, PairKey, Records

NO_TIME = 1e-30


class ContactState(ContactLog):
    def save_contacts(self) -> bytes:
        arbiters: list[Pointer] = []
        lib.cpSpaceEachCachedArbiter(self.space, _KEEP, ffi.new_handle(arbiters))
        reraise()
        for address in self.table["address"].tolist():
            body = ffi.cast("cpBody *", address)
            if address and lib.cpBodyIsSleeping(body):
                arbiters += arbiters_of(body)
        rows = sorted(_saved(arbiter) for arbiter in set(arbiters) if status_of(arbiter))
        return np.array(rows, SAVED_CONTACT).tobytes()

    def load_contacts(self, rows: Records, /) -> list[PairKey]:
        pieces, *columns = (rows[name].tolist() for name in SAVED_CONTACT.names or ())
        saved = dict(zip(map(tuple, pieces), zip(*columns, strict=True), strict=True))
        matches: list[tuple[Pointer, Any]] = []
        handler, context = lib.cpSpaceAddGlobalCollisionHandler(self.space), ffi.new_handle((saved, matches))
        handler.beginFunc, handler.userData = _RECOGNISE, context
        lib.cpSpaceStep(self.space, NO_TIME)
        self.hook_contacts()
        reraise()
        return [key_of(arbiter)[0] for arbiter, row in matches if _load(arbiter, row)]


def _name_pieces(arbiter: Pointer) -> tuple[tuple[int, ...], float]:
    """Both pieces, the older body's first, and the sign that this gives the normal."""
    a, b = ((lib.cpShapeGetFilter(shape).group, record_of(shape).number) for shape in (arbiter.a, arbiter.b))
    return (b + a, -1.0) if b < a else (a + b, 1.0)


def _saved(arbiter: Pointer) -> tuple[Any, ...]:
    pieces, sign = _name_pieces(arbiter)
    hashes, impulses = [0, 0], [(0.0, 0.0), (0.0, 0.0)]
    for i in range(arbiter.count):
        contact = arbiter.contacts[i]
        hashes[i], impulses[i] = contact.hash, (contact.jnAcc, contact.jtAcc)
    return pieces, status_of(arbiter), hashes, impulses, (sign * arbiter.n.x, sign * arbiter.n.y)


def _recognise(arbiter: Pointer, _: Pointer, context: Pointer) -> None:
    saved, matches = ffi.from_handle(context)
    row = saved.get(_name_pieces(arbiter)[0])
    arbiter.processCollision = row is not None and row[0] == LOGGED
    set_status(arbiter, UNSETTLED)
    matches.append((arbiter, row))


def _load(arbiter: Pointer, row: Any) -> bool:
    arbiter.state = lib.CP_ARBITER_STATE_NORMAL if row else lib.CP_ARBITER_STATE_CACHED
    set_status(arbiter, row[0] if row else 0)
    if not row or row[0] != LOGGED:
        return False
    _, hashes, impulses, (nx, ny) = row
    sign = _name_pieces(arbiter)[1]
    arbiter.n = (sign * nx, sign * ny)
    for i in range(arbiter.count):
        contact = arbiter.contacts[i]
        contact.jnAcc, contact.jtAcc = impulses[hashes.index(contact.hash)] if contact.hash in hashes else (0.0, 0.0)
    return True


_KEEP = callback("cpArbiterIteratorFunc", lambda arbiter, found: ffi.from_handle(found).append(arbiter))
_RECOGNISE = callback("cpCollisionBeginFunc", _recognise)
