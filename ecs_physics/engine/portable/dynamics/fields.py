"""Finds the fields that act on each body, and its gravity in them.

A field gives a body an acceleration that depends on where the body is. It is held through an engine step, so that
contacts and joints meet it in every substep just as they meet the world's gravity.

It is sampled where the body's velocity would take it in half of that step. The step is then Verlet's method, which adds
no energy, so an orbit stays round. The direct solver moves a body by the velocity at the end of each solve, which is
half a solve ahead, so a jointed body is sampled that much sooner. A step across the edge of a field is sampled in
slices.

Fields do not go by the sensors' contacts. Those would show a fluid to a body only once it was deep inside.
"""

from ecs_physics.core.planar import size, turned
from ecs_physics.engine.field_tuning import STIFFEST_FIELD
from ecs_physics.engine.layout import GRAVITY, KINEMATIC, FieldRow
from ecs_physics.engine.portable.body import Body, Collider
from ecs_physics.engine.portable.dynamics.effort import effort_at
from ecs_physics.engine.portable.dynamics.field_state import Immersion, Path, Resistance
from ecs_physics.engine.portable.dynamics.fluids import (
    accelerate_in_fields,
    add_immersion,
    immerse,
    immerse_or_fall,
    origin_ahead,
    senses,
)
from ecs_physics.engine.portable.dynamics.immersion import path_through
from ecs_physics.engine.portable.dynamics.integration import start_body
from ecs_physics.engine.portable.dynamics.overlap import holds_point
from ecs_physics.engine.portable.dynamics.sleep import is_disturbed, wake_body
from ecs_physics.engine.portable.dynamics.slices import count_slices, extent_of
from ecs_physics.engine.portable.vector import (
    ANGULAR,
    STILL,
    Box,
    Pose,
    Twist,
    box_between,
    box_grown,
    box_swept,
    boxes_meet,
    linear,
    rotation_by,
    times,
    to_local,
    twist_plus,
)
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import ACTIVE, ASLEEP, IMMERSED, JOINTED, MOVABLE, RAN_AWAY, STARTED
from ecs_physics.engine.tuning import ISLAND_STRIDE, RUNAWAY


def box_ahead(field: Collider, time: float) -> Box:
    """Return the box of all the places that a field passes in some time."""
    row = field.body.row
    whirl = abs(row.spin) * (field.body.reach + field.piece.radius)
    return box_swept(box_grown(field.box, whirl * time), times(row.velocity, time))


def find_near_fields(world: World, body: Body, time: float, field_time: float = 0.0) -> list[Collider]:
    """Return the fields that sense a body, and whose boxes it can reach in some time. They move on for `field_time`."""
    box = box_grown(box_between(body.frame.point, body.frame.point), extent_of(body))
    box = box_swept(box, times(body.row.velocity, time))
    return [
        field
        for field in world.fields
        if boxes_meet(box_ahead(field, field_time), box) and any(senses(world, field, each) for each in body.colliders)
    ]


def stirs(world: World, body: Body) -> bool:
    """Return whether a field's body has just come, been changed or been moved, or is moving."""
    row = body.row
    moves = bool(body.status & ACTIVE) and (row.velocity != 0 or row.spin != 0)
    return is_disturbed(world, body.slot) or (moves and (row.motion == KINEMATIC or row.idle == 0))


def wake_in_fields(world: World) -> None:
    """Wake the sleepers near a field that stirs, and those that a field has left."""
    had_fields = world.settings.field_count
    if len(world.fields) == had_fields and not any(stirs(world, field.body) for field in world.fields):
        return
    woken = []  # They are all found first, since a field's body may be among them.
    for body in world.movers:
        if body.status & ASLEEP:
            near = find_near_fields(world, body, 0.0, 1 / world.steps_a_second)
            if len(near) != (body.row.near_fields if had_fields else 0) or any(
                stirs(world, each.body) for each in near
            ):
                woken.append(body)
    for body in woken:
        wake_body(world, body)


def update_fields(world: World) -> None:
    """Take up the fields that have come, gone or moved since the last step."""
    fields = (each for body in world.crossers for each in body.colliders if each.piece.field)
    world.fields = sorted(fields, key=lambda field: field.key)
    if world.sleeper_count:
        wake_in_fields(world)
    world.settings.field_count = len(world.fields)


def gravity_at(field: FieldRow, point: complex, dt: float) -> complex:
    """Return the acceleration at a point of a gravity field's frame.

    Right at the origin the pull fades, or a body that had come to rest there would be thrown from side to side.
    """
    distance = size(point)
    if field.strength == 0 or not distance > 0:
        return field.vector
    falling = field.radius / distance if 0 < field.radius < distance else 1.0
    pull = field.strength * falling * falling
    return field.vector - times(point, pull / max(distance, abs(pull) * dt * dt / STIFFEST_FIELD))


def find_gravity(world: World, body: Body, near: list[Collider], lead: float, dt: float) -> None:
    """Set a body's `field_gravity` from the fields that are near it. The pieces of one field count once."""
    centre = body.frame.point + times(body.row.velocity, lead)
    total, keeps_own, last = 0j, True, None
    for collider in near:
        field = collider.piece.field_row
        if collider.piece.field != GRAVITY or last == (collider.body, field):
            continue
        pose = origin_ahead(collider.body, lead)
        point = to_local(pose, centre)
        if holds_point(collider.piece, point):
            total += turned(gravity_at(field, point, dt), pose.rotation)
            keeps_own &= field.add != 0
            last = collider.body, field
    body.row.has_field_gravity = last is not None
    body.row.field_gravity = total + world.settings.gravity if last and keeps_own else total


