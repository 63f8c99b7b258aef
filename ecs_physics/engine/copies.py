"""The engine's side of a batch: the tables of many copies of one space, and the workspaces that they are stepped in."""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats
from ecs_physics.engine import access
from ecs_physics.engine.goals import spread_goals
from ecs_physics.engine.kernel import copies_type_for
from ecs_physics.engine.layout import MOST_CONSTRAINTS, NO_BODY, STATIC
from ecs_physics.engine.overcrowding import too_many_pairs
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import BODY, CONSTRAINT, CONTACT, JOINT, TOUCH, WORLD, Slots, Table
from ecs_physics.engine.tuning import BOUNCE_TIME

ROUND = 0.05
"""Seconds. A long call is split into rounds of about this length, between which Ctrl-C can stop it."""
WORTH_A_THREAD = 2e-4
"""Seconds of work. Less than this is done sooner than a thread is started for it."""
SIDE_BY_SIDE = 4
"""The copies that a thread steps together, each in a workspace, so that their figures can share vector lanes."""
SMALL_LEVEL = 1_000_000
"""Bytes of pieces. A larger level is not worth holding several times for that."""
FEW_MOVERS = 64
"""Several copies of more bodies would not fit in a core's cache together."""


TRAITS = np.dtype(
    [("form", "i8"), ("friction", "f8"), ("restitution", "f8"), ("mass", "f8"), ("moment", "f8"), ("centre", "c16")]
)
"""What a body that is not static has in one copy, beside its row.

A *form* is a shape's pieces, which the copies share and name by number. The friction and the restitution are negative
where the pieces keep their own. The last three are the body's options, or NaN where they come from its shape.
"""
ORIGINAL = -1
"""The form of a static body in a copy that has not been given another."""
_FORM, _DISTURBED_AT = range(2)


class Start(NamedTuple):
    """A state that copies can be put into, from a space that has the batch's bodies and joints."""

    rows: tuple[Table, ...]
    """For each of the tables, the bytes that a copy has in it."""
    block: bytes
    statics: Slots
    """By slot, a body's form and its `disturbed_at`, which are all that may differ of a static one."""


def bytes_a_copy(space: Space) -> int:
    """Estimate the memory that one copy of a space takes."""
    movers, joints = np.count_nonzero(space.bodies["motion"]), np.count_nonzero(space.joints["serial"])
    of_a_body = BODY.itemsize + TRAITS.itemsize + 2 * (CONTACT.itemsize + TOUCH.itemsize)
    return int(256 + movers * of_a_body + joints * (JOINT.itemsize + MOST_CONSTRAINTS * CONSTRAINT.itemsize))


