"""Buoys bodies up and drags them along.

A body of the mass m that displaces the mass M, in the gravity g and the flow u, has the acceleration

    g - g M / m - drag (v - u) M / m,

and the buoyancy acts at the centroid of what is under. Drag is a damping, which a free body follows exactly. A very
light body needs two things more:

Added inertia. The surface is a spring, whose stiffness is density g times the width of the waterline. Where that is too
stiff for a step, the body gets more inertia until (omega dt)^2 is STIFFEST_FIELD. That changes no draught and no
terminal velocity, and is usually far less than the water that a real float moves. The waterline then damps the body
too, or one whose draught is less than a step's fall would hop for ever. A free body gets the inertia only along gravity
and in turning. The solvers know one mass for each body, so theirs get it in every direction.

Stiff drag. The solvers damp by 1 - rate h in a substep h. So a body gets enough inertia there to keep its rate within
2 / dt. Its drag then balances a contact or a joint with the right force, at any density.
"""

import math
from dataclasses import dataclass

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.field_tuning import SOFTENED_FIELD, STIFFEST_FIELD, WATERLINE_DEPTH
from ecs_physics.engine.layout import FLUID, SENSES_SENSORS, BodyRow
from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.collision.broadphase import may_collide
from ecs_physics.engine.portable.dynamics.field_state import Immersion, Resistance, gravity_around
from ecs_physics.engine.portable.dynamics.loads import is_loaded, load_change
from ecs_physics.engine.portable.dynamics.overlap import Patch, Placement, add_overlap
from ecs_physics.engine.portable.piece import Piece, reach_from
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    STILL,
    Pose,
    Twist,
    clamped,
    cross,
    divide,
    linear,
    over,
    relative,
    rotation_by,
    times,
    to_world,
    turned_back,
    twist,
    twist_plus,
    velocity_at,
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import IMMERSED
from ecs_physics.engine.tuning import SLACK


def senses(world: World, field: Collider, other: Collider) -> bool:
    """Return whether a field would report a piece."""
    return (not other.piece.sensor or field.piece.sensor == SENSES_SENSORS) and may_collide(world, field, other)


def centre_ahead(body: Body, time: float) -> Pose:
    """Return the pose that a body's centre of mass will have after some time at its present velocity."""
    row = body.row
    rotation = rotation_by(row.angle + row.spin * time) if row.spin != 0 else row.rotation
    return Pose(body.frame.point + times(row.velocity, time), rotation)


def origin_ahead(body: Body, time: float) -> Pose:
    """Return the same for its origin."""
    pose = centre_ahead(body, time)
    return Pose(pose.point - turned(body.row.centre, pose.rotation), pose.rotation)


@dataclass(slots=True)
class Displacement:
    """This is what a body displaces of all the fluids together."""

    fluids: list[Collider]
    solids: list[Piece]
    reach: float
    """With `extent`, this is how far those reach from the centre of mass, without and with their radii."""
    extent: float
    mass: float = 0.0
    moment: complex = 0j
    """This is that mass times its centroid, from the body's centre of mass."""
    drag: float = 0.0
    """This is the sum of each fluid's mass times its drag."""
    carrying: Twist = STILL
    """This is the same, times the velocity of each fluid."""
    density: float = 0.0
    """This is that of the densest, for each square world unit."""
    surface: Twist = STILL
    """This is the velocity of that one's body."""


def displace(world: World, body: Body, fluid: Collider, lead: float, total: Displacement) -> None:
    """Add what a body displaces of one piece of a fluid."""
    pose, origin, patch = centre_ahead(body, lead), origin_ahead(fluid.body, lead), Patch()
    placement = Placement(relative(origin, pose), body.row.centre, total.extent)
    for piece in total.solids:
        add_overlap(patch, piece, fluid.piece, placement)
    if not patch.area > SLACK * total.extent * total.extent:
        return
    field, vessel = fluid.piece.field_row, fluid.body.row
    density = field.strength / (world.settings.unit * world.settings.unit)
    drag = field.drag * density * patch.area
    lever = pose.point - to_world(origin, vessel.centre)
    surface = twist(velocity_at(twist(vessel.velocity, vessel.spin), lever), vessel.spin)
    total.mass += density * patch.area
    total.moment += times(turned(patch.moment, origin.rotation), density)
    total.drag += drag
    flow = twist(linear(surface) + turned(field.vector, origin.rotation), surface[ANGULAR])
    total.carrying = twist_plus(total.carrying, flow, drag)
    if density > total.density:
        total.density, total.surface = density, surface


