"""Works out a shape's mass, centre of mass and moment of inertia."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ecs_physics.core.geometry.base import mass_data_of
from ecs_physics.core.vectors import Point
from ecs_physics.engine.model import Surface


class Inertia(NamedTuple):
    """How a shape's mass is spread."""

    mass: float = 0.0
    """Density times area in world units, or 0 if there is none."""
    centre: Point = (0.0, 0.0)
    gyration: float = 0.0
    """The mean squared distance from the centre, or 0 if nothing is solid."""


def inertia_of(surfaces: Sequence[Surface]) -> Inertia:
    """Add up a shape's solid surfaces. Those with no mass, such as lines, still say how a given mass is spread."""
    solids = [surface for surface in surfaces if not surface.material.sensor]
    weights = [surface.material.density * surface.geometry.area for surface in solids]
    mass = math.fsum(weights)
    masses = [mass_data_of(surface.geometry) for surface in solids]
    if not mass:
        weights = [each.amount for each in masses]
    total = math.fsum(weights)
    if not total:
        return Inertia()
    shares = [(weight / total, *each.centroid, each.gyration) for weight, each in zip(weights, masses, strict=True)]
    centre_x = math.fsum(share * x for share, x, _, _ in shares)
    centre_y = math.fsum(share * y for share, _, y, _ in shares)
    gyration = math.fsum(
        share * (own + (x - centre_x) * (x - centre_x) + (y - centre_y) * (y - centre_y)) for share, x, y, own in shares
    )
    return Inertia(mass, (centre_x, centre_y), gyration)
