"""Copies rows between the numpy tables, which are the state, and the dataclasses that the twin works on."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ecs_physics.engine.layout import BodyRow, ConstraintRow, JointRow, WorldRow
from ecs_physics.engine.portable.body import Body, Joint
from ecs_physics.engine.tables import BODY, CONSTRAINT, JOINT, WORLD, Table

Record = TypeVar("Record")


@functools.cache
def _getter_of(dtype: np.dtype[Any]) -> Callable[[object], tuple[Any, ...]]:
    return operator.attrgetter(*dtype.names or ())


def table_of(rows: Iterable[object], dtype: np.dtype[Any]) -> Table:
    """Pack rows into a new table."""
    return np.array(list(map(_getter_of(dtype), rows)), dtype)


def rows_of(table: Table, kind: Callable[..., Record]) -> list[Record]:
    """Unpack a table into instances of its dataclass."""
    return [kind(*values) for values in table.tolist()]


class Tables(NamedTuple):
    """These are the tables that Python owns. It may write to them between any two calls of the kernel."""

    settings: Table
    matrix: Table
    bodies: Table
    joints: Table
    constraints: Table

    def read_settings(self) -> WorldRow:
        """Return a copy of the world's one row."""
        return WorldRow(*self.settings.item())

    def write_settings(self, settings: WorldRow) -> None:
        """Replace the world's one row."""
        self.settings[0] = _getter_of(WORLD)(settings)

    def read_bodies(self, bodies: Iterable[Body]) -> None:
        """Give bodies fresh copies of their rows."""
        for body in bodies:
            body.row = BodyRow(*self.bodies.item(body.slot))

    def write_bodies(self, bodies: Iterable[Body]) -> None:
        """Put the rows of bodies back in their table."""
        values_of = _getter_of(BODY)
        for body in bodies:
            self.bodies[body.slot] = values_of(body.row)

    def read_joints(self, joints: Iterable[Joint]) -> None:
        """Give joints fresh copies of their rows and of their constraints."""
        for joint in joints:
            joint.row = JointRow(*self.joints.item(joint.slot))
            joint.constraints = rows_of(self.constraints[joint.slot, : joint.row.constraint_count], ConstraintRow)

    def write_joints(self, joints: Iterable[Joint]) -> None:
        """Put the rows of joints and of their constraints back in their tables."""
        values_of_joint, values_of_constraint = _getter_of(JOINT), _getter_of(CONSTRAINT)
        for joint in joints:
            self.joints[joint.slot] = values_of_joint(joint.row)
            for index, constraint in enumerate(joint.constraints):
                self.constraints[joint.slot, index] = values_of_constraint(constraint)
