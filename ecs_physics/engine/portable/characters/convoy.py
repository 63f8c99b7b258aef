"""Finds all that has to move when a character pushes one body, and how fast there is room for it to go.

The pushed body is swept along its move. Each dynamic body in its way must move too, and is swept in its turn. What
cannot move turns the body aside or, if it is met head on, jams it. Bodies are taken not to turn.
"""

from dataclasses import dataclass, field

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import MOST_CONVOY_SWEEPS, MOST_CONVOY_TURNS, PUSH_GLANCING, PUSH_WEDGING
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.characters.bodies import has_joints
from ecs_physics.engine.portable.characters.momentum import across
from ecs_physics.engine.portable.characters.state import Obstacle, Stride
from ecs_physics.engine.portable.characters.surroundings import list_in_way_of
from ecs_physics.engine.portable.vector import over, times


@dataclass(slots=True)
class ConvoyMember:
    """This body must move along a direction for a push."""

    body: Body
    direction: complex
    wanted: float
    """This speed would get it out of the way."""
    possible: float
    """It has room for this much of that."""
    speed: float = 0.0
    resistance: float = 0.0
    """This deceleration holds it back."""


@dataclass(slots=True)
class Convoy:
    """A convoy is all that one push must move. Its speeds count from the velocity `frame`."""

    stride: Stride
    frame: complex
    trusts_joints: bool
    """A jointed body is taken to keep the speed that it has, and is not swept."""
    members: dict[Body, ConvoyMember] = field(default_factory=dict)
    sweep_count: int = 0
    first_speed: float = 0.0
    pushers: list[Body] = field(default_factory=list)
    """The push has come through these so far."""


def speed_to_clear(stride: Stride, obstacle: Obstacle, overlap: float, most_speed: float, frame: complex) -> float:
    """Return the speed away from a pusher at which a body ends the step `overlap` further off, up to `most_speed`."""
    return min(overlap / stride.dt - dot(obstacle.body.row.velocity - frame, obstacle.normal), most_speed)


def shortfall_of(convoy: Convoy, obstacle: Obstacle, overlap: float, most_travel: float) -> float:
    """Add a body that another would overlap, and return how much of that overlap it cannot undo."""
    dt = convoy.stride.dt
    speed = speed_to_clear(convoy.stride, obstacle, overlap - min(obstacle.gap, 0.0), most_travel / dt, convoy.frame)
    return (speed - add_to_convoy(convoy, obstacle.body, -obstacle.normal, speed)) * dt


def room_for_move(convoy: Convoy, body: Body, heading: complex, travel: float) -> tuple[float, complex]:
    """Return the share of a move that a body can make, and the normal of what stops it."""
    stride = convoy.stride
    convoy.sweep_count += 1
    if convoy.sweep_count > MOST_CONVOY_SWEEPS or not travel > 0:
        return 1.0, 0j
    # The sweep goes a little further, so that a body stays in the convoy while it keeps just ahead.
    reach, room, normal, carry = travel + stride.skin, travel, 0j, times(convoy.frame, stride.dt)
    for obstacle in list_in_way_of(stride.cast, body, stride.actor.body, carry, times(heading, reach)):
        closing, free = -dot(heading, obstacle.normal), obstacle.share * reach
        if obstacle.is_loose:
            if closing < PUSH_GLANCING or obstacle.body in convoy.pushers or free > room + stride.skin:
                continue
            free = room - shortfall_of(convoy, obstacle, (room - free) * closing, room * closing) / closing
        elif (travel - free) * closing < stride.skin / 10 and closing < PUSH_GLANCING:
            continue
        if free < room:
            room, normal = max(free, 0.0), obstacle.normal
    return room / travel, normal


def find_way(convoy: Convoy, body: Body, direction: complex, speed: float) -> tuple[complex, float]:
    """Return the direction in which a body can give way, and the share of a speed that it has room for."""
    heading, best = direction, (direction, 0.0)
    if speed <= 0:
        return direction, 1.0
    for _ in range(MOST_CONVOY_TURNS):
        share, normal = room_for_move(convoy, body, heading, speed / dot(heading, direction) * convoy.stride.dt)
        if share > best[1]:
            best = heading, share
        heading = across(direction, normal)
        if share > 0.999 or size(heading) < PUSH_WEDGING * max(speed / convoy.first_speed, 1.0):
            break
        heading = over(heading, size(heading))
    return best


def add_to_convoy(convoy: Convoy, body: Body, direction: complex, speed: float) -> float:
    """Add a body that should have a speed along a direction, and return the speed that it has room for."""
    if not convoy.pushers:
        convoy.first_speed = speed
    if convoy.trusts_joints and has_joints(body):
        heading, possible = direction, min(max(dot(body.row.velocity - convoy.frame, direction), 0.0), speed)
    else:
        convoy.pushers.append(body)
        heading, share = find_way(convoy, body, direction, speed)
        convoy.pushers.pop()
        possible = speed * share
    slant, known = dot(heading, direction), convoy.members.get(body)
    if known is None or known.wanted < speed / slant:
        convoy.members[body] = ConvoyMember(body, heading, speed / slant, possible / slant)
    return possible


def is_jammed(stride: Stride, obstacle: Obstacle, move: complex) -> bool:
    """Return whether a dynamic body has no room to get out of the way of a move."""
    speed = -dot(move, obstacle.normal) / stride.dt
    if not obstacle.is_loose or speed <= 0:
        return False
    return add_to_convoy(Convoy(stride, 0j, trusts_joints=False), obstacle.body, -obstacle.normal, speed) < speed / 2
