"""Takes a character out of what has moved into it, or it was placed in, and says when it cannot get out.

It leaves a solid by the shortest way, which is the right one only while the solid is not deep in it. So where a fast
one is near, the step is cut into *slices*, and the character is carried and gets free in each.
"""

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import (
    BRUSHING,
    CREEP_SPEED,
    MOST_BETWEEN,
    MOST_ESCAPES,
    MOST_SLIDES,
    PUSH_WEDGING,
    SAME_SURFACE,
)
from ecs_physics.engine.layout import PINNED, STATIC, CharacterContactRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.characters.bodies import driver_behind
from ecs_physics.engine.portable.characters.convoy import is_jammed
from ecs_physics.engine.portable.characters.neighbours import slices_for
from ecs_physics.engine.portable.characters.queues import is_backed, is_shoved
from ecs_physics.engine.portable.characters.state import Obstacle, Stride, contact_with
from ecs_physics.engine.portable.characters.surroundings import list_near, velocity_of_obstacle
from ecs_physics.engine.portable.characters.walker import first_obstacle, is_alongside, slide
from ecs_physics.engine.portable.piece import support
from ecs_physics.engine.portable.vector import over, times


def feel_around(stride: Stride) -> None:
    """List what the character touches where it is."""
    stride.passed = []
    stride.touched = list_near(stride.seeker, stride.position, 2 * stride.skin, stride.passed)


