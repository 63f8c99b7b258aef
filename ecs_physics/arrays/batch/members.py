"""The members of a batch's groups, which are the same bodies or joints in each copy."""

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.batch.forms import friction_of
from ecs_physics.arrays.batch.levels import prepare_forms
from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.batch.traits import Cells, Change
from ecs_physics.arrays.members import Bodies, Members, Names, check_motors, explain, members_of
from ecs_physics.components.body import Body
from ecs_physics.components.character_state import check_walkable
from ecs_physics.components.joints import Joint
from ecs_physics.components.shape import Shape, inertia_of_shape
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine import access
from ecs_physics.engine.copies import ORIGINAL
from ecs_physics.engine.layout import NO_BODY
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.saved_state import unpacked
from ecs_physics.engine.tables import Slots
from ecs_physics.systems.characters.system import CharacterSystem
from ecs_physics.systems.motion import MotionSystem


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
            "make it kinematic, or use set_shapes, set_chain or set_tiles"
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
            self._columns = copies.columns[self._slots]
            self._static = next((body for body, column in zip(listed, self._columns, strict=True) if column < 0), None)

    def alpha(self) -> float:
        return 1.0

    def touching(self, filter: object, *, began: bool) -> Flags:
        with self._batch as copies:
            flags = np.empty(self._shape, np.bool_)
            copies.kernel.touching(self._slots, *self._batch.selection(filter), flags, began)
            return flags

    def layout(self) -> tuple[object, tuple[int, ...], Slots]:
        with self._batch:
            return self._batch, self._shape, self._slots

    def chosen(self, where: object) -> Flags | None:
        return None if where is None else self._batch.chosen(where)

    def selection(self, filter: object) -> tuple[int, int]:
        mask, slot = self._batch.selection(filter)
        return mask, 0 if slot == NO_BODY else self._batch.record_in(slot).id

    def sense(self, name: str, arguments: tuple[object, ...], rays: int) -> None:
        with self._batch as copies:
            threads = copies.threads_for(self._shape[0] * (1e-6 + 5e-8 * rays * self._shape[1]))
            getattr(copies.kernel, name)(self._slots, *arguments, None, threads)

    def touch_entries(self) -> bytes:
        with self._batch as copies:
            return copies.kernel.touch_entries()

    def values(self, name: str) -> Floats:
        with self._batch:
            values, moves = np.empty(self._shape), self._columns >= 0
            cells = Cells(self._batch, np.arange(self._shape[0]), self._slots[moves])
            if name == "friction":
                values[:, moves] = np.where(cells.traits[name] < 0, cells.fact("first_friction"), cells.traits[name])
            else:
                values[:, moves] = cells.masses().mass if name == "mass" else cells.field("disabled") == 0
            for member in np.flatnonzero(~moves).tolist():
                values[:, member] = self._static_values(name, int(self._slots[member]))
            return values

    def _static_values(self, name: str, slot: int) -> list[float]:
        batch, copies = self._batch, self._batch.copies
        options, column = batch.record_in(slot).options, copies.fixtures.get(slot)
        numbers = [ORIGINAL] if column is None or name == "enabled" else copies.static_forms[:, column].tolist()

        def value_for(number: int) -> float:
            form = None if number == ORIGINAL else batch.forms.all[number]
            if name == "friction":
                return friction_of(form.shape if form else batch.shapes[slot])
            inertia = inertia_of_shape(form.whole() if form else batch.shapes[slot])
            return options.dynamics(inertia, copies.settings.length_unit).mass if name == "mass" else options.enabled

        return list(map({number: value_for(number) for number in set(numbers)}.__getitem__, numbers))

    def set_values(self, argument: str, values: Mapping[str, Floats], chosen: Flags | None) -> None:
        with self._batch:
            if self._static:
                self._refuse_static(argument)
            indices = np.arange(self._shape[0]) if chosen is None else chosen.nonzero()[0]
            cells, rows = (
                Cells(self._batch, indices, self._slots),
                {name: each[indices] for name, each in values.items()},
            )
            if "mass" in rows:
                atomically(cells.with_masses(rows["mass"]))
            elif "friction" in rows or "restitution" in rows:
                atomically(cells.with_material(*rows.popitem()))
            else:
                atomically(
                    cells.with_traits(cells.traits, {"disabled": rows["enabled"] == 0} if "enabled" in rows else rows)
                )

    def set_shapes(self, shapes: list[Shape | None], choices: Slots, chosen: Flags | None) -> None:
        with self._batch:
            batch, changes = self._batch, list[Change]()
            shapes = [batch.adopt(f"shapes[{index}]", shape) for index, shape in enumerate(shapes)]
            indices = np.arange(self._shape[0]) if chosen is None else chosen.nonzero()[0]
            walkers = unpacked(batch.first.start.block).characters
            for member in np.flatnonzero(np.isin(self._slots, walkers["slot"][walkers["enabled"] != 0])).tolist():
                for choice in np.unique(choices[indices, member]).tolist():
                    check_walkable(batch.record_in(int(self._slots[member])).options, shapes[choice])
            self._check_walkable(shapes, choices[indices])
            batch.forms.sweep()

            def numbers_of(slot: int, picks: Slots) -> Slots:
                numbers, used = np.zeros(len(shapes), np.int64), np.unique(picks).tolist()
                numbers[used] = [batch.forms.number_of(slot, shapes[choice]) for choice in used]
                return numbers[picks]

            moves, rows = self._columns >= 0, choices[indices]
            for slot, picks in zip(self._slots[~moves].tolist(), rows.T[~moves], strict=True):
                changes.append(prepare_forms(batch, slot, indices, numbers_of(slot, picks).tolist()))
            if moves.any():
                changes.append(
                    Cells(batch, indices, self._slots[moves]).with_forms(numbers_of(NO_BODY, rows[:, moves]))
                )
            atomically(lambda: [change() for change in changes])

    def _check_walkable(self, shapes: list[Shape | None], choices: Slots) -> None:
        """Raise for a shape that is chosen for a body whose character could not walk with it."""
        if not (state := self._batch.first.state).record_of(CharacterSystem):
            return
        rows = state.record_of(MotionSystem).tables().characters
        for member in np.flatnonzero(np.isin(self._slots, rows["slot"][rows["enabled"] != 0])).tolist():
            for choice in np.unique(choices[:, member]).tolist():
                check_walkable(self._batch.record_in(int(self._slots[member])).options, shapes[choice])


class BatchJoints(InBatch):
    """The same joints in each copy, each of which has a motor."""

    def __init__(self, batch: BatchState, joints: Iterable[Joint]) -> None:
        with batch:
            members = members_of("joints", joints, batch.joint)
            check_motors([state for state, _ in members])
            super().__init__(batch, tuple(state.handle for state, _ in members), [slot for _, slot in members])
