"""Many bodies at once, as arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.arrays.members import Bodies, checked, checked_flags, checked_indices
from ecs_physics.arrays.memory import check_room
from ecs_physics.components.body import Body
from ecs_physics.components.body_options import HEAVIEST, LIGHTEST
from ecs_physics.components.shape import Shape
from ecs_physics.core import checks
from ecs_physics.core.attributes import NoNewAttributes
from ecs_physics.core.errors import ForeignHandleError
from ecs_physics.core.vectors import Floats, PointLike
from ecs_physics.engine import access, rays
from ecs_physics.engine.protocol import Flags
from ecs_physics.systems.query.filters import FilterLike, refuse_ignored
from ecs_physics.systems.query.hits import Hits

_HIT_BYTES = 65


class BodyGroup(NoNewAttributes):
    """Bodies in an order, read and written as numpy arrays at C speed. `World.group` and `Batch.group` make one.

    With B bodies, readers return new arrays of B rows. Writers take a row for each body, or one row for all, and act as
    each body's own property or method does. Once a member of a world's fixed group has been destroyed, or the layer
    that a group follows, every call raises `StaleHandleError`.

    In a batch of N copies every array has a leading axis of N, and arguments broadcast as in numpy. `where` is then a
    bool array of shape (N,) that limits a change to some copies, and values are still given for all N. The copies share
    the static bodies, so only their shapes can be set.
    """

    _instead = "set it on each of the group's `bodies`, which for a batch must be done before the batch is made"

    def __init__(self, members: Bodies) -> None:
        self._members = members

    @property
    def bodies(self) -> tuple[Body, ...]:
        """The group's members, in the order of the rows. A batch's are the handles of its original world."""
        return self._members.handles()

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._members.reduce()

    def entities(self) -> NDArray[np.int64]:
        """Return the bodies' esper entities, of shape (B,)."""
        self._members.read(access.READ_ANGLE)  # It raises if the group is stale.
        return np.array([body.entity for body in self.bodies], np.int64)

    def positions(self) -> Floats:
        """Return the world positions of the bodies' origins, of shape (B, 2)."""
        return self._members.read(access.READ_POSITION)

    def angles(self) -> Floats:
        """Return the bodies' angles in radians, of shape (B,)."""
        return self._members.read(access.READ_ANGLE)

    def velocities(self) -> Floats:
        """Return the velocities of the bodies' centres of mass, of shape (B, 2)."""
        return self._members.read(access.READ_VELOCITY)

    def angular_velocities(self) -> Floats:
        """Return the bodies' spins in radians a second, of shape (B,)."""
        return self._members.read(access.READ_SPIN)

    def render_positions(self) -> Floats:
        """Return the positions to draw the bodies at, blended by `World.alpha`, of shape (B, 2)."""
        return self._members.read(access.READ_BLENDED_POSITION, (self._members.alpha(), 0.0))

    def render_angles(self) -> Floats:
        """Return the angles in radians to draw the bodies at, blended by `World.alpha`, of shape (B,)."""
        return self._members.read(access.READ_BLENDED_ANGLE, (self._members.alpha(), 0.0))

    def sleeping(self) -> Flags:
        """Return which bodies are asleep, of shape (B,)."""
        return self._members.read(access.READ_SLEEPING).astype(np.bool_)

    def masses(self) -> Floats:
        """Return the bodies' masses in kilograms, of shape (B,)."""
        return self._members.values("mass")

    def frictions(self) -> Floats:
        """Return the friction of each body's shape, of shape (B,).

        If all of a shape's parts are inner shapes it is the first one's, and without a shape it is 0.
        """
        return self._members.values("friction")

    def enabled(self) -> Flags:
        """Return which bodies are enabled, of shape (B,)."""
        return self._members.values("enabled").astype(np.bool_)

    def touching(self, filter: FilterLike = None) -> Flags:
        """Return which bodies are in solid or sensor contact with something that the filter selects, of shape (B,)."""
        return self._members.touching(filter, began=False)

    def began(self, filter: FilterLike = None) -> Flags:
        """Return which bodies began a contact that the filter selects in the last call that stepped them, as (B,)."""
        return self._members.touching(filter, began=True)

    def touching_pairs(self, other: BodyGroup) -> Flags:
        """Return which of another group's C bodies each body is in solid or sensor contact with, of shape (B, C)."""
        if not isinstance(other, BodyGroup):
            raise checks.refuse("other", "a BodyGroup", other)
        (owner, shape, slots), (other_owner, _, others) = self._members.layout(), other._members.layout()
        if owner is not other_owner:
            raise ForeignHandleError("other is a group of another world or batch; make both groups from the same one")
        check_room("other", "a group of few enough bodies", len(others), math.prod(shape) * len(others))
        copy, own, touched, _ = np.frombuffer(self._members.touch_entries(), np.int32).reshape(-1, 4).T
        rows, columns = np.full((2, 1 + max(each.max(initial=0) for each in (slots, others, own))), -1)
        rows[slots], columns[others] = np.arange(len(slots)), np.arange(len(others))
        pairs, row, column = np.zeros((*shape, len(others)), np.bool_), rows[own], columns[touched]
        are_members = (row >= 0) & (column >= 0)
        pairs[tuple(each[are_members] for each in (copy, row, column)[-pairs.ndim :])] = True
        return pairs

    def overlapping(self, filter: FilterLike = None) -> Flags:
        """Return which bodies' solid parts overlap another body that the filter selects, of shape (B,).

        It is a query, so it needs no step and the matrix plays no part. A mere touch is no overlap.
        """
        flags = np.empty(self._members.layout()[1], np.bool_)
        self._members.sense("overlapping", (*self._members.selection(filter), flags), 10)
        return flags

    def contact_forces(self, filter: FilterLike = None) -> Floats:
        """Return the sum of the forces that the bodies which the filter selects put on each body, of shape (B, 2).

        It includes friction, and is the mean over the last step. For a sleeper, that is the last step that it took.
        """
        forces = np.empty((*self._members.layout()[1], 2))
        self._members.sense("contact_forces", (*self._members.selection(filter), forces), 1)
        return forces

    def scan(
        self,
        angles: ArrayLike,
        distance: float,
        filter: FilterLike = None,
        *,
        offset: PointLike = (0, 0),
        turn: bool = True,
        ignore_group: bool = False,
    ) -> Floats:
        """Cast a fan of R rays from each body, which leaves out that body, and return the distances, of shape (B, R).

        A fan starts at `offset` in its body's frame. With `turn`, the angles count from the body's own, in radians.
        With `ignore_group`, a fan also leaves out the bodies that have its body's `collision_group`.
        """
        if ignore_group is not False and checks.flag("ignore_group", ignore_group):
            return self.scan_hits(angles, distance, filter, offset=offset, turn=turn, ignore_group=True).distance
        shape, lidar = self._lidar(angles, distance, filter, offset, turn, 8)
        distances = np.empty(shape)
        self._members.sense("scan_from", (*lidar, False, distances), shape[-1])
        return distances

    def scan_hits(
        self,
        angles: ArrayLike,
        distance: float,
        filter: FilterLike = None,
        *,
        offset: PointLike = (0, 0),
        turn: bool = True,
        ignore_group: bool = False,
    ) -> Hits:
        """Cast the fans of `scan`, and return all that they hit, as `Hits` whose arrays have the shape (B, R)."""
        shape, lidar = self._lidar(angles, distance, filter, offset, turn, _HIT_BYTES)
        hits = rays.blank_hits(*shape)
        self._members.sense("scan_from", (*lidar, checks.flag("ignore_group", ignore_group), hits), shape[-1])
        return Hits(*hits)

    def _lidar(
        self, angles: ArrayLike, distance: float, filter: object, offset: PointLike, turn: bool, bytes_a_ray: int
    ) -> tuple[tuple[int, ...], tuple[object, ...]]:
        """The shape of a scan's answers, and its checked arguments as the kernel takes them."""
        shape, (mask, ignored) = self._members.layout()[1], self._members.selection(filter)
        refuse_ignored(ignored)
        start, turns = checks.point("offset", offset), checks.flag("turn", turn)
        fan, distance = checks.array("angles", angles, None), checks.number("distance", distance, 0)
        check_room("angles", "few enough for the answers", fan.shape, math.prod(shape) * len(fan) * bytes_a_ray)
        return (*shape, len(fan)), (start, turns, fan, distance, mask)

    def set_positions(self, positions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Teleport the bodies' origins to world positions."""
        self._members.edit(access.SET_POSITION, ("positions",), positions, None, where)

    def set_angles(self, angles: ArrayLike, where: ArrayLike | None = None) -> None:
        """Turn each body about its origin, to an angle in radians."""
        self._members.edit(access.SET_ANGLE, ("angles",), angles, None, where)

    def move_to(self, positions: ArrayLike, angles: ArrayLike | None = None, where: ArrayLike | None = None) -> None:
        """Send kinematic bodies to poses, evenly over the next call that steps them. They stop there."""
        self._members.edit(access.MOVE_TO, ("positions", "angles"), positions, angles, where)

    def set_velocities(self, velocities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the velocities of the bodies' centres of mass. Static bodies ignore theirs."""
        self._members.edit(access.SET_VELOCITY, ("velocities",), velocities, None, where)

    def set_angular_velocities(self, angular_velocities: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the bodies' spins in radians a second. Bodies that cannot turn ignore theirs."""
        self._members.edit(access.SET_SPIN, ("angular_velocities",), angular_velocities, None, where)

    def apply_forces(self, forces: ArrayLike, points: ArrayLike | None = None, where: ArrayLike | None = None) -> None:
        """Push each dynamic body at a world point, or at its centre of mass, through the next call that steps it."""
        self._members.edit(access.ADD_FORCE, ("forces", "points"), forces, points, where)

    def apply_torques(self, torques: ArrayLike, where: ArrayLike | None = None) -> None:
        """Turn each dynamic body with a torque, which lasts as long as a force does."""
        self._members.edit(access.ADD_TORQUE, ("torques",), torques, None, where)

    def apply_impulses(
        self, impulses: ArrayLike, points: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> None:
        """Change each dynamic body's velocity at once, by an impulse at a world point or at its centre of mass."""
        self._members.edit(access.ADD_IMPULSE, ("impulses", "points"), impulses, points, where)

    def set_masses(self, masses: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the bodies' masses in kilograms. Each moment scales with its mass."""
        self._set("masses", {"mass": ("masses", masses)}, where, LIGHTEST, HEAVIEST)

    def set_frictions(self, frictions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the coefficient of friction of every part of each body."""
        self._set("frictions", {"friction": ("frictions", frictions)}, where, 0, checks.LIMIT)

    def set_restitutions(self, restitutions: ArrayLike, where: ArrayLike | None = None) -> None:
        """Set the coefficient of restitution of every part of each body."""
        self._set("restitutions", {"restitution": ("restitutions", restitutions)}, where, 0, checks.LIMIT)

    def set_dampings(
        self, linear: ArrayLike | None = None, angular: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> None:
        """Set the bodies' `linear_damping` and `angular_damping`, as rates a second. None leaves one as it is."""
        given = {f"{name}_damping": (name, each) for name, each in (("linear", linear), ("angular", angular))}
        self._set(
            "dampings", {name: each for name, each in given.items() if each[1] is not None}, where, 0, checks.LIMIT
        )

    def _set(self, argument: str, given: dict[str, tuple[str, Any]], where: object, low: float, high: float) -> None:
        shape, chosen = self._members.layout()[1], self._members.chosen(where)
        values = {name: checked(*each, shape, chosen, low, high) for name, each in given.items()}
        self._members.set_values(argument, values, chosen)

    def set_enabled(self, enabled: ArrayLike, where: ArrayLike | None = None) -> None:
        """Switch each body on or off, as `Body.enabled` does."""
        shape, chosen = self._members.layout()[1], self._members.chosen(where)
        self._members.set_values("enabled", {"enabled": checked_flags("enabled", enabled, shape, chosen)}, chosen)

    def set_shapes(self, shapes: Iterable[Shape | None], choices: ArrayLike, where: ArrayLike | None = None) -> None:
        """Give each body `shapes[choice]`, with a choice for each, as setting `Body.shape` does.

        A mass that was not given follows the shape. In a batch it also takes static bodies, so each copy can have a
        level of its own, and the copies share the memory of each shape.
        """
        shape, chosen = self._members.layout()[1], self._members.chosen(where)
        if not isinstance(shapes, Iterable):
            raise checks.refuse("shapes", "a list of Shapes to choose from", shapes)
        listed = list(shapes)
        for index, each in enumerate(listed):
            if each is not None and not isinstance(each, Shape):
                raise checks.refuse(f"shapes[{index}]", "a Shape, such as Shape(Circle(0.5)), or None", each)
        self._members.set_shapes(listed, checked_indices("choices", choices, shape, chosen, len(listed)), chosen)
