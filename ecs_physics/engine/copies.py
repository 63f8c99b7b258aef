"""The engine's side of a batch: the tables of many copies of one space, and the workspaces that they are stepped in."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.kernel import copies_type_for
from ecs_physics.engine.layout import MOST_CONSTRAINTS, STATIC
from ecs_physics.engine.overcrowding import too_many_pairs
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.space import Space
from ecs_physics.engine.tables import BODY, CONSTRAINT, CONTACT, JOINT, TOUCH, WORLD, Slots, Table

ROUND = 0.05
"""Seconds. A long call is split into rounds of about this length, between which Ctrl-C can stop it."""
WORTH_A_THREAD = 2e-4
"""Seconds of work. Less than this is done sooner than a thread is started for it."""


class Start(NamedTuple):
    """A state that copies can be put into: the rows of a space that has the batch's bodies and joints."""

    world: Table
    bodies: Table
    joints: Table
    constraints: Table
    block: bytes
    ticks: Slots
    """By slot, each body's `disturbed_at`, which is all that may differ of a static one."""


def bytes_a_copy(space: Space) -> int:
    """Estimate the memory that one copy of a space takes."""
    movers, joints = np.count_nonzero(space.bodies["motion"]), np.count_nonzero(space.joints["serial"])
    of_a_body = BODY.itemsize + 2 * (CONTACT.itemsize + TOUCH.itemsize)
    return int(256 + movers * of_a_body + joints * (JOINT.itemsize + MOST_CONSTRAINTS * CONSTRAINT.itemsize))


