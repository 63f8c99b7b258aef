"""The arithmetic of forces and impulses on arrays of bodies, which is that of `Body`'s own methods."""

import numpy as np

from ecs_physics.core import checks
from ecs_physics.core.vectors import Floats
from ecs_physics.engine.motors import Reader, cross, turned
from ecs_physics.engine.tables import Slots


def twists(read: Reader, slots: Slots, pushes: Floats, points: Floats | None) -> Floats:
    """Return the moments about the centres of mass of some pushes at world points. None means at those centres."""
    if points is None:
        return np.zeros(pushes.shape[:-1])
    with np.errstate(all="ignore"):
        return cross(
            points - (turned(read("centre", slots), read("rotation", slots)) + read("position", slots)), pushes
        )


def speeds_after(read: Reader, slots: Slots, impulses: Floats, points: Floats | None) -> tuple[Floats, Floats]:
    """Return the velocities and the spins that some impulses would leave, or raise if one would be too great."""
    with np.errstate(all="ignore"):
        velocities = read("velocity", slots) + impulses * read("inverse_mass", slots)[..., None]
        spins = read("spin", slots) + twists(read, slots, impulses, points) * read("inverse_moment", slots)
    checks.within("the velocity after impulses", velocities)
    checks.within("the angular velocity after impulses", spins)
    return velocities, spins


def fan_poses(read: Reader, slots: Slots, offset: object, turn: object) -> tuple[Floats, Floats]:
    """Return the origin and the heading of a fan of rays on each body."""
    origins = turned(np.array(checks.point("offset", offset)), read("rotation", slots)) + read("position", slots)
    headings = read("angle", slots) if checks.flag("turn", turn) else np.zeros(origins.shape[:-1])
    return origins, headings
