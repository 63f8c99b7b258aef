"""A group's members, whether they are in a world or in each copy of a batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.components.joints.joint import JointState
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine.access import OPERANDS
from ecs_physics.engine.protocol import Flags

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
    def scan(self, origins: Floats, headings: Floats, angles: Floats, distance: float, filter: object) -> Floats: ...

    @abstractmethod
    def masses(self) -> Floats: ...

    @abstractmethod
    def set_masses(self, masses: ArrayLike, where: object) -> None: ...

    @abstractmethod
    def set_frictions(self, frictions: ArrayLike, where: object) -> None: ...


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


def explain(
    kind: int, names: Names, given: tuple[Floats, Floats | None], shape: tuple[int, ...], chosen: Flags | None, at: int
) -> NoReturn:
    """Raise the error for an edit that the kernel has refused at a member."""
    for name, values, operand in zip(names, given, OPERANDS[kind], strict=False):
        if values is not None:
            checked(name, values, shape + operand.axes, chosen, operand.low, operand.high)
    index = [int(each) for each in np.unravel_index(at, shape)]
    impulse = np.broadcast_to(given[0], (*shape, 2))[tuple(index)].tolist()
    raise checks.refuse(f"{names[0]}{index}", f"small enough to leave speeds within ±{checks.LIMIT:g}", impulse)
