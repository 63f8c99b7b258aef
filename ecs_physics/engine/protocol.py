"""What the compiled kernel and its portable twin both offer, and the records that they exchange with Python."""

from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine.tables import Slots, Table

PairKey: TypeAlias = tuple[int, int, int]
"""Two body ids and the sensor's part. For solids that is -1, and the older body is first; else the sensor's owner."""


class Touch(NamedTuple):
    """What a `began` says. Snapshot bytes hold it by position, and the kernel gives it as a plain tuple."""

    part_a: int
    part_b: int
    layer_a: int
    layer_b: int
    x: float
    y: float
    normal_x: float
    normal_y: float
    speed: float
    """The speed of approach along the normal."""
    velocity_a_x: float
    velocity_a_y: float
    velocity_b_x: float
    velocity_b_y: float

    def turned(self) -> "Touch":
        """Return the touch as the other body sees it."""
        return Touch(
            self.part_b, self.part_a, self.layer_b, self.layer_a, self.x, self.y, 0.0 - self.normal_x,
            0.0 - self.normal_y, self.speed, self.velocity_b_x, self.velocity_b_y, self.velocity_a_x, self.velocity_a_y,
        )  # fmt: skip


RayHit: TypeAlias = tuple[int, int, int, float, float, float, float, float, float]
"""The body's id, the part, the layer, the point, the normal, the distance and the fraction."""

Selection: TypeAlias = tuple[int, int]
"""What a query may hit: a mask of layers, and the id of a body to ignore, or 0."""

TouchRecord: TypeAlias = tuple[PairKey, tuple[Any, ...], int, float]
"""Two bodies in contact: their key, the numbers of their `Touch`, the epoch of its layers, and its impulse."""

StepLog: TypeAlias = tuple[bytes, bytes, bytes, tuple[int, ...], tuple[int, ...]]
"""The rows of the touches that began and ended and of the late hits, and the slots of broken joints and runaways.

A late hit is one that no `began` shows. The rows have no negative zero, and 0 as their `count` and `absence`.
"""

Owner = TypeVar("Owner")

ContactRecord: TypeAlias = tuple[int, int, int, float, float, float, float, float]
"""The other body's id, the own part, the other part, the point, the normal towards the other, and the impulse."""

ShapeHitRecord: TypeAlias = tuple[int, int, int, int, int, int, float, float, float, float, float, float]
"""A probe against one piece. `probe.ShapeHit` names its fields."""

Flags: TypeAlias = NDArray[np.bool_]

Operands: TypeAlias = Floats | tuple[float, ...] | float | None
"""The numbers of an edit: an array, or those of one member for all."""

HitArrays: TypeAlias = tuple[NDArray[np.bool_], Slots, Slots, Floats, Floats, Floats, Floats]


class Camera(NamedTuple):
    """What a picture shows. The kernel takes its fields by position."""

    width: int
    height: int
    samples: int
    """The points along each side of a pixel, whose colours are averaged."""
    bottom_left: Point
    top_right: Point
    follow: int
    """The slot of the body in whose frame those corners are, or `NO_BODY`."""
    turns: bool
    """Whether that frame turns with the body."""
    layers: bytes
    """The numbers of the layers, in the order of painting."""
    colors: bytes
    """Red, green and blue for the background, and then for each of the layers."""


