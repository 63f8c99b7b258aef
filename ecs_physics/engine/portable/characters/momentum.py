"""Shares a velocity out among a character's walk, its rise and what it carries.

All of this needs only rows, so it serves the edits between two steps too.
"""

import math

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import WEAKEST_GRAVITY
from ecs_physics.engine.layout import UNSET, BodyRow, CharacterRow, WorldRow
from ecs_physics.engine.portable.dynamics.field_state import gravity_around
from ecs_physics.engine.portable.vector import clamped, magnitude, over, rotation_by, times
from ecs_physics.engine.tuning import NEGLIGIBLE


def pull_on(settings: WorldRow, body: BodyRow) -> complex:
    """Return the acceleration of a body's weight, or zero if that is too small to have a direction."""
    pull = times(gravity_around(settings, body), body.gravity_scale)
    return pull if magnitude(pull) > WEAKEST_GRAVITY else 0j


def mass_of_character(row: CharacterRow, body: BodyRow) -> float:
    """Return the mass that forces act on."""
    return row.mass if row.mass > 0 else body.mass


def or_default(option: float, metres: float, unit: float) -> float:
    """Return an option in world units, given its default in metres."""
    return metres * unit if option == UNSET else option


def flattest_for(row: CharacterRow) -> float:
    """Return the least part that the normal of a floor has along up."""
    return max(rotation_by(row.max_slope).real - 1e-6, 1e-3)


def across(vector: complex, axis: complex) -> complex:
    """Return a vector without its part along a unit vector."""
    return vector - times(axis, dot(vector, axis))


def upward_part(vector: complex, up: complex) -> float:
    """Return a vector's part along up, or 0 if that is only rounding, which would take a character off its floor."""
    part = dot(vector, up)
    return part if abs(part) > NEGLIGIBLE * magnitude(vector) else 0.0


def up_for(settings: WorldRow, body: BodyRow) -> complex:
    """Return zero where there is no gravity. A character whose `gravity_scale` is 0 keeps the up of its place."""
    gravity = gravity_around(settings, body)
    if not magnitude(gravity) > WEAKEST_GRAVITY:
        return 0j
    return over(gravity, size(gravity) if body.gravity_scale < 0 else -size(gravity)) + 0j


def keep_velocity(row: CharacterRow, up: complex) -> None:
    """Keep the velocity of a character in the air, or of one whose floor has ceased to be one, under another up."""
    old_rise = times(row.up, row.rise)
    carried = row.carried + old_rise
    if row.ground_id and not row.is_thrown:
        carried += row.deck
        row.inherited, row.is_thrown = 0j, 1
    row.rise = (0.0 if row.up else row.rise) + upward_part(carried + row.walk, up)
    row.carried, row.walk = across(carried, up), across(row.walk, up)

    # The part of `move` that gravity hid until now must not count twice, as a walk and as the fall that it was.
    fall = across(old_rise, up)
    if (speed := size(fall)) > 0:
        heading = over(fall, speed)
        regained = dot(across(row.move, up) - row.walk, heading)
        shared = times(heading, clamped(regained, 0.0, clamped(dot(row.carried, heading), 0.0, speed)))
        row.carried -= shared
        row.walk += shared


def follow_gravity(row: CharacterRow, settings: WorldRow, body: BodyRow) -> None:
    """Take up a change in the direction of a character's gravity. It does no harm if it is run twice."""
    up = up_for(settings, body)
    if up == row.up:
        return
    keeps_floor = row.ground_id and not row.is_thrown and dot(row.ground_normal, up) >= flattest_for(row)
    if body.gravity_scale != 0 and keeps_floor:
        row.carried, row.walk = across(row.carried, up), across(row.walk, up)
    elif body.gravity_scale != 0:
        keep_velocity(row, up)
    row.up = up


def add_momentum(row: CharacterRow, velocity: complex, has_weight: bool) -> None:
    """Add a velocity to a character. One without weight has no rise, and carries all of it."""
    if has_weight:
        row.rise += upward_part(velocity, row.up)
        velocity = across(velocity, row.up)
    row.carried += velocity


def set_sideways_velocity(row: CharacterRow, velocity: complex, has_weight: bool) -> None:
    """Have a character carry what its ground and its walk do not account for, of a velocity across gravity."""
    stays_down = row.ground_id and not row.is_thrown and row.rise <= 0
    speed = size(velocity)
    heading = over(velocity, speed) if speed > 0 else 0j
    spare = max(speed - (max(dot(row.deck, heading), 0.0) if stays_down else 0.0), 0.0)
    walked = max(dot(row.walk, heading), 0.0)
    rate = row.acceleration if stays_down or not has_weight else row.air_acceleration
    # A velocity that was read from the walk stays a walk, even if `move` has just been changed.
    if spare <= walked + NEGLIGIBLE * speed:
        walked = spare
    elif rate == math.inf:
        walked = clamped(dot(row.move, heading), 0.0, spare)
    row.walk, row.carried = times(heading, walked), times(heading, spare - walked)


def set_whole_velocity(row: CharacterRow, velocity: complex, before: complex, has_weight: bool) -> None:
    """Give a character a velocity, in place of the one that its body read `before`.

    That is the mean over the last step, which lags behind a falling rise. So to give its vertical part back changes
    nothing.
    """
    up = row.up if has_weight else 0j
    rise = upward_part(velocity, up)
    if rise != 0 and abs(rise - dot(before, up)) <= NEGLIGIBLE * abs(rise):
        rise = row.rise + upward_part(row.knock if row.ground_id else row.knock + row.inherited, up)
    row.rise, row.knock, row.inherited, row.is_thrown = rise, 0j, 0j, int(rise > 0)
    row.given_rise = 0.0
    set_sideways_velocity(row, across(velocity, up), has_weight)
