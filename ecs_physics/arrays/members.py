"""A group's members, whether they are in a world or in each copy of a batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.components.body import cannot_move_to
from ecs_physics.components.joints.joint import JointState
from ecs_physics.components.shape import Shape
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine.access import MOVE_TO, OPERANDS
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Slots

Member = TypeVar("Member")

Names = tuple[str, ...]
"""What the caller calls an edit's values and, if it takes any, its extras."""


class Members(ABC):
    """What a group hands its calls to. A batch's members add a leading axis to every array, and take `where`."""

    @abstractmethod
    def handles(self) -> tuple[Any, ...]:
        """Return the members' handles, in the order of the rows."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, kind: int, argument: Point = (0.0, 0.0)) -> Floats:
        """Return one of the readings in `access.py`, in a new array."""

    @abstractmethod
    def edit(self, kind: int, names: Names, values: ArrayLike, extras: ArrayLike | None, where: object) -> None:
        """Make one of the edits in `access.py`, or raise with nothing changed."""

    @abstractmethod
    def reduce(self) -> tuple[Any, ...]:
        """Say how to pickle a group of these members."""


class Bodies(Members):
    """Members that are bodies. `BodyGroup` explains each call."""

    @abstractmethod
    def alpha(self) -> float:
        """Return how far through the last step to draw the bodies."""

    @abstractmethod
    def touching(self, filter: object, *, began: bool) -> Flags: ...

    @abstractmethod
    def layout(self) -> tuple[object, tuple[int, ...], Slots]:
        """Return the world or the batch, the shape of an array with a number for each member, and the slots."""

    @abstractmethod
    def chosen(self, where: object) -> Flags | None:
        """Check a mask of copies. None means all."""

    @abstractmethod
    def selection(self, filter: object) -> tuple[int, int]:
        """Return a filter as a mask, and the id of the ignored body or 0."""

    @abstractmethod
    def sense(self, name: str, arguments: tuple[object, ...], rays: int) -> None:
        """Call the kernel's method of this name with the slots. For each member it costs about as much as some rays."""

    @abstractmethod
    def touch_entries(self) -> bytes:
        """Return what the kernel's method of this name does."""

    @abstractmethod
    def values(self, name: str) -> Floats:
        """Return each member's `mass`, `friction` or `enabled`."""

    @abstractmethod
    def set_values(self, argument: str, values: Mapping[str, Any], chosen: Flags | None) -> None:
        """Set one material, or some options, by name. The values have been checked, and came as this argument."""

    @abstractmethod
    def set_shapes(self, shapes: list[Shape | None], choices: Slots, chosen: Flags | None) -> None:
        """Give each member a shape. The choices have been checked."""


def members_of(name: str, handles: object, own: Callable[[str, Any], Member]) -> list[Member]:
    """Check a list of handles, none of which may be there twice. `own` checks one, and gives what is kept of it."""
    if not isinstance(handles, Iterable):
        raise checks.refuse(name, f"a list of {name}", handles)
    members: dict[Member, None] = {}
    for index, handle in enumerate(handles):
        if (member := own(f"{name}[{index}]", handle)) in members:
            raise InvalidValueError(f"{name} must each be there once, got {handle!r} twice")
        members[member] = None
    return list(members)


def check_motors(joints: list[JointState]) -> None:
    """Raise for a joint that has no motor."""
    for index, joint in enumerate(joints):
        if joint.drive() is None:
            raise checks.refuse(f"joints[{index}]", "a Hinge, a Slider, a Wheel or a Tire", joint.handle)


def checked(
    name: str, values: ArrayLike, shape: tuple[int, ...], chosen: Flags | None, low: float, high: float
) -> Floats:
    """Return values for all members. Those of the copies that are not chosen may be anything, and are replaced."""
    rows = checks.broadcast(name, values, shape)
    if chosen is not None:
        rows = np.where(chosen.reshape(-1, *[1] * (len(shape) - 1)), rows, max(low, 0.0))
    checks.within(name, rows, low, high)
    return rows


def checked_indices(name: str, values: ArrayLike, shape: tuple[int, ...], chosen: Flags | None, count: int) -> Slots:
    """As `checked`, for whole numbers below a count."""
    rows = checks.broadcast(name, values, shape)
    is_fit = (rows >= 0) & (rows < count) & (rows == np.floor(rows))
    if len(wrong := np.argwhere(~is_fit if chosen is None else ~is_fit & chosen.reshape(-1, *[1] * (len(shape) - 1)))):
        at = wrong[0].tolist()
        raise checks.refuse(f"{name}{at}", f"a whole number from 0 to {count - 1}", rows.item(*at))
    return np.where(is_fit, rows, 0).astype(np.int64, order="C")


def checked_flags(name: str, values: ArrayLike, shape: tuple[int, ...], chosen: Flags | None) -> Flags:
    """As `checked`, for booleans, or 0 and 1."""
    try:
        given = np.asarray(values)
    except (TypeError, ValueError):
        raise checks.refuse(name, f"booleans that broadcast to the shape {shape}", values) from None
    return checked_indices(name, given.view(np.uint8) if given.dtype == np.bool_ else given, shape, chosen, 2) > 0


def explain(
    kind: int, names: Names, given: tuple[Floats, Floats | None], shape: tuple[int, ...], chosen: Flags | None, at: int
) -> NoReturn:
    """Raise the error for an edit that the kernel has refused at a member."""
    for name, values, operand in zip(names, given, OPERANDS[kind], strict=False):
        if values is not None:
            checked(name, values, shape + operand.axes, chosen, operand.low, operand.high)
    index = [int(each) for each in np.unravel_index(at, shape)]
    if kind == MOVE_TO:
        raise cannot_move_to(f"bodies[{index[-1]}]")
    impulse = np.broadcast_to(given[0], (*shape, 2))[tuple(index)].tolist()
    raise checks.refuse(f"{names[0]}{index}", f"small enough to leave speeds within ±{checks.LIMIT:g}", impulse)
