"""What the compiled kernel and its portable twin both offer, and the records that they exchange with Python."""

from typing import Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine.tables import Slots, Table

PairKey: TypeAlias = tuple[int, int, int]
"""Two body ids and the sensor's part. For solids that is -1, and the older body is first; else the sensor's owner."""

Touch: TypeAlias = tuple[int, int, int, int, float, float, float, float, float, float, float, float, float]
"""The parts of a and b, their layers, the point, the normal, the speed of approach, and the velocities of a and b."""

RayHit: TypeAlias = tuple[int, int, int, float, float, float, float, float, float]
"""The body's id, the part, the layer, the point, the normal, the distance and the fraction."""

Selection: TypeAlias = tuple[int, int]
"""What a query may hit: a mask of layers, and the id of a body to ignore, or 0."""

TouchRecord: TypeAlias = tuple[PairKey, Touch, int, float]
"""Two bodies in contact: their key, what their `began` said, the epoch of its layers, and its impulse."""

StepLog: TypeAlias = tuple[list[TouchRecord], list[TouchRecord], list[int], list[int]]
"""The touches that began and ended, the slots of the joints that broke, and the slots of the bodies that ran away."""

ContactRecord: TypeAlias = tuple[int, int, int, float, float, float, float, float]
"""The other body's id, the own part, the other part, the point, the normal towards the other, and the impulse."""

ShapeHitRecord: TypeAlias = tuple[int, int, int, int, int, int, float, float, float, float, float, float]
"""A probe against one piece. `probe.ShapeHit` names its fields."""

HitArrays: TypeAlias = tuple[NDArray[np.bool_], Slots, Slots, Floats, Floats, Floats, Floats]


class Kernel(Protocol):
    """The loops over one world's tables. It owns the contacts and the touches, and must be told what Python changes.

    In a query, `mask` selects layers and `ignored` is a body's id or 0. Any method may raise `MemoryError`.
    """

    def use_tables(self, world: Table, matrix: Table, bodies: Table, joints: Table, constraints: Table, /) -> None:
        """Take the tables, anew each time that one grows."""

    def set_pieces(self, slot: int, entity: int, pieces: bytes, sensor_layers: tuple[int, ...], /) -> None:
        """Give a body a model's pieces, or none. Call it again when the body's id, layer or motion type changes.

        `sensor_layers` is empty, or has for each part the number of its own layer, or 0 for the body's.
        """

    def disturb(self, slots: int | Slots, /) -> None:
        """Take up a change of pose, mass, pieces or filter. It sets the rotation from the angle, and wakes."""

    def reload(self, slots: int | Slots, /) -> None:
        """Take up rows that were put back from a saved state. It changes no state."""

    def wake(self, slots: int | Slots, /) -> None:
        """Wake these bodies and all that sleep with them."""

    def wake_neighbours(self, slots: int | Slots, /) -> None:
        """Wake the sleepers that are next to these bodies or are jointed to them."""

    def refilter(self) -> None:
        """Take up a matrix that was put back from a saved state. It changes no state."""

    def keep_apart(self, id_a: int, id_b: int, apart: bool, /) -> None:
        """Turn one pair of bodies off, or on again. One of the two must then be disturbed."""

    def joints_changed(self) -> None:
        """Take up joints that have come or gone."""

    def step(self, dt: float, passes: Table | None, /) -> StepLog | None:
        """Take one step. `passes` are touches that the caller has found for it. None if nothing happened."""

    def find_contacts(self) -> None:
        """Find the contacts of a state that has only its touches, and put to sleep what has long been at rest."""

    def save(self) -> bytes:
        """Copy all the state but the rows of the static bodies, as `saved_state.py` lays it out."""

    def load(self, block: bytes, /) -> None:
        """Put back the state that `save` gave, into tables that hold the same bodies and joints in the same slots."""

    def blended_position(self, slot: int, alpha: float, /) -> Point:
        """A body's position this share of the way through the last step, if that step moved it."""

    def blended_angle(self, slot: int, alpha: float, /) -> float:
        """A body's angle, blended likewise."""

    def contacts_of(self, slot: int, /) -> list[ContactRecord]:
        """A body's solid contacts that are touching, one for each pair of pieces."""

    def touches_of(self, slot: int, /) -> list[TouchRecord]:
        """A body's touches with live bodies, in the order of their keys."""

    def raycast(self, start: object, end: object, mask: int, ignored: int, /) -> RayHit | Literal[False] | None:
        """The nearest hit. False if a point is not a tuple of two plain numbers within the limit."""

    def raycast_all(self, start: Point, end: Point, mask: int, ignored: int, /) -> list[RayHit]:
        """A hit for each piece, nearest first."""

    def raycast_many(self, starts: Floats, ends: Floats, mask: int, ignored: int, hits: HitArrays, /) -> None:
        """Fill `hits`."""

    def scan(self, origin: Point, angles: Floats, distance: float, mask: int, ignored: int, hits: HitArrays, /) -> bool:
        """Fill `hits`. False if an angle is not within the limit."""

    def near(
        self, pieces: bytes, position: Point, angle: float, reach: float, mask: int, ignored: int,
        first_only: bool, margin: float, ahead: float, /,
    ) -> list[ShapeHitRecord]:  # fmt: skip
        """The pieces within `reach` of a probe, or only the nearest and its ties.

        Targets are taken where they will be in `ahead` seconds, and none moves further than `margin`.
        """

    def sweep(
        self, pieces: bytes, position: Point, angle: float, move: Point, mask: int, ignored: int,
        first_only: bool, resting: float, skin: float, margin: float, ahead: float, /,
    ) -> list[ShapeHitRecord]:  # fmt: skip
        """The pieces that a probe, grown by `skin`, heads into on its way, or only the first and its ties.

        An overlap at the start of up to `resting` is a resting contact. With `first_only` a deeper one is a hit.
        `margin` and `ahead` are as for `near`.
        """
