"""The moves that one step of a character is made of. Every one is a sweep, so none can end inside a solid.

Each updates the stride's `position`, and notes what was in the way.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import BRUSHING, MOST_SLIDES
from ecs_physics.engine.portable.characters.momentum import across
from ecs_physics.engine.portable.characters.neighbours import harmless_travel
from ecs_physics.engine.portable.characters.state import Obstacle, Stride
from ecs_physics.engine.portable.characters.surroundings import (
    depth_below,
    face_normal,
    hits_on,
    meeting_order,
    velocity_of_obstacle,
)
from ecs_physics.engine.portable.vector import cross, left_of, over, times

Passable: TypeAlias = Callable[[Obstacle], bool] | None
"""This picks the obstacles that a move may go through."""


def is_alongside(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether an obstacle goes along with the velocity that the character has inherited."""
    if not (inherited := stride.row.inherited):
        return False
    return size(velocity_of_obstacle(obstacle) - inherited) * stride.dt <= harmless_travel(stride.seeker)


def is_following(stride: Stride, hit: Obstacle, position: complex) -> bool:
    """Return whether a hit at a position is on the far side of what follows the character.

    The rear wall of a wagon that it jumps in is already where it will be at the end of the step.
    """
    if not is_alongside(stride, hit):
        return False
    harmless, travel = harmless_travel(stride.seeker), times(velocity_of_obstacle(hit), stride.dt)
    in_step = stride.actor.body.row.position + travel
    return dot(travel, hit.normal) < -harmless and dot(in_step - position, hit.normal) < -harmless


def first_obstacle(
    stride: Stride, start: complex, move: complex, passable: Passable = None, *, is_bare: bool = False
) -> Obstacle | None:
    """Return what stops a move, a skin short of it unless the move is bare."""
    skin = 0.0 if is_bare else stride.skin
    hits = sorted(hits_on(stride.seeker, start, move, skin, skin * 1.001), key=meeting_order)
    in_way = (hit for hit in hits if not is_following(stride, hit, start + times(move, hit.share)))
    return next((hit for hit in in_way if not (passable and passable(hit))), None)


def go(stride: Stride, move: complex, passable: Passable = None, *, is_bare: bool = False) -> Obstacle | None:
    """Move in a straight line, as far as it can."""
    obstacle = first_obstacle(stride, stride.position, move, passable, is_bare=is_bare)
    stride.position += times(move, obstacle.share) if obstacle else move
    return obstacle


def rest_along(move: complex, obstacle: Obstacle) -> complex:
    """Return what is left of a move along an obstacle."""
    return across(times(move, 1 - obstacle.share), obstacle.normal)


def slide(stride: Stride, move: complex, passable: Passable = None) -> None:
    """Move, and go on along whatever is in the way."""
    wanted = move
    for _ in range(MOST_SLIDES):
        if not dot(move, wanted) > 0 or (obstacle := go(stride, move, passable)) is None:
            return
        stride.blockers.append(obstacle)
        move = rest_along(move, obstacle)


def footing_on(stride: Stride, obstacle: Obstacle | None, reach: float = 0.0) -> Obstacle | None:
    """Return an obstacle as ground, if it is. A round foot on the corner of a step stands on the step's top."""
    if obstacle is None or stride.is_floor(obstacle.normal):
        return obstacle
    height = dot(obstacle.point - stride.position, stride.up) + depth_below(stride.seeker, stride.up)
    if dot(obstacle.normal, stride.up) > 1e-3 and height <= max(stride.step_height + stride.skin, reach):
        top = face_normal(stride.seeker, obstacle, stride.up)
        if stride.is_floor(top):
            return obstacle._replace(normal=top)
    return None


def step_over(stride: Stride, move: complex, down: complex, highest: float) -> tuple[bool, Obstacle | None]:
    """Go forward and down. Return whether it may stay there, and what it came down on if that is low enough."""
    raised = stride.position
    go(stride, move)
    if size(stride.position - raised) <= stride.skin / 100:
        return False, None
    below = go(stride, down)
    if below is None or dot(below.point, stride.up) > highest:
        return below is None, None
    is_past_the_top = dot(below.normal, move) > 0
    return is_past_the_top or footing_on(stride, below) is not None, below


def climb(stride: Stride, move: complex, obstacle: Obstacle) -> bool:
    """Try to go up, over and down onto a step."""
    start, up = stride.position, stride.up
    highest = dot(start, up) - depth_below(stride.seeker, up) + stride.step_height + stride.skin / 2
    if dot(obstacle.point, up) > highest:
        return False
    go(stride, times(up, stride.step_height + stride.skin))
    raised = stride.position
    fits, landing = step_over(stride, move, start - raised, highest)
    if landing and not fits and not stride.gives_way(landing):
        # On the steep side of something low, it may go on if a longer stride would reach the top.
        short_of_it, ahead, stride.position = stride.position, over(move, size(move)), raised
        longer = times(ahead, stride.step_height + depth_below(stride.seeker, -ahead))
        fits, _ = step_over(stride, longer, start - raised, highest)
        stride.position, stride.ground = short_of_it, landing._replace(normal=up) if fits else None
    if not fits:
        stride.position = start
    return fits