def lead_of(world: World, body: Body, dt: float) -> float:
    """Return how far into an engine step a body's fields are sampled."""
    if not body.status & JOINTED:
        return dt / 2
    solve = ISLAND_STRIDE * world.settings.last_substep / effort_at(body.row.effort_level)
    return max(dt - solve, 0.0) / 2


def fly_in_slices(
    world: World, body: Body, near: list[Collider], own: Twist, count: int, dt: float
) -> tuple[Immersion, Path]:
    """Fly a body through some fields in slices, as if it were free. Return the means of what they do, and its path.

    For each sample the body is put where it would have had to start, at the velocity that it has by then. It has
    the added inertia of a whole step, since a change of that would add energy.
    """
    row, start, frame = body.row, body.start, body.frame
    time, part, after, shift = dt / count, 1 / count, start.velocity, STILL
    mean = Immersion(0j, STILL, Resistance(), Resistance(), 0.0)
    for index in range(count):
        back = twist_plus(shift, after, -(index * time))
        if not abs(back[0]) + abs(back[1]) + abs(back[ANGULAR]) + abs(after[ANGULAR]) <= RUNAWAY:
            break
        body.frame = Pose(start.centre + linear(back), frame.rotation)
        row.angle = start.angle + back[ANGULAR]
        row.rotation = rotation_by(row.angle) if back[ANGULAR] != 0 else start.rotation
        row.velocity, row.spin = linear(after), after[ANGULAR]
        find_gravity(world, body, near, (index + 0.5) * time, dt)
        sample = immerse_or_fall(world, body, near, own, (index + 0.5) * time, dt)
        after, move = path_through(sample, after, time)
        shift = twist_plus(shift, move, 1.0)
        mean.push = twist_plus(mean.push, sample.push, part)
        mean.heave = Resistance(mean.heave.rate + sample.heave.rate * part)
        mean.turn = Resistance(mean.turn.rate + sample.turn.rate * part)
        mean.stiffness = max(mean.stiffness, sample.stiffness)
    body.frame, row.angle, row.rotation = frame, start.angle, start.rotation
    row.velocity, row.spin = linear(start.velocity), start.velocity[ANGULAR]
    return mean, Path(start.velocity, after, shift)


def cross_edges(world: World, body: Body, near: list[Collider], own: Twist, lead: float, dt: float) -> None:
    """Take a body across the edge of a field, if it meets one.

    The slices are counted by the mean velocity, which is the same backwards in time, or a float would gain energy at
    each bob.

    A body that proves not to be free meets the means of the slices, if its present velocity takes it across too. A
    light one keeps its single sample, since its added inertia goes with that.
    """
    velocity = linear(body.start.velocity)
    count = count_slices(world, body, near, velocity + times(linear(body.start.acceleration), dt / 2), dt)
    if count == 1:
        return
    mean, path = fly_in_slices(world, body, near, own, count, dt)
    find_gravity(world, body, near, lead, dt)
    if not body.status & IMMERSED:
        add_immersion(world, body, immerse_or_fall(world, body, near, own, lead, dt))
    immersion = world.immersions[body]
    is_light = max(mean.stiffness, immersion.stiffness) * dt * dt > STIFFEST_FIELD
    if not is_light and count_slices(world, body, near, velocity, dt) > 1:
        immersion.push, immersion.heave, immersion.turn = mean.push, mean.heave, mean.turn
    immersion.path = path
    body.start.acceleration = twist_plus(STILL, twist_plus(path.after, path.before, -1.0), 1 / dt)


def apply_to_body(world: World, body: Body, dt: float) -> bool:
    """Start a body that is near fields. Return whether one of them stirs."""
    lead = lead_of(world, body, dt)
    near = find_near_fields(world, body, dt, dt)
    body.row.near_fields = len(near)
    find_gravity(world, body, near, lead, dt)
    if not near:
        return False
    if not body.status & STARTED:
        start_body(world, body, dt)
    if not body.status & RAN_AWAY:
        cross_edges(world, body, near, accelerate_in_fields(world, body, near, lead, dt), lead, dt)
    return bool(world.settings.sleep) and any(stirs(world, field.body) for field in near)


def apply_fields(world: World, dt: float) -> None:
    """Start the bodies that are near fields, with the accelerations that they have there."""
    for body in [body for body in world.active if body.status & MOVABLE and apply_to_body(world, body, dt)]:
        body.row.idle = 0.0


def find_own_gravity(world: World, body: Body, dt: float) -> None:
    """Set a character's `field_gravity` for a step."""
    find_gravity(world, body, find_near_fields(world, body, dt / 2), dt / 2, dt)


def immerse_character(world: World, body: Body, mass: float, velocity: complex, dt: float) -> Immersion | None:
    """Return what the fluids do in a step to a character, as to a free body that cannot turn, if it is in any."""
    row, own = body.row, (body.row.velocity, body.row.inverse_mass)
    row.velocity, row.inverse_mass = velocity, 1 / mass
    immersion = immerse(world, body, find_near_fields(world, body, dt / 2), dt / 2, dt)
    row.velocity, row.inverse_mass = own
    return immersion
