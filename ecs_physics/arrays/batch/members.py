"""The members of a batch's groups, which are the same bodies or joints in each copy."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.members import Bodies, Members, Names, check_motors, checked, explain, members_of
from ecs_physics.components.body import Body
from ecs_physics.components.body_options import HEAVIEST, LIGHTEST
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine import access
from ecs_physics.engine.layout import NO_BODY
from ecs_physics.engine.protocol import Flags
from ecs_physics.systems.query.filters import refuse_ignored


class InBatch(Members):
    """Members that are in each copy of a batch."""

    _static: Body | None = None
    """The first member that the copies share."""

    def __init__(self, batch: BatchState, handles: tuple[Any, ...], slots: list[int]) -> None:
        self._batch, self._handles, self._slots = batch, handles, np.array(slots, np.int64)
        self._shape = batch.count, len(slots)

    def handles(self) -> tuple[Any, ...]:
        return self._handles

    def __len__(self) -> int:
        return len(self._handles)

    def read(self, kind: int, argument: Point = (0.0, 0.0)) -> Floats:
        with self._batch as copies:
            numbers = np.empty((*self._shape, 2) if access.WIDTHS[kind] == 2 else self._shape)
            copies.kernel.read(kind, self._slots, argument, numbers)
            return numbers

    def edit(self, kind: int, names: Names, values: ArrayLike, extras: ArrayLike | None, where: object) -> None:
        with self._batch as copies:
            chosen = None if where is None else self._batch.chosen(where)
            rows, more = checks.floats(names[0], values), None if extras is None else checks.floats(names[1], extras)
            if self._static and kind in access.TELEPORTS:
                self._refuse_static(names[0])
            if (refused := copies.kernel.edit(kind, self._slots, rows, more, chosen)) is not None:
                explain(kind, names, (rows, more), self._shape, chosen, refused)

    def _refuse_static(self, name: str) -> NoReturn:
        raise InvalidValueError(
            f"{name} cannot be set for {self._static!r}, as the copies share the static bodies; "
            "make it kinematic, or use set_chain"
        )

    def reduce(self) -> NoReturn:
        self._batch.__reduce__()


class BatchBodies(InBatch, Bodies):
    """The same bodies in each copy."""

    def __init__(self, batch: BatchState, bodies: Iterable[Body]) -> None:
        with batch as copies:
            listed = list(bodies) if isinstance(bodies, Iterable) else bodies
            slots = members_of("bodies", listed, batch.slot_of_body)
            super().__init__(batch, tuple(listed), slots)
            self._columns, self._ids = copies.columns[self._slots], copies.shared["id"][self._slots]
            self._static = next((body for body, column in zip(listed, self._columns, strict=True) if column < 0), None)

    def alpha(self) -> float:
        return 1.0

    def touching(self, filter: object, *, began: bool) -> Flags:
        with self._batch as copies:
            flags = np.empty(self._shape, np.bool_)
            copies.kernel.touching(self._slots, *self._batch.selection(filter), flags, began)
            return flags

    def scan(self, origins: Floats, headings: Floats, angles: Floats, distance: float, filter: object) -> Floats:
        with self._batch as copies:
            mask, ignored_slot = self._batch.selection(filter)
            refuse_ignored(ignored_slot != NO_BODY)
            return copies.scan(origins, headings, angles, distance, mask=mask, ignored=self._ids)

    def masses(self) -> Floats:
        with self._batch:
            masses, own = np.empty(self._shape), self._columns >= 0
            masses[:, own] = self._batch.masses[:, self._columns[own]]
            masses[:, ~own] = [self._batch.mass_in(slot) for slot in self._slots[~own].tolist()]
            return masses

    def set_masses(self, masses: ArrayLike, where: object) -> None:
        with self._batch:
            rows, picked = self._picked("masses", masses, where, LIGHTEST, HEAVIEST)
            picked = picked & (rows != self.masses())
            indices, members = np.nonzero(picked)
            cells = indices, self._columns[members]
            moments = self._batch.moments_for(cells, rows[picked])
            atomically(self._change, picked, self._batch.set_masses, cells, rows[picked], moments)

    def set_frictions(self, frictions: ArrayLike, where: object) -> None:
        with self._batch as copies:
            rows, picked = self._picked("frictions", frictions, where, 0, checks.LIMIT)
            picked = picked & ~self._batch.has_friction(self._columns, rows)
            indices, members = np.nonzero(picked)
            cells = indices, self._columns[members]
            atomically(self._change, picked, copies.frictions.__setitem__, cells, rows[picked])

    def _picked(self, name: str, values: ArrayLike, where: object, low: float, high: float) -> tuple[Floats, Flags]:
        chosen = self._batch.chosen(where)
        rows = checked(name, values, self._shape, chosen, low, high)
        if self._static:
            self._refuse_static(name)
        return rows, chosen[:, None]

    def _change(self, picked: Flags, write: Any, *arguments: object) -> None:
        write(*arguments)
        self._batch.copies.kernel.edit(access.DISTURB, self._slots, None, None, picked)


class BatchJoints(InBatch):
    """The same joints in each copy, each of which has a motor."""

    def __init__(self, batch: BatchState, joints: Iterable[Joint]) -> None:
        with batch:
            members = members_of("joints", joints, batch.joint)
            check_motors([state for state, _ in members])
            super().__init__(batch, tuple(state.handle for state, _ in members), [slot for _, slot in members])