def duck(stride: Stride, obstacle: Obstacle) -> bool:
    """Give up the skin underfoot, if that gets it into a passage that is just as high as it is."""
    if dot(obstacle.point - stride.position, stride.up) < depth_below(stride.seeker, -stride.up) - 2.001 * stride.skin:
        return False
    go(stride, times(stride.up, -stride.skin), is_bare=True)
    return True


def only_brushes(stride: Stride, path: complex, obstacle: Obstacle) -> bool:
    """Return whether an obstacle is a dynamic body that lies on the character, and hardly across its path."""
    is_on_head = obstacle.is_loose and stride.is_ceiling(obstacle.normal)
    return is_on_head and -dot(obstacle.normal, path) < BRUSHING * size(path)


def walk(stride: Stride, move: complex, floor: complex) -> None:
    """Move across gravity, up and down slopes. `floor` is the normal of what it stands on, or zero in the air."""
    is_on_ground, has_ducked = bool(floor), False
    for _ in range(MOST_SLIDES):
        path = stride.along_floor(move, floor)
        if (obstacle := go(stride, path)) and only_brushes(stride, path, obstacle):
            move = times(move, 1 - obstacle.share)
            path = stride.along_floor(move, floor)
            obstacle = go(stride, path, partial(only_brushes, stride, path))
        if obstacle is None:
            return
        move = times(move, 1 - obstacle.share)
        if stride.is_floor(obstacle.normal):
            floor = obstacle.normal
        elif obstacle.share != 0 and size(move) < stride.skin / 50:
            return  # Too little is left to tell a step from a wall.
        elif is_on_ground and not has_ducked and duck(stride, obstacle):
            has_ducked = True
        elif is_on_ground and climb(stride, move, obstacle):
            return
        else:
            stride.blockers.append(obstacle)
            if is_on_ground or not stride.is_ceiling(obstacle.normal):
                return
            floor = obstacle.normal


def keep_to_ground(stride: Stride, reach: float) -> None:
    """Go down onto ground within reach, or else stay."""
    start = stride.position
    stride.ground = footing_on(stride, go(stride, times(stride.up, -reach)), reach)
    if stride.ground is None:
        stride.position = start


def fall(stride: Stride, distance: float) -> None:
    """Go down until it lands, sliding off what is too steep."""
    up = stride.up
    move, steep = times(up, -distance), None
    for _ in range(MOST_SLIDES):
        obstacle = go(stride, move)
        stride.ground = footing_on(stride, obstacle)
        if obstacle is None or stride.ground:
            return
        stride.blockers.append(obstacle)
        move = rest_along(move, obstacle)
        if steep and (dot(move, up) > 0 or dot(move, steep.normal) < -1e-6 * size(move)):
            # It is wedged between two steep sides. That must count as ground, or it could never jump out.
            stride.ground = max(steep, obstacle, key=lambda side: dot(side.normal, up))._replace(normal=up)
            return
        steep = obstacle


def choose_ground(stride: Stride) -> None:
    """Of the floors that it stands on at once, take the one most under its middle, and a fixed one if it can."""
    floors = [each for each in stride.touched if each.gap < 1.1 * stride.skin and stride.is_floor(each.normal)]
    if floors and stride.ground:
        stride.ground = min(floors, key=lambda it: (it.is_loose, abs(cross(stride.up, it.point - stride.position))))


def slip_past(stride: Stride, corner: Obstacle, rest: float) -> bool:
    """Go sideways by the least that clears something overhead, if that is no more than its `corner_nudge`.

    The distance is found by sweeping in from each side, with the character's middle as high as the corner.
    """
    start, up, skin = stride.position, stride.up, stride.skin
    if corner.is_loose or dot(corner.normal, up) > -BRUSHING:
        return False
    level, shifts = start + times(up, max(dot(corner.point - start, up), 4 * skin)), []
    for sign in (1, -1):
        side = times(left_of(up), sign * (stride.row.corner_nudge + 1.01 * skin))
        edge = first_obstacle(stride, level + side, -side, lambda each: each.is_loose)
        if edge and edge.share > 0:
            shifts.append(times(side, 1 - edge.share))
    for shift in sorted(shifts, key=size):
        if not go(stride, shift) and not first_obstacle(stride, stride.position, times(up, min(rest, 4 * skin))):
            return True
        stride.position = start
    return False


def rise(stride: Stride, distance: float) -> bool:
    """Go up, sliding along walls and slipping past a corner. Return False if something stops it."""
    move, may_slip = times(stride.up, distance), stride.row.corner_nudge != 0
    for _ in range(MOST_SLIDES):
        if (obstacle := go(stride, move)) is None:
            return True
        if may_slip and slip_past(stride, obstacle, size(move) * (1 - obstacle.share)):
            move, may_slip = times(move, 1 - obstacle.share), False
            continue
        stride.blockers.append(obstacle)
        move = rest_along(move, obstacle)
        if stride.is_ceiling(obstacle.normal) or dot(move, stride.up) < 0:
            return False
    return False