class Copies:
    """Each table has a row for each copy. Only the bodies that are not static are in them, each in its `column`."""

    def __init__(
        self,
        space: Space,
        rigids: Iterable[Rigid],
        apart: Iterable[tuple[int, int]],
        entities: Mapping[int, int],
        *,
        count: int,
        threads: int,
    ) -> None:
        self.settings, self._like, self._most_threads = space.settings, space, min(threads, count)
        self._pieces = {
            each.slot: (entities[each.slot], each.collision.pieces, each.collision.sensor_layers) for each in rigids
        }
        self._apart, self._materials = list(apart), space.materials
        self.shared = space.bodies.copy()
        """The rows of all the bodies as they were at first, which is how the static ones stay."""
        self._matrix, self._joint_slots = space.matrix.copy(), len(space.joints)
        self.slots = np.flatnonzero(self.shared["motion"] != STATIC).astype(np.int64)
        self.columns = np.full(len(self.shared), -1, np.int64)
        """By slot, or -1 for a body that is static."""
        self.columns[self.slots] = np.arange(len(self.slots))
        shape = count, len(self.slots), int(np.flatnonzero(space.joints["serial"]).max(initial=-1)) + 1
        self.worlds, self.bodies = np.zeros(count, WORLD), np.zeros(shape[:2], BODY)
        self.traits = np.zeros(shape[:2], TRAITS)
        self.joints, self.constraints = (
            np.zeros(shape[::2], JOINT),
            np.zeros((*shape[::2], MOST_CONSTRAINTS), CONSTRAINT),
        )
        tables = self.worlds, self.bodies, self.joints, self.constraints, self.traits
        self.kernel = copies_type_for(space.kernel)(*shape, self.slots, self.columns, *tables)
        # As bytes, because numpy copies records field by field.
        self._tables = [table.view(np.uint8).reshape(count, table.nbytes // count) for table in tables]
        self._ticks = self.worlds["tick"]
        self._disturbed_at = self.worlds["disturbed_at"]
        self._all = np.ones(count, np.bool_)
        self._workspaces: list[Space] = []
        self.fixtures: dict[int, int] = {}
        """By slot, the column of each static body that may differ between the copies."""
        self._fixture_slots = self._original_forms = self.slots[:0]
        self._fixture_rows: Slots = np.zeros((count, 0, 2), np.int64)
        self._seconds_a_step = 1e-6 * (1 + shape[1])
        """What one step of one copy took in the last round."""
        is_small = sum(len(pieces) for _, pieces, _ in self._pieces.values()) <= SMALL_LEVEL
        self._workspaces_a_thread = SIDE_BY_SIDE if shape[2] and is_small and shape[1] <= FEW_MOVERS else 1
        self._use_workspaces(1)

    def _use_workspaces(self, count: int) -> None:
        while len(self._workspaces) < count:
            space = self._new_workspace()
            self.kernel.add_workspace(space.kernel)
            self._workspaces.append(space)

    def _new_workspace(self) -> Space:
        space = Space(self.settings, (0.0, 0.0), like=self._like)
        space.make_room(
            bodies=max([len(each.bodies) for each in self._workspaces[:1]] or [len(self.shared)]),
            joints=self._joint_slots,
        )
        space.matrix[:], space.bodies[: len(self.shared)] = self._matrix, self.shared
        for slot, (entity, pieces, sensor_layers) in self._pieces.items():
            space.kernel.set_pieces(slot, entity, pieces if self.columns[slot] < 0 else b"", sensor_layers)
        space.set_materials(self._materials)
        for pair in self._apart:
            space.keep_apart(pair, apart=True)
        return space

    def threads_for(self, seconds: float, workspaces_a_thread: int = 1) -> int:
        """Return how many threads some work is worth, and make their workspaces."""
        threads = 1 if seconds < WORTH_A_THREAD else min(self._most_threads, int(seconds / WORTH_A_THREAD))
        if (wanted := min(threads * workspaces_a_thread, len(self._all))) > len(self._workspaces):
            atomically(self._use_workspaces, wanted)
        return threads

    def start_from(self, space: Space, traits: Table, static_forms: Mapping[int, int]) -> Start:
        """Return the present state of a space that has the batch's bodies and joints, with its bodies' forms."""
        for workspace in self._workspaces:  # A touch may name the slot of a body that has come and gone.
            workspace.make_room(bodies=len(space.bodies), joints=len(space.joints))
        self._joint_slots, count = max(self._joint_slots, len(space.joints)), self.joints.shape[1]
        tables = space.world, space.bodies.take(self.slots), space.joints[:count], space.constraints[:count], traits
        ticks = self.shared["disturbed_at"].copy()
        slots = np.flatnonzero((self.shared["motion"] == STATIC) & (self.shared["id"] > 0))
        ticks[slots] = space.bodies["disturbed_at"][slots]
        self.add_fixtures(dict.fromkeys(np.flatnonzero(ticks != self.shared["disturbed_at"]).tolist(), ORIGINAL))
        statics = np.column_stack([np.full(len(ticks), ORIGINAL), ticks])
        statics[list(static_forms), _FORM] = list(static_forms.values())
        return Start(tuple(np.frombuffer(each.tobytes(), np.uint8) for each in tables), space.kernel.save(), statics)

    def add_fixtures(self, originals: Mapping[int, int]) -> None:
        """Let some static bodies, by slot, differ between the copies. Given its first form, one can get others."""
        if not originals:
            return
        new = [slot for slot in originals if slot not in self.fixtures]
        slots = np.array([*self.fixtures, *new], np.int64)
        had = [*self._original_forms.tolist(), *[ORIGINAL] * len(new)]
        forms = [max(form, originals.get(slot, ORIGINAL)) for slot, form in zip(slots.tolist(), had, strict=True)]
        rows = np.full((len(self._all), len(new), 2), ORIGINAL, np.int64)
        rows[..., _DISTURBED_AT] = self.shared["disturbed_at"][new]
        atomically(self._use_fixtures, slots, np.array(forms, np.int64), np.hstack([self._fixture_rows, rows]))

    def _use_fixtures(self, slots: Slots, originals: Slots, rows: Slots) -> None:
        self.kernel.use_fixtures(slots, originals, rows)
        self._fixture_slots, self._original_forms, self._fixture_rows = slots, originals, rows
        self.fixtures = {slot: column for column, slot in enumerate(slots.tolist())}

    @property
    def static_forms(self) -> Slots:
        """A view of each copy's forms for the fixtures."""
        return self._fixture_rows[..., _FORM]

    def set_static_forms(self, slot: int, indices: Slots, forms: Slots, changed: Slots) -> None:
        """Give a fixture other forms in some copies, and disturb it in those that are `changed`. It wakes nothing."""
        rows = self._fixture_rows[:, self.fixtures[slot]]
        rows[indices, _FORM] = forms
        rows[changed, _DISTURBED_AT] = self._disturbed_at[changed] = self._ticks[changed]

    def with_sleepers(self, indices: Slots) -> list[int]:
        """Return those of some copies in which a body is asleep."""
        if not self.settings.sleep or (sleepers := self.bodies["next_sleeper"][indices]).max(initial=NO_BODY) < 0:
            return []
        found: list[int] = indices[(sleepers != NO_BODY).any(axis=1)].tolist()
        return found

    def wake_around(self, index: int, slot: int, ranges: list[tuple[int, int]] | None) -> None:
        """Wake in one copy what lies on a static body's pieces with some indices, or else all of its neighbours."""
        workspace = self._workspaces[0].kernel
        self.kernel.enter(index)
        if ranges is None:
            workspace.wake_neighbours(slot)
        for first, end in ranges or ():
            workspace.wake_near_pieces(slot, first, end)
        self.kernel.leave(index)

    def gravities(self) -> Floats:
        """Return each copy's gravity, in a new array."""
        return self.worlds["gravity"].copy().view(np.float64).reshape(-1, 2)

    def set_gravities(self, changed: Flags, gravities: Floats) -> None:
        """Do what `Space.set_gravity` does, with a row of the gravities for each changed copy."""
        x, y = gravities.T
        self.worlds["gravity"][changed] = np.ascontiguousarray(gravities).view(np.complex128)[:, 0]
        if self.settings.bounce_threshold is None:
            usual = np.minimum(self.settings.length_unit, BOUNCE_TIME * np.sqrt(x * x + y * y))
            self.worlds["bounce_speed"][changed] = usual
        self.kernel.edit(access.WAKE, self.slots, None, None, changed)

    def load(self, start: Start, chosen: Flags, indices: Slots) -> None:
        """Put the chosen copies, which have these indices, into a state."""
        self.kernel.load(start.block, chosen)
        for table, row in zip(self._tables, start.rows, strict=True):
            table[indices] = row
        if self.fixtures:
            self._fixture_rows[indices] = start.statics.take(self._fixture_slots, axis=0)

    def copy_from(self, sources: Slots, chosen: Flags, others: Iterable[Table]) -> None:
        """Make each chosen copy what its source was, also in some other tables that have a row for each copy."""
        indices, waiting = np.flatnonzero(chosen), chosen.copy()
        tables: list[Table] = [*self._tables, self._fixture_rows, *others]
        taken = [(table, table[sources[indices]]) for table in tables]

        def change() -> None:
            self.kernel.copy_from(sources, waiting)
            for table, rows in taken:
                table[indices] = rows

        atomically(change)

    def save(self, index: int) -> tuple[bytes, Table]:
        """Return one copy's block of saved state, and the rows of all its bodies."""
        self.kernel.enter(index)
        return self._workspaces[0].kernel.save(), self._workspaces[0].bodies.copy()

    def step(self, count: int, chosen: Flags | None) -> Flags:
        """Step some copies, and return in which a body ran away. An interrupt leaves them all at the same step."""
        ran_away, done = np.zeros(len(self._all), np.bool_), 0
        chosen, copies = (self._all, len(self._all)) if chosen is None else (chosen, int(np.count_nonzero(chosen)))
        if not count:  # No contact begins in such a call, and the forces wait for the next.
            self.kernel.step(self.settings.dt, 0, True, False, chosen, ran_away, 1)
            return ran_away
        if count > 1:
            spread_goals(self.worlds, self.bodies, count, chosen)
        try:
            while done < count and copies:
                each = self._seconds_a_step * copies
                steps = 1 if count == 1 else max(1, min(count - done, int(ROUND / each), 8 * done + 8))
                threads, started = self.threads_for(each * steps, self._workspaces_a_thread), time.perf_counter()
                self.kernel.step(self.settings.dt, steps, not done, done + steps < count, chosen, ran_away, threads)
                self._seconds_a_step = max((time.perf_counter() - started) * threads / (steps * copies), 1e-7)
                done += steps
        except BaseException as error:
            self.bodies["force"][chosen] = self.bodies["torque"][chosen] = 0
            if isinstance(error, OverflowError):
                raise too_many_pairs(self.bodies) from None
            raise
        return ran_away
