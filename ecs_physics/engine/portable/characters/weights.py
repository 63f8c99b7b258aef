"""Puts the mass of characters on the dynamic bodies that they stand on.

A weight that was only a force would fling a light plank about, since the plank alone would resist it. So for one step
the plank also gets *ballast*: the character's mass M, and the moment M r² for the lever r of its foot. The solver then
takes the two as one body, which is exact at rest, and in motion for a seesaw and for a raft that is loaded in its
middle.
"""

import math

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import (
    BALLAST_FADE,
    LEAST_WEIGHT_SHARING,
    MOST_BURDEN,
    MOST_BURDEN_BELOW,
    WEIGHT_SHARING,
)
from ecs_physics.engine.layout import BURDENED, DYNAMIC, CharacterContactRow
from ecs_physics.engine.portable.body import Body, Joint, square_gyration
from ecs_physics.engine.portable.characters.bodies import (
    body_if_alive,
    centre_of,
    has_joints,
    is_debris,
    lightest_under,
    press_on,
)
from ecs_physics.engine.portable.characters.momentum import pull_on
from ecs_physics.engine.portable.characters.state import Ballast, Cast, Obstacle, Stride, contact_with
from ecs_physics.engine.portable.characters.surroundings import list_near
from ecs_physics.engine.portable.vector import cross, left_of, times


def put_weight(stride: Stride, body: Body, mass: float, foot: complex) -> CharacterContactRow:
    """Apply the weight of a mass at a foot, and return the ballast that goes with it."""
    world, sideways = stride.cast.world, left_of(stride.up)
    if not has_joints(body):
        mass = min(mass, MOST_BURDEN * body.row.mass, MOST_BURDEN_BELOW * lightest_under(world, body, stride.pull))
    lever = times(sideways, dot(foot - centre_of(body.row), sideways))
    press_on(world, body, times(stride.pull, mass), mass * cross(lever, stride.pull))
    burden = contact_with(body, BURDENED)
    burden.mass = mass
    burden.moment = mass * (dot(lever, lever) + (square_gyration(body.row) if is_debris(world, body) else 0.0))
    return burden


def floors_of(stride: Stride) -> list[Obstacle]:
    """Return the nearest point of each body that it stands on, with its part of the weight as its `share`."""
    reach = max(WEIGHT_SHARING * size(stride.pull) * stride.dt * stride.dt, LEAST_WEIGHT_SHARING * stride.unit)
    floors: dict[Body, Obstacle] = {}
    for each in list_near(stride.seeker, stride.position, stride.skin + reach):
        if stride.stands_on(each):
            floors.setdefault(each.body, each._replace(share=min(1 - (each.gap - stride.skin) / reach, 1.0)))
    return list(floors.values())


def stand(stride: Stride, mass: float) -> dict[Body, CharacterContactRow]:
    """Share a grounded character's mass among the floors under it."""
    floors, sideways, total, offset, burdens = floors_of(stride), left_of(stride.up), 0.0, 0.0, {}
    for floor in floors:
        total += floor.share
        offset += dot(stride.position - floor.point, sideways) * floor.share
    if not total > 0:
        return {}
    offset /= total
    for floor in floors:
        if floor.is_loose and floor.share > 0:
            # A flat foot touches a tilted plank with one corner, but the weight acts through the character's middle.
            row = floor.body.row
            is_wide = offset * offset * row.inverse_moment < row.inverse_mass
            foot = floor.point + times(sideways, offset if is_wide else 0.0) - times(row.velocity, stride.dt)
            burdens[floor.body] = put_weight(stride, floor.body, mass * floor.share / total, foot)
    return burdens


def bear_down(stride: Stride) -> list[CharacterContactRow]:
    """Put a character's mass on its floors, let it fade from those that it has left, and return the ballast of each."""
    cast, world, mass = stride.cast, stride.cast.world, max(stride.row.mass, 0.0) + stride.borne_mass
    burdens = stand(stride, mass) if mass > 0 and stride.ground and stride.pull else {}
    for old in stride.old_contacts:
        body = body_if_alive(world, old.other, old.other_id) if old.kind == BURDENED else None
        if body and body.row.motion == DYNAMIC and not body.row.disabled and old.mass > body.row.mass:
            burden = burdens.setdefault(body, contact_with(body, BURDENED))
            burden.mass = max(burden.mass, old.mass * BALLAST_FADE)
            burden.moment = max(burden.moment, old.moment * BALLAST_FADE)
    for body, burden in burdens.items():
        ballast = cast.ballast.setdefault(body, Ballast(body.row.inverse_mass, body.row.inverse_moment))
        ballast.mass += burden.mass
        ballast.moment += burden.moment
        # The solver gives ballast the body's own gravity, but all the weight that there is has been applied.
        press_on(world, body, times(pull_on(world.settings, body.row), -burden.mass), 0.0)
    return list(burdens.values())


def mobility_of_ends(joint: Joint) -> float:
    """Return the sum of the inverse masses of a joint's bodies."""
    return joint.a.row.inverse_mass + joint.b.row.inverse_mass


def load_ballast(cast: Cast) -> None:
    """Add the ballast. That would stiffen a spring which is tuned by its frequency, so such a spring is retuned."""
    springs = {joint: mobility_of_ends(joint) for body in cast.ballast for joint in body.joints if joint.row.frequency}
    for body, ballast in cast.ballast.items():
        body.row.inverse_mass = ballast.inverse_mass / (1 + ballast.inverse_mass * ballast.mass)
        body.row.inverse_moment = ballast.inverse_moment / (1 + ballast.inverse_moment * ballast.moment)
    for joint, mobility in springs.items():
        cast.springs[joint] = joint.row.frequency, joint.row.damping_ratio
        factor = math.sqrt(mobility_of_ends(joint) / mobility)
        joint.row.frequency *= factor
        joint.row.damping_ratio *= factor


def unload_ballast(cast: Cast) -> None:
    """Undo `load_ballast`."""
    for joint, tuning in cast.springs.items():
        joint.row.frequency, joint.row.damping_ratio = tuning
    for body, ballast in cast.ballast.items():
        body.row.inverse_mass, body.row.inverse_moment = ballast.inverse_mass, ballast.inverse_moment
