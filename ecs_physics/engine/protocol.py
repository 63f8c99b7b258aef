"""What the compiled kernel and its portable twin both offer, and the records they exchange with Python."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.vectors import Floats, Point

# What `gather` and `scatter` move. A load is a force and a torque. A place is a position that, unlike a teleport,
# keeps the pending push-out.
POSITION, ANGLE, VELOCITY, ANGULAR_VELOCITY, LOAD, MASS, PLACE = range(7)
WIDTHS = (2, 1, 2, 1, 3, 1, 2)

# A shape's kind: the judge never sees its contacts, sees the new and the doubtful ones, or sees them at every step.
PLAIN, JUDGED, WATCHED = range(3)

# A contact's status, kept in its arbiter: reported as touching, passing through a one-way shape, or being restored.
LOGGED, PASSING, UNSETTLED = 1, 2, 3

SAVED_CONTACT = np.dtype(
    [("pieces", "i8", 4), ("status", "i8"), ("hashes", "u8", 2), ("impulses", "f8", (2, 2)), ("normal", "f8", 2)]
)
"""`pieces` is a body id and a piece index, twice, the older body first."""

Slots: TypeAlias = NDArray[np.int64]
Records: TypeAlias = NDArray[Any]

PairKey: TypeAlias = tuple[int, int, int]
"""Two body ids and the sensor's part. For solids that is -1, and the older body is first; else the sensor's owner."""

Touch: TypeAlias = tuple[int, int, int, int, float, float, float, float, float]
"""Part of a, part of b, layer of a, layer of b, the point, the normal from a to b, and the speed of approach."""

StepLog: TypeAlias = tuple[list[tuple[PairKey, Touch]], list[PairKey], list[int]]
"""The pairs of pieces that began and ceased to touch, and the slots of bodies whose state ran away."""

RayHit: TypeAlias = tuple[int, int, int, float, float, float, float, float, float]
"""Body id, part, layer, the point, the normal, the distance and the fraction."""

Meeting: TypeAlias = tuple[int, int, int, int, int, int, float, float, float, float, float, float]
"""A probe against one piece. Its fields are named in `probe.py`."""

HitArrays: TypeAlias = tuple[NDArray[np.bool_], Slots, Slots, Floats, Floats, Floats, Floats]

Judge: TypeAlias = Callable[[int], bool]
"""Given an arbiter's address, says whether its two pieces count as touching."""


class Kernel(Protocol):
    """The loops over one space. `mask` selects layers, and `ignored` is a body id or 0."""

    def __init__(self, space: int, bounce_threshold: float, judge: Judge, /) -> None: ...

    def close(self) -> None:
        """Forget the space, which has been freed."""

    def use_table(self, rows: Records, /) -> None:
        """Take the array of `table.py`, anew each time that it grows."""

    def create_body(self, slot: int, entity: int, dynamics: tuple[Any, ...], start: tuple[Any, ...], /) -> int:
        """Add a body to the space and to the table, from the two tuples in `rigid.py`, and return its address."""

    def create_shapes(
        self, slot: int, first_id: int, pieces: memoryview, starts: list[int], filters: list[tuple[int, int, int]], /
    ) -> tuple[int, ...]:
        """Add a shape for each piece that starts at one of `starts`, with its part's filter. Returns the addresses."""

    def adopt(self, slot: int, /) -> None:
        """Take up a change of a body's gravity scale or damping in the table."""

    def tally(self, constraint: int, /) -> None:
        """Keep a stamp, and the sum and count of a constraint's impulses under it, where its user data points."""

    def step(self, dt: float, stamp: int, /) -> StepLog | None:
        """Step the space. A body's pose is noted when it first moves under a stamp. None if nothing happened."""

    def gather(self, field: int, slots: Slots, values: Floats, /) -> None:
        """Read one field of many bodies."""

    def scatter(self, field: int, slots: Slots, values: Floats, /) -> None:
        """Write one field of many bodies."""

    def save_contacts(self) -> bytes:
        """Every contact with a status, as sorted rows of SAVED_CONTACT."""

    def load_contacts(self, rows: Records, /) -> list[PairKey]:
        """Let a fresh space find its contacts, in a step of no time, and give them their saved state.

        Returns a key for each pair of pieces that was logged and was found again.
        """

    def raycast(self, start: object, end: object, mask: int, ignored: int, /) -> RayHit | Literal[False] | None:
        """The nearest hit. False if a point is not a tuple of two plain numbers within the limit."""

    def raycast_all(self, start: Point, end: Point, mask: int, ignored: int, /) -> list[RayHit]:
        """A hit for each piece, nearest first."""

    def raycast_many(self, starts: Floats, ends: Floats, mask: int, ignored: int, hits: HitArrays, /) -> None:
        """Fill `hits`."""

    def scan(self, origin: Point, angles: Floats, distance: float, mask: int, ignored: int, hits: HitArrays, /) -> bool:
        """Fill `hits`. False if an angle is not within the limit."""

    def near(
        self, pieces: memoryview, x: float, y: float, angle: float, reach: float, mask: int, ignored: int,
        first_only: bool, margin: float, ahead: float, /,
    ) -> list[Meeting]:  # fmt: skip
        """The pieces within `reach` of a probe, or only the nearest and its ties.

        Targets are taken where they will be in `ahead` seconds, and none moves further than `margin`.
        """

    def sweep(
        self, pieces: memoryview, x: float, y: float, angle: float, dx: float, dy: float, mask: int, ignored: int,
        first_only: bool, resting: float, skin: float, margin: float, ahead: float, during: float, /,
    ) -> list[Meeting]:  # fmt: skip
        """The pieces that a probe, grown by `skin`, heads into on its way, or only the first and its ties.

        An overlap at the start of up to `resting` is a resting contact. With `first_only` a deeper one is a hit.
        `margin` and `ahead` are as for `near`, and targets move on for `during` seconds as the probe does.
        """