class Copies:
    """Each table has a row for each copy. Only the bodies that are not static are in them, each in its `column`."""

    def __init__(
        self, space: Space, rigids: Iterable[Rigid], apart: Iterable[tuple[int, int]], *, count: int, threads: int
    ) -> None:
        self.settings, self._like, self._most_threads = space.settings, space, min(threads, count)
        self._pieces = {each.slot: (each.collision.pieces, each.collision.sensor_layers) for each in rigids}
        self._apart = list(apart)
        self.shared = space.bodies.copy()
        """The rows of all the bodies as they were at first, which is how the static ones stay."""
        self._matrix, self._joint_slots = space.matrix.copy(), len(space.joints)
        self.slots = np.flatnonzero(self.shared["motion"] != STATIC).astype(np.int64)
        self.columns = np.full(len(self.shared), -1, np.int64)
        """By slot, or -1 for a body that is static."""
        self.columns[self.slots] = np.arange(len(self.slots))
        shape = count, len(self.slots), int(np.flatnonzero(space.joints["serial"]).max(initial=-1)) + 1
        self.worlds, self.bodies, self.frictions = (
            np.zeros(count, WORLD),
            np.zeros(shape[:2], BODY),
            np.zeros(shape[:2]),
        )
        self.joints, self.constraints = (
            np.zeros(shape[::2], JOINT),
            np.zeros((*shape[::2], MOST_CONSTRAINTS), CONSTRAINT),
        )
        tables = self.slots, self.columns, self.worlds, self.bodies, self.joints, self.constraints, self.frictions
        self.kernel = copies_type_for(space.kernel)(*shape, *tables)
        self._all = np.ones(count, np.bool_)
        self._workspaces: list[Space] = []
        self._most_pieces: dict[int, bytes] = {}
        """By slot, what stands in the workspaces for a static body whose pieces may differ between the copies."""
        self._static_ticks: tuple[Slots, Slots] = self.slots[:0], np.zeros((count, 0), np.int64)
        """The slots of the static bodies whose `disturbed_at` may differ between the copies, and a column for each."""
        self._seconds_a_step = 1e-6 * (1 + shape[1])
        """What one step of one copy took in the last round."""
        self._use_workspaces(1)

    def _use_workspaces(self, count: int) -> None:
        self._workspaces += [self._new_workspace() for _ in range(len(self._workspaces), count)]
        self.kernel.use_workspaces([space.kernel for space in self._workspaces])

    def _new_workspace(self) -> Space:
        space = Space(self.settings, (0.0, 0.0), like=self._like)
        space.make_room(
            bodies=max([len(each.bodies) for each in self._workspaces[:1]] or [len(self.shared)]),
            joints=self._joint_slots,
        )
        space.matrix[:], space.bodies[: len(self.shared)] = self._matrix, self.shared
        for slot, (pieces, sensor_layers) in self._pieces.items():
            space.kernel.set_pieces(slot, 0, self._most_pieces.get(slot, pieces), sensor_layers)
        for pair in self._apart:
            space.keep_apart(pair, apart=True)
        return space

    def _threads_for(self, seconds: float) -> int:
        threads = 1 if seconds < WORTH_A_THREAD else min(self._most_threads, int(seconds / WORTH_A_THREAD))
        if threads > len(self._workspaces):
            atomically(self._use_workspaces, threads)
        return threads

    def start_from(self, space: Space) -> Start:
        """Return the present state of a space that has the batch's bodies and joints."""
        for workspace in self._workspaces:  # A touch may name the slot of a body that has come and gone.
            workspace.make_room(bodies=len(space.bodies), joints=len(space.joints))
        self._joint_slots, count = max(self._joint_slots, len(space.joints)), self.joints.shape[1]
        rows = space.bodies.take(self.slots), space.joints[:count].copy(), space.constraints[:count].copy()
        ticks = self.shared["disturbed_at"].copy()
        statics = np.flatnonzero((self.shared["motion"] == STATIC) & (self.shared["id"] > 0))
        ticks[statics] = space.bodies["disturbed_at"][statics]
        self._keep_ticks_of(np.flatnonzero(ticks != self.shared["disturbed_at"]))
        return Start(space.world.copy(), *rows, space.kernel.save(), ticks)

    def _keep_ticks_of(self, static_slots: Slots) -> None:
        slots, ticks = self._static_ticks
        if len(static_slots) and len(new := np.setdiff1d(static_slots, slots)):
            columns = np.tile(self.shared["disturbed_at"][new], (len(ticks), 1))
            atomically(self._use_static_ticks, np.concatenate([slots, new]), np.hstack([ticks, columns]))

    def _use_static_ticks(self, slots: Slots, ticks: Slots) -> None:
        self.kernel.use_static_ticks(slots, ticks)
        self._static_ticks = slots, ticks

    def load(self, start: Start, chosen: Flags) -> None:
        """Put some copies into a state, with the original frictions and chains."""
        self.kernel.load(start.block, chosen)
        slots, ticks = self._static_ticks
        self.frictions[chosen], ticks[chosen] = -1.0, start.ticks[slots]
        for table, rows in zip((self.worlds, self.bodies, self.joints, self.constraints), start[:4], strict=True):
            if rows.size:  # As bytes, because numpy copies records field by field.
                table.view(np.uint8).reshape(len(table), -1)[chosen] = rows.view(np.uint8).reshape(-1)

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
        try:
            while done < count and copies:
                each = self._seconds_a_step * copies
                steps = 1 if count == 1 else max(1, min(count - done, int(ROUND / each), 8 * done + 8))
                threads, started = self._threads_for(each * steps), time.perf_counter()
                self.kernel.step(self.settings.dt, steps, not done, done + steps < count, chosen, ran_away, threads)
                self._seconds_a_step = max((time.perf_counter() - started) * threads / (steps * copies), 1e-7)
                done += steps
        except BaseException as error:
            self.bodies["force"][chosen] = self.bodies["torque"][chosen] = 0
            if isinstance(error, OverflowError):
                raise too_many_pairs(self.bodies) from None
            raise
        return ran_away

    def scan(
        self, origins: Floats, headings: Floats, angles: Floats, distance: float, *, mask: int, ignored: Slots
    ) -> Floats:
        """Return the distance at each angle from each pose in each copy."""
        distances = np.empty((*headings.shape, len(angles)))
        threads = self._threads_for(1e-6 * len(self.worlds) + 5e-8 * distances.size)
        self.kernel.scan(origins, headings, angles, distance, mask, ignored, distances, threads)
        return distances

    def let_pieces_differ(self, slot: int, *, most: Callable[[], bytes]) -> None:
        """Make ready for `set_pieces` on a static body. `most` gives as many pieces as the body can get."""
        if slot not in self._most_pieces:
            atomically(self._make_swappable, slot, most())

    def set_pieces(self, slot: int, pieces: dict[int, bytes]) -> None:
        """Give a static body other pieces in some copies, by index."""
        for index, each in pieces.items():
            self.kernel.set_pieces(index, slot, each)
        (slots, ticks), indices = self._static_ticks, list(pieces)
        ticks[indices, slots.tolist().index(slot)] = self.worlds["tick"][indices]

    def _make_swappable(self, slot: int, most: bytes) -> None:
        original, sensor_layers = self._pieces[slot]
        self._use_workspaces(1)
        self._keep_ticks_of(np.array([slot], np.int64))
        for space in self._workspaces:
            space.kernel.set_pieces(slot, 0, most, sensor_layers)
        self.kernel.swap_pieces_of(slot, original)
        self._use_workspaces(1)
        self._most_pieces[slot] = most
