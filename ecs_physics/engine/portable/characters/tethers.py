"""Holds a character as a point mass on its ropes, rods and springs, where their other ends are not dynamic.

A rope or a rod follows the RATTLE method, which keeps a swing's energy. With n the direction from the anchor at the
start of the step, and q the way from the anchor to where a free step would end, the character is first kicked along
-n, so that it ends short of there by the *pull* s for which

    |q - s n| = length.

After the step it loses the speed that it has along the new direction. A length that is not met at the start is
reached in a glide, as in `dynamics/adjustment.py`. A spring of phase w = omega dt and damping ratio z, which is too
long by C and would get longer by d, is only the kick:

    s = (w^2 C + c d) / (1 + c),   where c = theta w^2 + 2 z w, and theta is just enough to keep it stable.

On its feet, a character that walks to the end of a leash is merely stopped, as by a wall.
"""

import math

from ecs_physics.core.planar import dot, size, turned
from ecs_physics.engine.character_tuning import ALIKE_FACING, TETHER_PASSES
from ecs_physics.engine.layout import DISTANCE, DYNAMIC, LOWER, SPRING, UPPER
from ecs_physics.engine.portable.body import Joint, other_end, pose_of
from ecs_physics.engine.portable.characters.bodies import pose_ahead
from ecs_physics.engine.portable.characters.flight import flight_height, floor_to_walk_on, wanted_velocity
from ecs_physics.engine.portable.characters.momentum import across, add_momentum, mass_of_character
from ecs_physics.engine.portable.characters.state import Stride, Tether
from ecs_physics.engine.portable.vector import clamped, cross, over, times, to_world
from ecs_physics.engine.tuning import GLIDE_BRAKING, HELD_LEAD, RIGID_STIFFNESS


def mass_of(stride: Stride) -> float:
    """Return the mass that hangs on the tethers."""
    return mass_of_character(stride.row, stride.actor.body.row)


def plan_glide(stride: Stride, tether: Tether) -> None:
    """Let a length that is not met be reached gently, beyond what a winch reels in at every step."""
    joint, dt, braking = tether.joint.row, stride.dt, GLIDE_BRAKING * stride.unit
    reeled = clamped(joint.reeled, min(joint.last_reeled, 0.0), max(joint.last_reeled, 0.0))
    excess = tether.distance - clamped(tether.distance, tether.low, tether.high)
    sign = 1.0 if excess > 0 else -1.0
    rest = max(abs(excess) - max(-sign * reeled, 0.0), 0.0)
    left = rest - (math.sqrt(2 * braking * rest) - braking * dt / 2) * dt if rest > braking * dt * dt / 2 else 0.0
    left, is_rod = max(left, 0.0), tether.low == tether.high
    tether.high += sign * left if sign > 0 or is_rod else 0.0
    tether.low += sign * left if sign < 0 or is_rod else 0.0
    tether.pace = reeled / dt - sign * math.sqrt(2 * braking * left)
    tether.is_gliding = rest > stride.skin / 50


def read_constraints(stride: Stride, tether: Tether) -> None:
    """Give a tether the lengths and the spring of its joint."""
    joint = tether.joint.row
    for constraint in tether.joint.constraints:
        tether.is_spring |= constraint.mode == SPRING
        if constraint.mode != UPPER:
            tether.low = joint.length + (joint.low if constraint.mode == LOWER else 0.0)
        if constraint.mode != LOWER:
            tether.high = joint.length + (joint.high if constraint.mode == UPPER else 0.0)
    omega = 2 * math.pi * joint.frequency if joint.frequency != 0 else math.sqrt(joint.stiffness / mass_of(stride))
    tether.phase = min(omega * stride.dt, math.sqrt(RIGID_STIFFNESS))


def add_tether(stride: Stride, joint: Joint) -> None:
    """Add one of the character's joints to its tethers, if it is one."""
    body, other, dt = stride.actor.body, other_end(joint, stride.actor.body), stride.dt
    if other.row.motion == DYNAMIC or {each.measure for each in joint.constraints} != {DISTANCE}:
        return
    own, anchor = (joint.row.anchor_a, joint.row.anchor_b)[:: 1 if body is joint.a else -1]
    anchor_ahead = anchor
    if other is not stride.cast.world.ground:
        anchor, anchor_ahead = to_world(pose_of(other), anchor), to_world(pose_ahead(other.row, dt), anchor)
    way = to_world(pose_of(body), own) - anchor
    tether = Tether(
        joint,
        offset=turned(own, pose_ahead(body.row, dt).rotation) - anchor_ahead,
        normal=over(way, size(way)) if size(way) > 0 else 1j,
        velocity=over(anchor_ahead - anchor, dt),
        distance=size(way),
    )
    read_constraints(stride, tether)
    if not tether.is_spring:
        plan_glide(stride, tether)
    stride.tethers.append(tether)


def free_move(stride: Stride, floor: complex) -> complex:
    """Return the move that it would make in the open, along a floor with this normal or else through the air."""
    move = times(wanted_velocity(stride), stride.dt)
    if not stride.pull:
        return move
    move = across(move, stride.up)
    return stride.along_floor(move, floor) if floor else move + times(stride.up, flight_height(stride))