def displacement_of(world: World, body: Body, near: list[Collider], lead: float) -> Displacement:
    """Return what a body displaces of the fluids among some fields."""
    solids = [each.piece for each in body.colliders if not each.piece.sensor]
    reaches = [reach_from(piece, body.row.centre) for piece in solids]
    extent = max((reach + piece.radius for reach, piece in zip(reaches, solids, strict=True)), default=0.0)
    fluids = [field for field in near if field.piece.field == FLUID]
    displacement = Displacement(fluids, solids, max(reaches, default=0.0), extent)
    for fluid in fluids:
        displace(world, body, fluid, lead, displacement)
    return displacement


@dataclass(slots=True)
class Waterline:
    """These are the integrals of density, density x and density x^2 along it, with x from the centre of mass."""

    width: float = 0.0
    moment: float = 0.0
    spread: float = 0.0


def add_stretch(
    line: Waterline, piece: Piece, fluid: Piece, placement: Placement, up: complex, depth: float, unit: float
) -> None:
    """Add the stretch of one piece in one fluid. It is the strip that the piece gains if it is lowered by a little."""
    now, lowered, (pose, centre, extent) = Patch(), Patch(), placement
    add_overlap(now, piece, fluid, placement)
    add_overlap(lowered, piece, fluid, Placement(Pose(pose.point - times(up, depth), pose.rotation), centre, extent))
    area = lowered.area - now.area
    if not abs(area) > SLACK * extent * extent:
        return
    width, middle = divide(area, depth), clamped(cross(lowered.moment - now.moment, up) / area, -extent, extent)
    weight = width * fluid.field_row.strength / (unit * unit)
    line.width += weight
    line.moment += weight * middle
    line.spread += weight * (middle * middle + width * width / 12)


def waterline_of(
    world: World, body: Body, displacement: Displacement, up: complex, depth: float, lead: float
) -> Waterline:
    """Return a body's waterline.

    The two sides of a seam between a fluid's pieces cancel. A disc about the centre of mass turns without any effect.
    """
    pose, line = centre_ahead(body, lead), Waterline()
    for fluid in displacement.fluids:
        origin = origin_ahead(fluid.body, lead)
        placement = Placement(relative(origin, pose), body.row.centre, displacement.extent)
        own_up = turned_back(up, origin.rotation)
        for piece in displacement.solids:
            add_stretch(line, piece, fluid.piece, placement, own_up, depth, world.settings.unit)
    line.width = max(line.width, 0.0)
    line.spread = clamped(line.spread, 0.0, line.width * displacement.reach * displacement.extent)
    most_moment = math.sqrt(line.width * line.spread)
    line.moment = clamped(line.moment, -most_moment, most_moment)
    return line


def steadying_for(square_phase: float) -> tuple[float, float]:
    """Return the `share` for a spring with this (omega dt)^2, and its damping divided by its stiffness, in steps.

    With s for that number once it has been softened, 2 / sqrt(s) - 1 is critical.
    """
    if not square_phase > STIFFEST_FIELD:
        return 1.0, 0.0
    share = 1 / (1 + (square_phase - STIFFEST_FIELD) / SOFTENED_FIELD)
    return share, (1 - share) * (2 / math.sqrt(square_phase * share) - 1)


def steady_light_body(
    world: World, body: Body, immersion: Immersion, displacement: Displacement, weight: float, lead: float, dt: float
) -> None:
    """Give a light body the inertia and the damping that keep it stable.

    Even under the surface it may not cross its own width in a step, and the lift at its centroid turns it as a spring
    does.
    """
    row = body.row
    line = waterline_of(world, body, displacement, immersion.up, WATERLINE_DEPTH * weight * dt * dt, lead)
    heave = (line.width + displacement.mass / (2 * displacement.extent)) * row.inverse_mass
    turn = (line.spread + size(displacement.moment)) * row.inverse_moment
    (along, heave_damping), (around, turn_damping) = (steadying_for(each * weight * dt * dt) for each in (heave, turn))
    if along == around == 1:
        return
    immersion.heave, immersion.turn = Resistance(immersion.heave.rate, along), Resistance(immersion.turn.rate, around)
    rising = dot(row.velocity - linear(displacement.surface), immersion.up)
    spin = row.spin - displacement.surface[ANGULAR]
    damping = -max(heave_damping, turn_damping) * weight * dt
    lift = times(immersion.up, (line.width * rising + line.moment * spin) * row.inverse_mass)
    turning = (line.moment * rising + line.spread * spin) * row.inverse_moment
    immersion.push = twist_plus(immersion.push, twist(lift, turning), damping)


