"""The public face of a batch."""

import contextlib
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.arrays.batch import chains, snapshots
from ecs_physics.arrays.batch.differences import beyond_a_batch
from ecs_physics.arrays.batch.members import BatchBodies, BatchJoints
from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.body_group import BodyGroup
from ecs_physics.arrays.joint_group import JointGroup
from ecs_physics.components.body import Body
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.engine.copies import bytes_a_copy
from ecs_physics.engine.protocol import Flags
from ecs_physics.persistence.snapshot.snapshot import Snapshot, contents_of
from ecs_physics.runtime.simulation import Simulation

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
"""Linux kills a process that passes this, and refuses it no allocation first."""


class Batch(NoNewAttributes):
    """N independent copies of a world, which are stepped in one call on several threads. `World.batch` makes one.

    Each copy moves bit for bit as a `World` would that was given the same calls. The copies share the static bodies.
    `where` is always a bool array of shape (N,) that limits a call to some copies, or None for all.

    >>> from ecs_physics import Body, World
    >>> world = World(gravity=(0, 0))
    >>> puck = world.spawn(Body())
    >>> with world.batch(3) as batch:
    ...     pucks = batch.group([puck])
    ...     pucks.set_velocities([[[1, 0]], [[2, 0]], [[3, 0]]])
    ...     ran_away = batch.step(count=60)
    ...     pucks.positions()[:, 0, 0].round(6).tolist()
    [1.0, 2.0, 3.0]
    """

    _instead = "set it on the world, and then make the batch or load a snapshot into it"

    def __init__(self, world: Simulation, count: int, threads: int | None) -> None:
        count = checks.whole("count", count, 1, 1_000_000_000)
        threads = _cores() if threads is None else checks.whole("threads", threads, 1, 1024)
        state = world.capture()[0]
        if beyond := beyond_a_batch(state) or (world.stepper.systems and "systems"):
            raise InvalidValueError(
                f"a world with {beyond} cannot be a batch, since those run in Python; "
                "drive its bodies through the batch's groups instead"
            )
        needed = count * bytes_a_copy(world.space)
        try:
            if needed > _memory():
                raise MemoryError
            self._state = BatchState(world, state, count, threads)
        except MemoryError:
            raise checks.refuse(
                "count", f"few enough copies to fit in memory, and these need {needed / 1e9:,.1f} GB", count
            ) from None

    def __len__(self) -> int:
        return self._state.count

    @property
    def step_counts(self) -> NDArray[np.int64]:
        """Each copy's `step_count`, in a new array of shape (N,)."""
        with self._state as copies:
            return np.array(copies.worlds["tick"], np.int64)

    def group(self, bodies: Iterable[Body]) -> BodyGroup:
        """Fix an order of the original world's bodies, to read and write them in every copy as arrays."""
        return BodyGroup(BatchBodies(self._state, bodies))

    def joint_group(self, joints: Iterable[Joint]) -> JointGroup:
        """Fix an order of the original world's hinges, sliders and wheels, to read and drive them in every copy."""
        return JointGroup(BatchJoints(self._state, joints))

    def step(self, *, count: int = 1, where: ArrayLike | None = None) -> Flags:
        """Take `count` steps without the GIL, and return in which copies a body ran away, of shape (N,).

        Such a body is put to rest, and the others go on. Ctrl-C stops a long call with the copies at the same step.
        """
        with self._state as copies:
            if count != 1 or type(count) is not int:
                count = checks.whole("count", count, 0, 1_000_000_000)
            return copies.step(count, None if where is None else self._state.chosen(where))

    def reset(self, where: ArrayLike | None = None) -> None:
        """Put copies back to the start in every respect, with the original masses, frictions, motors and chains."""
        with self._state:
            atomically(self._state.load, self._state.first, self._state.chosen(where))

    def load(self, snapshot: Snapshot, where: ArrayLike | None = None) -> None:
        """Put copies into the state of a snapshot, which must have the same bodies, shapes and joints as the batch."""
        with self._state:
            state, chosen = contents_of(snapshot)[0], self._state.chosen(where)
            atomically(self._state.load, snapshots.origin_of(self._state, state), chosen)

    def set_chain(self, body: Body, points: ArrayLike, where: ArrayLike | None = None) -> None:
        """Give each copy its own points, of shape (N, P, 2), for a static body that is one `Chain` of P points."""
        with self._state:
            chains.set_chain(self._state, body, points, where)

    def snapshot(self, index: int) -> Snapshot:
        """Return one copy's snapshot, for `World.from_snapshot`, drawing or saving."""
        with self._state:
            return Snapshot(
                snapshots.state_of_copy(
                    self._state, checks.whole("index", index, -len(self), len(self) - 1) % len(self)
                )
            )

    def close(self) -> None:
        """Free the batch. Its groups are then stale."""
        self._state.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} copies>"

    def __reduce__(self) -> NoReturn:
        self._state.__reduce__()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _memory() -> float:
    """The bytes that the machine, or the process's container, has. Where neither is known, a large allocation fails."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else math.inf]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(CONTAINER_LIMIT.read_bytes()))
    return min(limits)
