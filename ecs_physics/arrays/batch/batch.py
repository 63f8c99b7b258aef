"""The public face of a batch."""

from collections.abc import Iterable, Mapping
from typing import NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.arrays import memory, pictures
from ecs_physics.arrays.batch import explosions, levels, snapshots
from ecs_physics.arrays.batch.differences import beyond_a_batch
from ecs_physics.arrays.batch.members import BatchBodies, BatchJoints
from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.batch.traits import KEPT_OPTIONS, Cells
from ecs_physics.arrays.body_group import BodyGroup
from ecs_physics.arrays.character_group import CharacterGroup
from ecs_physics.arrays.character_members import BatchCharacters
from ecs_physics.arrays.joint_group import JointGroup
from ecs_physics.arrays.members import checked, checked_indices
from ecs_physics.components.body import Body
from ecs_physics.components.character import Character
from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import Layer
from ecs_physics.core.settings import checked_threads, cores
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.copies import ORIGINAL, bytes_a_copy
from ecs_physics.engine.layout import NO_BODY
from ecs_physics.engine.protocol import Flags
from ecs_physics.persistence.snapshot.snapshot import Snapshot, contents_of
from ecs_physics.runtime.simulation import Simulation
from ecs_physics.systems.query.filters import FilterLike


class Batch(NoNewAttributes):
    """N independent copies of a world, which are stepped in one call on several threads. `World.batch` makes one.

    Each copy moves bit for bit as a `World` would that was given the same calls. The copies share the static bodies,
    and the memory of every shape. `where` is always a bool array of shape (N,) that limits a call to some copies,
    or None for all.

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
        threads = checked_threads(threads) or cores()
        state = world.capture()[0]
        if beyond := beyond_a_batch(state) or (world.stepper.systems and "systems"):
            raise InvalidValueError(
                f"a world with {beyond} cannot be a batch, since those run in Python; "
                "drive its bodies through the batch's groups instead"
            )
        refusal = "count", "few enough copies", count, count * bytes_a_copy(world.space)
        try:
            if refusal[-1] > memory.memory():
                raise MemoryError
            self._state = BatchState(world, state, count, threads)
        except MemoryError:
            raise memory.too_large(*refusal) from None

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

    def character_group(self, characters: Iterable[Character]) -> CharacterGroup:
        """Fix an order of the original world's characters, to read and command them in every copy as arrays."""
        return CharacterGroup(BatchCharacters(self._state, characters))

    def step(self, *, count: int = 1, where: ArrayLike | None = None) -> Flags:
        """Take `count` steps without the GIL, and return in which copies a body ran away, of shape (N,).

        Such a body is put to rest, and the others go on. Ctrl-C stops a long call with the copies at the same step.
        """
        with self._state as copies:
            if count != 1 or type(count) is not int:
                count = checks.whole("count", count, 0, 1_000_000_000)
            return copies.step(count, None if where is None else self._state.chosen(where))

    def reset(self, where: ArrayLike | None = None, *, keep: bool = False) -> None:
        """Put copies back to the start in every respect.

        With `keep`, a copy's own shapes, tiles, chains, materials, masses, damping and gravity stay.
        """
        with self._state:
            chosen = self._state.chosen(where)
            if keep is not False and checks.flag("keep", keep):
                self._reset_and_keep(chosen)
            else:
                atomically(self._state.load, self._state.first, chosen)

    def _reset_and_keep(self, chosen: Flags) -> None:
        state, copies, indices = self._state, self._state.copies, chosen.nonzero()[0]
        before = Cells(state, indices, copies.slots)
        options = {name: before.field(name) for name in KEPT_OPTIONS}
        forms, gravities = copies.static_forms[indices], copies.gravities()

        def change() -> None:
            state.load(state.first, chosen)
            for slot, own in zip(copies.fixtures, forms.T, strict=True):
                if (has_own := own != ORIGINAL).any():
                    levels.prepare_forms(state, slot, indices[has_own], own[has_own].tolist())()
            Cells(state, indices, copies.slots).with_traits(before.traits, options)()
            self._set_gravities(gravities, chosen)

        atomically(change)

    def load(self, snapshot: Snapshot, where: ArrayLike | None = None) -> None:
        """Put copies into the state of a snapshot, which must have the same bodies and joints as the batch."""
        with self._state:
            state, chosen = contents_of(snapshot)[0], self._state.chosen(where)
            atomically(self._state.load, snapshots.origin_of(self._state, state), chosen)

    def copy_from(self, sources: ArrayLike, where: ArrayLike | None = None) -> None:
        """Make each copy i what copy `sources[i]` was, in every respect. `sources` has the shape (N,)."""
        with self._state as copies:
            chosen = self._state.chosen(where)
            indices = checked_indices("sources", sources, chosen.shape, chosen, len(self))
            copies.copy_from(indices, chosen & (indices != np.arange(len(self))), [self._state.origins])

    def set_chain(self, body: Body, points: ArrayLike, where: ArrayLike | None = None) -> None:
        """Give each copy its own points, of shape (N, P, 2), for a static body that is one `Chain` of P points."""
        with self._state:
            levels.set_chain(self._state, body, points, where)

    def set_tiles(self, body: Body, numbers: ArrayLike, where: ArrayLike | None = None) -> None:
        """Give each copy its own cells, of shape (N, rows, cols), for a static body with one `TileGrid`."""
        with self._state:
            levels.set_tiles(self._state, body, numbers, where)

    def set_gravities(self, gravities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Give each copy its own gravity, of shape (N, 2), in world units a second squared. That wakes its bodies."""
        with self._state:
            chosen = self._state.chosen(where)
            self._set_gravities(
                checked("gravities", gravities, (len(self), 2), chosen, -checks.LIMIT, checks.LIMIT), chosen
            )

    def _set_gravities(self, gravities: Floats, chosen: Flags) -> None:
        copies = self._state.copies
        if (changed := chosen & (gravities != copies.gravities()).any(axis=1)).any():
            atomically(copies.set_gravities, changed, gravities[changed])

    def rasterize(
        self,
        size: tuple[int, int],
        view: pictures.View,
        colors: Mapping[Layer, pictures.Color],
        *,
        follow: Body | None = None,
        turn: bool = True,
        background: pictures.Color = (0, 0, 0),
        samples: int = 1,
        where: ArrayLike | None = None,
    ) -> pictures.Pixels:
        """Paint each copy as `World.rasterize` does, on the batch's threads, into bytes of shape (N, H, W, 3).

        The picture of a copy that `where` leaves out is all background.
        """
        with self._state as copies:
            state = self._state
            camera = pictures.camera_of(
                size,
                view,
                colors,
                slot=NO_BODY if follow is None else state.slot_of_body("follow", follow),
                turn=turn,
                background=background,
                samples=samples,
                number_of=lambda name, layer: state.mask_of(name, layer).bit_length(),
            )
            chosen = None if where is None else state.chosen(where)
            pixels = pictures.blank_pictures(camera, len(self))
            seconds = 2e-6 * len(self) + 2e-10 * camera.samples * pixels.size
            copies.kernel.rasterize(camera, pixels, chosen, copies.threads_for(seconds))
            return pixels

    def explode(
        self,
        centers: ArrayLike,
        radius: float,
        impulse: float,
        filter: FilterLike = None,
        *,
        shields: FilterLike = None,
        where: ArrayLike | None = None,
    ) -> None:
        """Do as `World.explode` in each copy, at its own centre of (N, 2). It costs as much as a snapshot of each."""
        with self._state:
            explosions.explode(self._state, centers, radius, impulse, filter, shields, self._state.chosen(where))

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