def mean_acceleration(resistance: Resistance, speed: float, push: float, dt: float) -> float:
    """Return a free body's mean acceleration in an engine step, to first order."""
    rate, share = resistance
    return (push - rate * speed) * share / (1 + rate * share * dt)


def immersion_for(row: BodyRow, displacement: Displacement, gravity: complex, weight: float) -> Immersion:
    """Return what the fluids alone do to a body. `weight` is the size of its gravity."""
    rate = displacement.drag * row.inverse_mass
    force = linear(displacement.carrying) - times(gravity, displacement.mass)
    turning = (
        displacement.carrying[ANGULAR] * row.inverse_mass - cross(displacement.moment, gravity) * row.inverse_moment
    )
    mobility = row.inverse_mass + displacement.reach * displacement.extent * row.inverse_moment
    return Immersion(
        up=over(gravity, -weight) if weight > 0 else 1 + 0j,
        push=twist(times(force, row.inverse_mass), turning if row.inverse_moment > 0 else 0.0),
        heave=Resistance(rate + row.linear_damping, 1.0),
        turn=Resistance(rate + row.angular_damping, 1.0),
        stiffness=displacement.density * weight * 2 * displacement.extent * mobility,  # For the widest waterline.
    )


def immerse(world: World, body: Body, near: list[Collider], lead: float, dt: float) -> Immersion | None:
    """Return what the fluids among some fields do to a body, if it is in any."""
    displacement = displacement_of(world, body, near, lead)
    if not displacement.mass > 0:
        return None
    gravity = times(gravity_around(world.settings, body.row), body.row.gravity_scale)
    weight = size(gravity)
    immersion = immersion_for(body.row, displacement, gravity, weight)
    if immersion.stiffness * dt * dt > STIFFEST_FIELD:
        steady_light_body(world, body, immersion, displacement, weight, lead, dt)
    return immersion


def with_gravity(world: World, row: BodyRow, own: Twist) -> Twist:
    """Return an acceleration with a body's gravity added."""
    return twist(linear(own) + times(gravity_around(world.settings, row), row.gravity_scale), own[ANGULAR])


def immerse_or_fall(world: World, body: Body, near: list[Collider], own: Twist, lead: float, dt: float) -> Immersion:
    """Return what its gravity, its own acceleration and any fluids do to a body."""
    immersion = immerse(world, body, near, lead, dt) or immersion_for(body.row, Displacement([], [], 0.0, 0.0), 0j, 0.0)
    immersion.push = twist_plus(immersion.push, with_gravity(world, body.row, own), 1.0)
    return immersion


def add_immersion(world: World, body: Body, immersion: Immersion) -> None:
    """Note what the fields do to a body."""
    body.status |= IMMERSED
    world.immersions[body] = immersion


def accelerate_in_fields(world: World, body: Body, near: list[Collider], lead: float, dt: float) -> Twist:
    """Give a body that has been started its own gravity in place of the world's, and the fluids among some fields.

    The acceleration of an immersed body is only for the sweeps and the survey, which know nothing of drag. Return the
    part of it that is not due to gravity or fluids.
    """
    row, started = body.row, body.start.acceleration
    own = twist(linear(started) - times(world.settings.gravity, row.gravity_scale), started[ANGULAR])
    if (immersion := immerse(world, body, near, lead, dt)) is None:
        body.start.acceleration = with_gravity(world, row, own)
        return own
    add_immersion(world, body, immersion)
    if min(immersion.heave.share, immersion.turn.share) < 1:
        # A kick would not meet the added inertia, so all of its load is held.
        own = twist_plus(own, load_change(world, row), 1.0) if is_loaded(row) else own
        row.loaded_at = 0
    x, y, angular = immersion.push = twist_plus(immersion.push, with_gravity(world, row, own), 1.0)
    body.start.acceleration = (
        mean_acceleration(immersion.heave, row.velocity.real, x, dt),
        mean_acceleration(immersion.heave, row.velocity.imag, y, dt),
        mean_acceleration(immersion.turn, row.spin, angular, dt),
    )
    return own
