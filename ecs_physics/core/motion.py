"""The three ways in which a body can move."""

from enum import StrEnum

from ecs_physics.core import checks


class Motion(StrEnum):
    """How a body moves. The plain strings work wherever one of these does."""

    STATIC = "static"
    """A static body stays where it is put."""
    KINEMATIC = "kinematic"
    """A kinematic body moves by its velocity alone, and nothing can push it."""
    DYNAMIC = "dynamic"
    """A dynamic body is moved by gravity, forces, joints and contacts."""


_BY_NAME = {motion.value: motion for motion in Motion}


def checked_motion(name: str, value: object) -> Motion:
    """A motion type from its name."""
    if isinstance(value, str) and value in _BY_NAME:
        return _BY_NAME[value]
    raise checks.refuse(name, "'static', 'kinematic' or 'dynamic'", value)
