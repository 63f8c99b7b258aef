"""What the sweep needs to know of a bullet's shape, worked out once."""

from typing import NamedTuple

from ecs_physics.core.geometry import Circle
from ecs_physics.core.geometry.piece import Piece
from ecs_physics.core.planar import dot
from ecs_physics.engine.model import Model
from ecs_physics.engine.probe import RESTING, probe_of
from ecs_physics.engine.rigid import Dynamics, Rigid

DEPTH = 0.002
"""Metres: how far inside its target a bullet's step ends."""


class Form(NamedTuple):
    """It holds for as long as the body has the model and the dynamics in `source`."""

    source: tuple[Model, Dynamics]
    probes: list[tuple[int, memoryview]]
    """A part and its pieces."""
    sensors: set[int]
    depth: float
    resting: float
    reach: float
    """From the centre of mass to the furthest corner. Zero where spinning changes nothing."""
    core: memoryview | None
    """A small disc, to be put at `heart` in the thickest piece."""
    heart: complex


def form_of(rigid: Rigid, known: Form | None) -> Form:
    """The known form if it still holds, or else a new one."""
    source = rigid.model, rigid.dynamics
    if known is not None and known.source == source:
        return known
    model, unit, centre = rigid.model, rigid.space.settings.length_unit, complex(*rigid.local_centre())
    probes = [(surface.part, model.numbers_of(index)) for index, surface in enumerate(model.surfaces)]
    sensors = {surface.part for surface in model.surfaces if surface.sensor}
    pieces = [(piece, surface.sensor) for surface in model.surfaces for piece in surface.geometry._pieces()]
    reach = max([abs(complex(*point) - centre) for piece, _ in pieces for point in piece.points], default=0.0)
    discs = [_inner_disc(piece) for piece, sensor in pieces if not sensor]
    radius, heart = max(discs, key=lambda disc: disc[0], default=(0.0, 0j))
    if radius < 1e-5 * unit:
        return Form(source, probes, sensors, DEPTH * unit, RESTING * unit, reach, None, 0j)
    depth, resting = min(DEPTH * unit, radius / 4), min(RESTING * unit, radius / 2)
    return Form(source, probes, sensors, depth, resting, reach, probe_of(Circle(radius / 2)) if reach else None, heart)


def _inner_disc(piece: Piece) -> tuple[float, complex]:
    """The radius and the centre of a disc that fits inside a piece."""
    corners = [complex(*point) for point in piece.points]
    middle = sum(corners) / len(corners)
    sides = zip(corners, corners[1:] + corners[:1], strict=True) if len(corners) > 2 else ()
    return piece.radius + min([abs(dot(middle - a, (b - a) * 1j)) / abs(b - a) for a, b in sides], default=0.0), middle
