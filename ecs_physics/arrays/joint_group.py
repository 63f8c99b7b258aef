"""Many joints at once, as arrays."""

from typing import Any

from numpy.typing import ArrayLike

from ecs_physics.arrays.members import Members
from ecs_physics.components.joints import Joint
from ecs_physics.components.joints.joint import joint_state_of
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.vectors import Floats
from ecs_physics.engine import access


class JointGroup(NoNewAttributes):
    """Hinges, sliders, wheels and tires, read and driven as arrays. `joint_group` on a world or a batch makes one.

    With J joints, every array has the shape (J,), and arguments broadcast as in numpy. Once a member of a world's group
    has broken or been destroyed, every call raises `StaleHandleError`.

    In a batch of N copies every array has the shape (N, J), and `where` limits a change to some copies. In a copy in
    which a joint has broken, its motor does nothing.
    """

    _instead = "call one of its setters, such as set_motors, or set it on each of its `joints` before any batch is made"

    def __init__(self, members: Members) -> None:
        self._members = members
        self._all_take: set[str] = set()

    @property
    def joints(self) -> tuple[Joint, ...]:
        """The group's members, in the order of the rows. A batch's are the handles of its original world."""
        return self._members.handles()

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._members.reduce()

    def positions(self) -> Floats:
        """Return the angle of each hinge and wheel in radians, the offset of each slider, and each tire's `steer`."""
        return self._members.read(access.READ_JOINT_POSITION)

    def speeds(self) -> Floats:
        """Return each joint's `speed`, in radians or world units a second."""
        return self._members.read(access.READ_JOINT_SPEED)

    def motor_efforts(self) -> Floats:
        """Return the torque or the force of each motor, as the mean over the last step."""
        return self._members.read(access.READ_MOTOR_EFFORT)

    def forces(self) -> Floats:
        """Return the size of the force that each joint held with, as the mean over the last step."""
        return self._members.read(access.READ_JOINT_FORCE)

    def set_motors(
        self, speeds: ArrayLike, max_efforts: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> None:
        """Turn the joints' motors on at these speeds, and set their greatest torques or forces."""
        self._members.edit(access.SET_MOTOR, ("speeds", "max_efforts"), speeds, max_efforts, where)

    def set_targets(self, targets: ArrayLike, where: ArrayLike | None = None) -> None:
        """Turn the springs of hinges and sliders on, towards these angles in radians or these offsets."""
        self._check_all_take("target", "a Hinge or a Slider for set_targets")
        self._members.edit(access.SET_TARGET, ("targets",), targets, None, where)

    def set_steering(self, angles: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the `steer` of tires, in radians."""
        self._check_all_take("steer", "a Tire for set_steering")
        self._members.edit(access.SET_STEER, ("angles",), angles, None, where)

    def apply_efforts(self, efforts: ArrayLike, where: ArrayLike | None = None) -> None:
        """Put a torque on the a of each hinge and wheel, or a force along each slider and tire, and its opposite on b.

        An effort lasts as long as `Body.apply_force` does. It is no motor's, so the joint's own bounds do not limit it.
        """
        self._members.edit(access.ADD_EFFORT, ("efforts",), efforts, None, where)

    def _check_all_take(self, argument: str, wanted: str) -> None:
        if argument not in self._all_take:
            for index, joint in enumerate(self.joints):
                if not joint_state_of(joint).takes(argument):
                    raise checks.refuse(f"joints[{index}]", wanted, joint)
            self._all_take.add(argument)
