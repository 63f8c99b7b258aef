"""Many joints at once, as arrays."""

from typing import Any

from numpy.typing import ArrayLike

from ecs_physics.arrays.members import Members
from ecs_physics.components.joints import Joint
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.vectors import Floats
from ecs_physics.engine import access


class JointGroup(NoNewAttributes):
    """Hinges, sliders and wheels, read and driven as numpy arrays. `joint_group` on a world or a batch makes one.

    With J joints, every array has the shape (J,), and arguments broadcast as in numpy. Once a member of a world's group
    has broken or been destroyed, every call raises `StaleHandleError`.

    In a batch of N copies every array has the shape (N, J), and `where` limits a change to some copies. In a copy in
    which a joint has broken, its motor does nothing.
    """

    _instead = "call set_motors, or set it on each of the group's `joints`, for a batch before the batch is made"

    def __init__(self, members: Members) -> None:
        self._members = members

    @property
    def joints(self) -> tuple[Joint, ...]:
        """The group's members, in the order of the rows. A batch's are the handles of its original world."""
        return self._members.handles()

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._members.reduce()

    def positions(self) -> Floats:
        """Return the angle of each hinge and wheel in radians, and the offset of each slider."""
        return self._members.read(access.READ_JOINT_POSITION)

    def speeds(self) -> Floats:
        """Return how fast each joint's position changes, in radians or world units a second."""
        return self._members.read(access.READ_JOINT_SPEED)

    def motor_efforts(self) -> Floats:
        """Return the torque or the force of each motor, as the mean over the last step."""
        return self._members.read(access.READ_MOTOR_EFFORT)

    def set_motors(
        self, speeds: ArrayLike, max_efforts: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> None:
        """Turn the joints' motors on at these speeds, and set their greatest torques or forces."""
        self._members.edit(access.SET_MOTOR, ("speeds", "max_efforts"), speeds, max_efforts, where)