class Kernel(Protocol):
    """The loops over one world's tables. It owns the contacts, the touches and the characters.

    It must be told what Python changes.

    In a query, `mask` selects layers and `ignored` is a body's id or 0. Any method may raise `MemoryError`.
    """

    def use_tables(self, world: Table, matrix: Table, bodies: Table, joints: Table, constraints: Table, /) -> None:
        """Start to work on these tables. Call it again each time that one is replaced by a larger one."""

    def set_pieces(self, slot: int, entity: int, pieces: bytes, sensor_layers: tuple[int, ...], /) -> None:
        """Give a body a model's pieces, or none. Call it again when the body's id, layer or motion type changes.

        `sensor_layers` is empty, or has for each part the number of its own layer, or 0 for the body's.
        """

    def share_pieces(self, slots: Slots, entities: Slots, pieces: bytes, sensor_layers: tuple[int, ...], /) -> None:
        """Do `set_pieces` for each of many bodies."""

    def replace_pieces(self, slot: int, first: int, end: int, pieces: bytes, /) -> bool:
        """Swap a static body's pieces with indices from `first` to before `end`. If False, `set_pieces` must do it."""

    def wake_near_pieces(self, slot: int, first: int, end: int, /) -> None:
        """Wake what lies on a body's pieces with indices from `first` to before `end`."""

    def mark_disturbed(self, slot: int, /) -> None:
        """Have the next step make a static body's contacts anew, after some of its pieces were replaced."""

    def edit(self, kind: int, slots: int | Slots, values: Operands, extras: Operands, /) -> int | None:
        """Make one of the edits in `access.py`. Arrays broadcast over the slots, as in numpy.

        If it is refused, nothing has changed. It then returns the number of the first member that cannot take what it
        is given, or 0 if an array has the wrong shape.
        """

    def read(self, kind: int, slots: int | Slots, argument: Point, numbers: Floats | None, /) -> tuple[float, ...]:
        """Fill `numbers` with one of the readings in `access.py`. Without that array, return those of one slot."""

    def touching(self, slots: Slots, mask: int, ignored_slot: int, flags: Flags, /) -> None:
        """Say which bodies have an open touch with a part on one of some layers."""

    def loaded_slots(self) -> bytes:
        """The slots of the bodies that have a force or a torque, in order, as integers of 32 bits."""

    def disturb(self, slots: int | Slots, /) -> None:
        """Take up a change of mass, pieces or filter. It wakes the body, and leaves its neighbours to the caller."""

    def reload(self, slots: int | Slots, /) -> None:
        """Take up rows that were put back from a saved state. It changes no state."""

    def wake_neighbours(self, slots: int | Slots, /) -> None:
        """Wake the sleepers that are next to these bodies or are jointed to them."""

    def character(self, slot: int, /) -> bytes:
        """The row of a body's character, under the gravity that it has now, or no bytes if there is none."""

    def put_character(self, slot: int, row: bytes, only_options: bool, /) -> None:
        """Give a body a character with this row, or none for no bytes, or its character the options in this row."""

    def skin_contacts_of(self, slot: int, /) -> list[ContactRecord]:
        """What characters found across their skins in the last step, where one of the two was this body."""

    def refilter(self) -> None:
        """Take up a matrix that was put back from a saved state. It changes no state."""

    def set_materials(self, table: bytes, /) -> None:
        """Take a friction and a restitution for each two layers, or none. Those that are negative are mixed.

        The moving bodies on the layers that have changed must then be disturbed or loaded.
        """

    def keep_apart(self, id_a: int, id_b: int, apart: bool, /) -> None:
        """Turn one pair of bodies off, or on again. One of the two must then be disturbed."""

    def joints_changed(self) -> None:
        """Take up joints that have come or gone."""

    def step(self, dt: float, /) -> StepLog | None:
        """Take one step. None if nothing happened.

        It raises `OverflowError`, with the bodies where they were, if there are more pairs than `MOST_PAIRS` allows.
        """

    def last_step(self) -> StepLog | None:
        """Return again what the last `step` returned, for a caller that was interrupted before it could keep that."""

    def owners_of(self, rows: bytes, live: dict[int, Owner], gone: dict[int, Owner], /) -> list[Owner]:
        """Look up the two ids of each of some rows of touches, in `live` or else in `gone`."""

    def find_contacts(self) -> None:
        """Find the contacts of a state that has only its touches, and put to sleep what has long been at rest."""

    def save(self) -> bytes:
        """Copy all the state but the rows of the static bodies, as `saved_state.py` lays it out."""

    def load(self, block: bytes, /) -> None:
        """Put back the state that `save` gave, into tables that hold the same bodies and joints in the same slots."""

    def contacts_of(self, slot: int, /) -> list[ContactRecord]:
        """A body's solid contacts that are touching, one for each pair of pieces."""

    def touches_of(self, slot: int, /) -> list[TouchRecord]:
        """A body's touches with live bodies, in the order of their keys."""

    def raycast(self, start: object, end: object, mask: int, ignored: int, /) -> RayHit | Literal[False] | None:
        """The nearest hit. False if a point is not a tuple of two plain numbers within the limit."""

    def raycast_all(self, start: Point, end: Point, mask: int, ignored: int, /) -> list[RayHit]:
        """A hit for each piece, nearest first."""

    def raycast_many(self, starts: Floats, ends: Floats, mask: int, ignored: int, hits: HitArrays, /) -> None:
        """Write the nearest hit of each ray into `hits`."""

    def scan(self, origin: Point, angles: Floats, distance: float, mask: int, ignored: int, hits: HitArrays, /) -> bool:
        """Write the nearest hit at each angle into `hits`. Return False if an angle is not within the limit."""

    def scan_many(
        self, origins: Floats, headings: Floats, angles: Floats, distance: float, mask: int, ignored: Slots,
        distances: Floats, /,
    ) -> None:  # fmt: skip
        """Fill a row of `distances` for each origin, as `scan` would with its heading added to the angles.

        `ignored` has an id, or 0, for each origin. The caller checks that all numbers are within the limit.
        """

    def scan_from(
        self, slots: Slots, offset: Point, turns: bool, angles: Floats, distance: float, mask: int, ignores_group: bool,
        answers: Floats | HitArrays, /,
    ) -> None:  # fmt: skip
        """Fill a row of distances, or of hits, for a fan from a point of each body, which leaves that body out.

        With `turns` the angles count from the body's own. Only for hits can it leave out the body's group too.
        """

    def overlapping(self, slots: Slots, mask: int, ignored: int, flags: Flags, /) -> None:
        """Say which bodies have a solid piece that overlaps a piece of another body."""

    def contact_forces(self, slots: Slots, mask: int, ignored: int, forces: Floats, /) -> None:
        """Add up for each body the forces that other bodies' contacts put on it, as the mean over the last step."""

    def rasterize(self, camera: Camera, pixels: Table, /) -> None:
        """Fill a picture of red, green and blue bytes, row by row from the top."""

    def touch_entries(self) -> bytes:
        """Both sides of each open touch, as four integers of 32 bits: 0, the two slots, and the other's layer."""

    def near(
        self, pieces: bytes, position: Point, angle: float, reach: float, mask: int, ignored: int,
        first_only: bool, /,
    ) -> list[ShapeHitRecord]:  # fmt: skip
        """The pieces within `reach` of a probe, or only the nearest and its ties."""

    def sweep(
        self, pieces: bytes, position: Point, angle: float, move: Point, mask: int, ignored: int,
        first_only: bool, resting: float, /,
    ) -> list[ShapeHitRecord]:  # fmt: skip
        """The pieces that a probe heads into on its way, or only the first and its ties.

        An overlap at the start of up to `resting` is a resting contact. With `first_only` a deeper one is a hit.
        """