def is_driven(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether a kinematic body drives a dynamic one at the character, or did so until that was crushed."""
    driver = driver_behind(stride.cast, obstacle.body, -obstacle.normal)
    return driver is not None and bool(stride.actor.last.crushed or dot(driver.velocity, obstacle.normal) > 0)


def keeps_pace(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether an obstacle goes along with what the character has inherited, which a slice leaves out."""
    return stride.seeker.slice < stride.dt and is_alongside(stride, obstacle)


def yields_to(stride: Stride, obstacle: Obstacle, ground: Body | None) -> bool:
    """Of free dynamic bodies, yield only to the floor, and to a crate that must come out of a wall after a push."""
    if obstacle.body in stride.cast.actors:  # Under a press, the way out of another character would be sideways.
        is_held = stride.actor.last.crushed or is_shoved(stride, stride.actor, 0j)
        return not (is_held or (obstacle.is_piled and stride.seeker.is_buried))
    if not obstacle.is_loose or (obstacle.body is ground and stride.is_floor(obstacle.normal)):
        return True
    creeps = dot(obstacle.body.row.velocity, obstacle.normal) < CREEP_SPEED * stride.unit
    return (creeps and stride.last_push_of(obstacle.body) is not None) or is_driven(stride, obstacle)


def is_pinned(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether an obstacle's body has a pin."""
    return any(pin.other_id == obstacle.body.row.id for pin in stride.seeker.pins)


def has_gone_over(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether the front of a press has gone through the whole character, which it then pushes no more."""
    hull, normal = stride.seeker.hull, obstacle.normal
    return is_pinned(stride, obstacle) and -obstacle.gap > support(hull, normal) + support(hull, -normal)


def is_same_press(stride: Stride, obstacle: Obstacle, press: Obstacle) -> bool:
    """Return whether an obstacle comes along with a press. The seam between them must not wedge the character aside."""
    if obstacle.collider.motion == STATIC or stride.gives_way(obstacle):
        return False
    keeps_up = size(velocity_of_obstacle(obstacle) - velocity_of_obstacle(press)) < CREEP_SPEED * stride.unit
    return keeps_up and dot(obstacle.normal, press.normal) > -BRUSHING


def has_no_room(stride: Stride, obstacle: Obstacle, move: complex) -> bool:
    """Return whether a dynamic body or another character cannot get out of the way of a move."""
    if other := stride.cast.actors.get(obstacle.body):
        return is_backed(stride, other, over(move, size(move)), MOST_BETWEEN)
    return is_jammed(stride, obstacle, move)


def leave(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether it got any way out. To leave what cannot give way, it shoulders aside what can."""
    before, move = stride.position, times(obstacle.normal, stride.skin - obstacle.gap)
    if stride.gives_way(obstacle):
        slide(stride, move)
    else:
        # To slide along a crate that is caught behind it would drag that about.
        jam = first_obstacle(stride, before, move, lambda each: not has_no_room(stride, each, move))
        slide(stride, times(move, jam.share) if jam else move, stride.gives_way)
    moved = stride.position - before
    if is_pinned(stride, obstacle) and dot(moved, obstacle.normal) < PUSH_WEDGING * size(moved):
        stride.position = before  # It would only creep along a press that is a little askew.
    return size(stride.position - before) > stride.skin / 100


def leave_one(stride: Stride, ground: Body | None) -> bool:
    """Leave the deepest solid that it can, and return whether there was one."""
    press = None
    for each in list_near(stride.seeker, stride.position, stride.skin / 2):
        if keeps_pace(stride, each) or not yields_to(stride, each, ground):
            continue
        if press and is_same_press(stride, each, press):
            continue
        if not has_gone_over(stride, each) and leave(stride, each):
            return True
        if not press and each.collider.motion != STATIC and not stride.gives_way(each):
            press = each
    return False


def get_free(stride: Stride, ground: Body | None) -> None:
    """Move out of what overlaps the character. That leaves the stride's blockers as they were."""
    blocker_count = len(stride.blockers)
    for _ in range(MOST_SLIDES):
        if not leave_one(stride, ground):
            break
    del stride.blockers[blocker_count:]


def get_free_again(stride: Stride) -> None:
    """Get free where the walk has ended."""
    get_free(stride, stride.ground.body if stride.ground else None)
    feel_around(stride)


def is_deep_in(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether an obstacle that could crush the character overlaps it."""
    could_crush = obstacle.collider.motion != STATIC and not obstacle.collider.piece.one_way and not obstacle.is_piled
    return obstacle.gap < -stride.skin and could_crush and not keeps_pace(stride, obstacle)


def presses(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether a kinematic body moves a solid into the character, or did so and has stopped."""
    if not is_deep_in(stride, obstacle):
        return False
    if obstacle.is_loose:
        return is_driven(stride, obstacle)
    goes_on = bool(stride.actor.last.crushed) or is_pinned(stride, obstacle)
    return goes_on or dot(velocity_of_obstacle(obstacle), obstacle.normal) > 0


def is_pressed(stride: Stride) -> bool:
    """Return whether anything that the character touches presses it."""
    return any(presses(stride, each) for each in stride.touched)


def is_cornered_by(stride: Stride, other: Obstacle) -> bool:
    """Return whether another character presses this one against a solid, and no solid sweeps this one along."""
    solids = [each for each in stride.touched if each.body not in stride.cast.actors]
    if any(dot(velocity_of_obstacle(each), each.normal) >= CREEP_SPEED * stride.unit for each in solids):
        return False
    return any(dot(each.normal, other.normal) < -SAME_SURFACE for each in solids)


def crushes(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether an obstacle that the character cannot leave crushes it. One of a queue has only yet to move."""
    if (other := stride.cast.actors.get(obstacle.body)) is None:
        return presses(stride, obstacle)
    is_forced = is_deep_in(stride, obstacle) and (
        stride.actor.last.crushed or is_shoved(stride, other, obstacle.normal)
    )
    return bool(is_forced) and is_cornered_by(stride, obstacle)


def check_crushing(stride: Stride) -> None:
    """Set `is_crushed`, and pin the bodies that do it, if the character cannot get out of what it touches."""
    for _ in range(MOST_ESCAPES):
        if not is_pressed(stride):
            break
        before = stride.position
        get_free_again(stride)
        if stride.position == before:
            break
    if any(crushes(stride, each) for each in stride.touched):
        stride.is_crushed = True
        for obstacle in stride.touched:
            is_press = presses(stride, obstacle) if obstacle.is_loose else is_deep_in(stride, obstacle)
            if is_press and obstacle.body not in stride.cast.actors and not is_pinned(stride, obstacle):
                stride.seeker.pins.append(contact_with(obstacle.body, PINNED, obstacle.normal))


def lasting_pins(stride: Stride) -> list[CharacterContactRow]:
    """Return the pins of the bodies that are still in the character."""
    inside = {each.body.row.id for each in stride.touched if each.gap < -stride.skin}
    return [pin for pin in stride.seeker.pins if pin.other_id in inside]


def ride_and_get_free(stride: Stride) -> None:
    """Have the character's ground carry it, and the solids that move push it, through the whole step."""

    def is_carried_too(obstacle: Obstacle) -> bool:
        actor = stride.cast.actors.get(obstacle.body)
        return obstacle.body is stride.old_ground or (actor is not None and actor.ground is stride.actor.body)

    seeker = stride.seeker
    slices = slices_for(seeker, stride.position, stride.carry, stride.row.inherited)
    seeker.slice, seeker.floor = stride.dt / slices, stride.old_ground
    for number in range(1, slices + 1):
        seeker.ahead = seeker.slice * number if number < slices else stride.dt
        slide(stride, over(stride.carry, slices), is_carried_too)
        # The platform that it has jumped from is about to be where it is now, and it gets free of that afterwards.
        if slices > 1 or not stride.row.inherited:
            get_free(stride, stride.old_ground)
        if slices > 1:
            feel_around(stride)
            check_crushing(stride)
    stride.blockers, seeker.slice, seeker.floor = [], stride.dt, None