def share_within(tether: Tether, way: complex, move: complex) -> float:
    """Return the share of a move from `way` that keeps a tether within its lengths, or no further beyond them."""
    distance, after, square = size(way), size(way + move), dot(move, move)
    allowed = clamped(after, min(tether.low, distance), max(tether.high, distance))
    if allowed == after or not square > 0:
        return 1.0
    along = dot(way, move)
    root = math.sqrt(max(along * along + square * ((allowed - distance) * (allowed + distance)), 0.0))
    return clamped(((root if after > allowed else -root) - along) / square, 0.0, 1.0)


def restrain(stride: Stride, tether: Tether, floor: complex) -> None:
    """Take from the character's velocity, for this step only, the part of its walk that a tether does not allow."""
    way, move = stride.position + tether.offset, free_move(stride, floor)
    if stride.pull:
        lost = times(across(wanted_velocity(stride), stride.up), 1 - share_within(tether, way, move))
    else:
        after, outward = size(way + move), dot(stride.row.walk + stride.restraint, tether.normal)
        excess = (after - clamped(after, tether.low, tether.high)) / stride.dt
        lost = times(tether.normal, clamped(excess, min(outward, 0.0), max(outward, 0.0)))
    stride.restraint -= lost
    tether.force = min(mass_of(stride) * size(lost) / stride.dt, stride.strength)


def pull_for(tether: Tether, way: complex, tether_count: int) -> float:
    """Return the pull that a tether needs, if the way from its anchor would otherwise end as `way`."""
    along, distance = dot(way, tether.normal), size(way)
    if tether.is_spring:
        square = tether.phase * tether.phase
        softness = max(square - 1.0 / tether_count, 0.0) + 2 * tether.joint.row.damping_ratio * tether.phase
        return (square * (tether.distance - tether.high) + softness * (distance - tether.distance)) / (1 + softness)
    allowed = clamped(distance, tether.low, tether.high)
    if allowed == distance:
        return 0.0
    aside = cross(tether.normal, way)
    return along - math.copysign(math.sqrt(max(allowed * allowed - aside * aside, 0.0)), along)


def passes_for(stride: Stride) -> range:
    """Return the passes that the character's tethers need to agree."""
    return range(TETHER_PASSES if len(stride.tethers) > 1 else 1)


def solve_pulls(stride: Stride, floor: complex) -> complex:
    """Find the pulls by Gauss and Seidel's method, and return what they add to the character's move."""
    end, shift = stride.position + free_move(stride, floor), 0j
    for tether in stride.tethers:
        # A short rope turns too far in a step for its old direction to serve.
        way, tether.pull = end + tether.offset, 0.0
        if not tether.is_spring and size(way) > 0 and dot(way, tether.normal) < ALIKE_FACING * size(way):
            tether.normal = over(way, size(way))
    for _ in passes_for(stride):
        for tether in stride.tethers:
            shift += times(tether.normal, tether.pull)
            tether.pull = pull_for(tether, end + tether.offset + shift, len(stride.tethers))
            shift -= times(tether.normal, tether.pull)
    return shift


def pull_on_tethers(stride: Stride) -> None:
    """Find the character's tethers, and give it their kick before it walks."""
    for joint in stride.actor.body.joints:
        add_tether(stride, joint)
    if not stride.tethers:
        return
    floor = floor_to_walk_on(stride)
    for tether in stride.tethers:
        if not tether.is_spring and (not stride.pull or floor):
            restrain(stride, tether, floor)
    kick = over(solve_pulls(stride, floor), stride.flight.p)
    # The floor bears what does not outweigh the character.
    if floor and dot(kick, stride.up) <= stride.sinking * stride.dt:
        kick = across(kick, stride.up)
    elif floor:
        kick = over(solve_pulls(stride, 0j), stride.flight.p)
    add_momentum(stride.row, kick, bool(stride.pull))


def remove_strain(stride: Stride, tether: Tether) -> None:
    """Take the speed along a taut rope or a rod from a character that is off its feet."""
    row, way = stride.row, stride.position + tether.offset
    distance = size(way)
    if tether.is_spring or not distance > 0 or (tether.pull == 0 and not tether.is_gliding):
        return
    normal = over(way, distance)
    own = (row.walk + row.knock) + (row.inherited + stride.restraint) + row.carried
    speed = dot(own + times(stride.up, row.rise) - tether.velocity, normal) - tether.pace
    # A glide also brakes its load, or that would fly on.
    braking = HELD_LEAD * GLIDE_BRAKING * stride.unit * stride.dt if tether.is_gliding else 0.0
    is_rod, is_long = tether.low == tether.high, distance - tether.low > tether.high - distance
    low, high = -braking if is_long and not is_rod else -math.inf, math.inf if is_long or is_rod else braking
    strain = clamped(tether.strain + speed, low, high)
    add_momentum(row, times(normal, tether.strain - strain), bool(stride.pull))
    tether.strain = strain


def settle_tethers(stride: Stride) -> None:
    """Finish the tethers' work after the character has walked, and work out the forces that their joints report."""
    for _ in () if stride.ground else passes_for(stride):
        for tether in stride.tethers:
            remove_strain(stride, tether)
    for tether in stride.tethers:
        tether.force += mass_of(stride) * abs(tether.pull / stride.flight.p + tether.strain) / stride.dt
    stride.cast.tethers += stride.tethers