class Copies(Protocol):
    """The loops over many copies of a world. Each copy is its rows in these tables, and its own contacts and touches.

    A workspace is the kernel of a space that has the world's bodies and joints, and a copy is worked on inside one.
    `chosen` says which copies a call is for. Any method may raise `MemoryError`.
    """

    def __init__(
        self, count: int, mover_count: int, joint_count: int, slots: Slots, columns: Slots, worlds: Table,
        bodies: Table, joints: Table, constraints: Table, traits: Table, /,
    ) -> None:  # fmt: skip
        """Take the tables. `slots` lists the bodies that are not static, and `columns` has their places in it.

        `copies.py` declares the rows of `traits`.
        """

    def add_workspace(self, kernel: Kernel, /) -> None:
        """Take a workspace for one more thread. The bodies that are not static get their pieces as copies enter it."""

    def use_fixtures(self, slots: Slots, originals: Slots, rows: Slots, /) -> None:
        """Take a table that gives, by copy, the form and the `disturbed_at` of the static bodies in some slots.

        A negative form stands for the body's original. If that is negative too, the workspaces' pieces stay.
        """

    def set_form(self, number: int, slot: int, pieces: bytes, sensor_layers: tuple[int, ...], /) -> None:
        """Keep pieces under a number, for the static body in a slot or, with `NO_BODY`, for any body that moves.

        The number is a free one, or the next. The form with the number 0 must have no pieces.
        """

    def drop_form(self, number: int, /) -> None:
        """Free a form that no copy has."""

    def chain_pieces(self, like: bytes, points: Floats, /) -> bytes | None:
        """Return the pieces of an open chain with the material of the first in `like`, or None if it cannot."""

    def grid_pieces(
        self, like: bytes, cells: Flags, columns: int, side: int, size: Point, origin: Point, /
    ) -> bytes | None:
        """The same for a grid without part tiles, in chunks with this many cells along a side."""

    def load(self, block: bytes, chosen: Flags, /) -> None:
        """Give copies the contacts and the touches of a saved state."""

    def copy_from(self, sources: Slots, chosen: Flags, /) -> None:
        """Give copies the contacts and the touches that their sources had. It clears `chosen`, so may be run twice."""

    def enter(self, index: int, /) -> None:
        """Put one copy in the first workspace."""

    def leave(self, index: int, /) -> None:
        """Take that copy back from there."""

    def step(
        self, dt: float, steps: int, is_first: bool, keeps_loads: bool, chosen: Flags, ran_away: Flags, threads: int, /
    ) -> None:
        """Take one round of a call's steps, and set `ran_away` for the copies in which a body did.

        The forces act in every step, and with `keeps_loads` are left in place for another round. A copy with
        too many pairs takes none of the steps, and `OverflowError` is raised once the others have.
        """

    def scan_from(
        self, slots: Slots, offset: Point, turns: bool, angles: Floats, distance: float, mask: int, ignores_group: bool,
        answers: Floats | HitArrays, chosen: None, threads: int, /,
    ) -> None:  # fmt: skip
        """Do `Kernel.scan_from` in every copy. Here and in the next three, the answers have an axis of copies."""

    def overlapping(self, slots: Slots, mask: int, ignored: int, flags: Flags, chosen: None, threads: int, /) -> None:
        """Do `Kernel.overlapping` in every copy."""

    def contact_forces(
        self, slots: Slots, mask: int, ignored: int, forces: Floats, chosen: None, threads: int, /
    ) -> None:
        """Do `Kernel.contact_forces` in every copy."""

    def rasterize(self, camera: Camera, pixels: Table, chosen: Flags | None, threads: int, /) -> None:
        """Do `Kernel.rasterize` in the chosen copies, and give the others the background."""

    def touch_entries(self) -> bytes:
        """Do `Kernel.touch_entries` for all the copies. Each entry starts with its copy's index."""

    def edit(self, kind: int, slots: Slots, values: Operands, extras: Operands, chosen: Flags | None, /) -> int | None:
        """Do `Kernel.edit` with a first axis of copies. `chosen` may have a second axis, of members.

        A static body ignores it. A refusal counts the members of all the copies in a row.
        """

    def read(self, kind: int, slots: Slots, argument: Point, numbers: Floats, /) -> None:
        """Do `Kernel.read` in every copy."""

    def touching(self, slots: Slots, mask: int, ignored_slot: int, flags: Flags, began: bool, /) -> None:
        """Do `Kernel.touching` in every copy, or for the touches that began in each copy's last call of `step`."""
