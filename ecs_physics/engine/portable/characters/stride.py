"""One step of one character: it is carried, gets free, walks or flies, pushes what is in its way, and walks again."""

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import DEFAULT_PUSH_FORCE, DEFAULT_SNAP, DEFAULT_STEP_HEIGHT, MOST_PUSHES
from ecs_physics.engine.layout import PINNED, SHOVED
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.characters.bodies import (
    belt_of,
    body_if_alive,
    is_debris,
    is_teleported,
    point_velocity,
    pose_ahead,
)
from ecs_physics.engine.portable.characters.escapes import check_crushing, feel_around, ride_and_get_free
from ecs_physics.engine.portable.characters.flight import (
    approach_move,
    end_flight,
    fade_momentum,
    flight_height,
    floor_to_walk_on,
    foresee_wall,
    meet_platforms,
    rising_speed,
    start_flight,
    wanted_velocity,
)
from ecs_physics.engine.portable.characters.momentum import across, flattest_for, or_default, pull_on, upward_part
from ecs_physics.engine.portable.characters.neighbours import new_seeker
from ecs_physics.engine.portable.characters.pusher import Pusher, push_aside
from ecs_physics.engine.portable.characters.riders import make_room_for_riders
from ecs_physics.engine.portable.characters.state import Actor, Cast, Obstacle, Stride
from ecs_physics.engine.portable.characters.surroundings import list_near
from ecs_physics.engine.portable.characters.tethers import pull_on_tethers, settle_tethers
from ecs_physics.engine.portable.characters.walker import choose_ground, fall, go, keep_to_ground, rise, slide, walk
from ecs_physics.engine.portable.dynamics.flight import flight_for
from ecs_physics.engine.portable.vector import over, times
from ecs_physics.engine.tuning import NEGLIGIBLE, SAME_PUSH


def new_stride(cast: Cast, actor: Actor) -> Stride:
    """Return a stride that has yet to be taken."""
    world, row, body, unit = cast.world, actor.row, actor.body.row, cast.world.settings.unit
    seeker = new_seeker(cast, actor.collider, pose_ahead(body, cast.dt).rotation)
    first = actor.last.first_contact
    old_contacts = world.character_contacts[first : first + actor.last.contact_count]
    if not is_teleported(row, body, unit):
        seeker.pins = [each for each in old_contacts if each.kind == PINNED]
    return Stride(
        cast, actor, row, old_contacts, seeker, cast.dt, unit, seeker.skin,
        flattest=flattest_for(row),
        step_height=or_default(row.step_height, DEFAULT_STEP_HEIGHT, unit),
        snap=max(or_default(row.snap, DEFAULT_SNAP, unit), 1.5 * seeker.skin) + seeker.skin / 2,
        strength=or_default(row.push_force, DEFAULT_PUSH_FORCE, unit),
        up=row.up,
        pull=pull_on(world.settings, body) if row.up else 0j,
        flight=flight_for(body.linear_damping, cast.dt),
        position=body.position,
        old_ground=actor.ground,
        carry=actor.carry,
    )  # fmt: skip


def platform_velocity(stride: Stride) -> complex:
    """Return the velocity of what it stands on or, in the air, what it has kept of that."""
    world, row, ground = stride.cast.world, stride.row, stride.old_ground
    if ground is None:
        was_taken_off = body_if_alive(world, row.ground_slot, row.ground_id)
        return 0j if was_taken_off or not stride.pull else row.inherited
    if not row.inherit or not stride.pull:
        return 0j
    return ground.row.velocity if is_debris(world, ground) else point_velocity(ground.row, row.foot) + row.belt


def drop_through(stride: Stride) -> None:
    """Go a little way into a one-way platform, which then no longer holds the character."""
    if not go(stride, times(stride.up, -5 * stride.skin), lambda each: bool(each.collider.piece.one_way)):
        stride.old_ground = None
        if not stride.row.inherit:
            stride.row.rise = min(stride.row.rise, dot(stride.carry, stride.up) / stride.dt)


def fly(stride: Stride, height: float, gained: float) -> None:
    """Rise or fall by a height, of which the walk may have gained some on a slope."""
    if height > 0:
        stride.flies = rise(stride, max(height - max(gained, 0.0), 0.0))
    else:
        fall(stride, -height)
        stride.flies = stride.ground is None


def walk_once(stride: Stride, pushes: bool) -> complex:
    """Walk or fly for a step, and set the stride's `velocity`. Return the move that it would have made in the open."""
    dt, up, start, wanted = stride.dt, stride.up, stride.position, wanted_velocity(stride)
    if not stride.pull:
        slide(stride, times(wanted, dt))
        if up and dot(wanted, up) <= NEGLIGIBLE * size(wanted):
            keep_to_ground(stride, stride.skin)
        stride.velocity = wanted + over(stride.carry, dt)
        return times(wanted, dt)
    floor, sideways, drift = floor_to_walk_on(stride), across(wanted, up), across(stride.drift, up)
    if pushes and dot(drift, sideways - drift) < 0:
        walk(stride, times(drift, dt), floor)  # Or it would stand firm against a crate that the same belt brings.
        walk(stride, times(sideways - drift, dt), floor)
    elif sideways:
        walk(stride, times(sideways, dt), floor)
    if floor and not stride.ground:
        keep_to_ground(stride, stride.snap)
    along = stride.along_floor(sideways, floor)
    stride.velocity = along + times(up, max(rising_speed(stride), -stride.row.max_fall)) + over(stride.carry, dt)
    stride.flies = False
    if stride.ground:
        return times(along, dt)
    height = flight_height(stride)
    fly(stride, height, upward_part(stride.position - start, up))
    return times(along, dt) + times(up, 0.0 if floor else height)


def heads_into(stride: Stride, obstacle: Obstacle) -> bool:
    """Return whether the character wants to go towards an obstacle, or more so than its deck does."""
    by_deck = dot(stride.deck, obstacle.normal) - NEGLIGIBLE * stride.unit
    return dot(stride.velocity, obstacle.normal) < max(by_deck, 0.0)


def feel_ahead(stride: Stride) -> None:
    """Count as touched the bodies that it has set going and that run a little ahead."""
    near, speed = 2 * stride.skin, max(size(stride.velocity), size(stride.velocity - stride.deck))
    for each in list_near(stride.seeker, stride.position, near + speed * stride.dt):
        if each.gap > near and stride.last_push_of(each.body) and heads_into(stride, each):
            stride.touched.append(each)


def loose_in_way(stride: Stride, pushed: set[Body]) -> list[Obstacle]:
    """Return the dynamic bodies that it heads into and has yet to push. Its ground counts only where that blocks it."""
    found: dict[Body, Obstacle] = {}
    at_hand = [each._replace(gap=stride.skin) for each in stride.blockers]  # A sweep gives the gap at its own start.
    for each in stride.touched + at_hand:
        if each.is_loose and each.body not in pushed and heads_into(stride, each):
            blocks = any(other.body is each.body for other in stride.blockers)
            if not (stride.is_floor(each.normal) if blocks else stride.stands_on(each)):
                found.setdefault(each.body, each)
    return list(found.values())


def keep_behind(stride: Stride, pusher: Pusher, start: complex) -> None:
    """Stay out of bodies that will be stopped in this step, and go on rising under a load that it can lift."""
    for direction, furthest in pusher.limits:
        excess, advance = dot(stride.position, direction) - furthest, dot(stride.position - start, direction)
        if excess > 0 and advance > 0:
            go(stride, times(start - stride.position, min(excess / advance, 1.0)))
    if not stride.pull or stride.flies or stride.ground or not stride.blockers:
        return
    overhead = stride.blockers[-1]
    if overhead.is_loose and overhead.body not in pusher.too_heavy:
        stride.blockers = [
            each for each in stride.blockers if each.body is not overhead.body or not stride.is_ceiling(each.normal)
        ]
        stride.flies = True


def walk_and_push(stride: Stride) -> None:
    """Walk, push what is in the way, and walk again from the start."""
    start, pusher = stride.position, Pusher(stride, stride.strength * stride.dt)
    was_pushing = any(each.kind == SHOVED for each in stride.old_contacts)
    for attempt in range(MOST_PUSHES + 1):
        pushes = was_pushing or attempt > 0
        move = walk_once(stride, pushes)
        feel_around(stride)
        if was_pushing:
            feel_ahead(stride)
        loose = loose_in_way(stride, pusher.fronts)
        if not loose or attempt == MOST_PUSHES:
            break
        push_aside(pusher, loose, start + move)
        if not stride.blockers and (pushes or not stride.drift):
            break
        stride.position, stride.ground, stride.blockers = start, None, []
    if pusher.fronts:
        keep_behind(stride, pusher, start)


def note_walls(stride: Stride) -> None:
    """Put in the row what the character has run into, or is still against."""
    row = stride.row
    row.wall_normal, row.on_ceiling = 0j, 0
    for blocker in stride.blockers:
        if stride.is_ceiling(blocker.normal):
            row.on_ceiling = 1
        elif not stride.is_floor(blocker.normal):
            row.wall_normal = blocker.normal
    for each in stride.touched:
        if not row.wall_normal and dot(each.normal, stride.actor.last.wall_normal) > SAME_PUSH:
            row.wall_normal = each.normal


def note_ground(stride: Stride, platform: complex) -> None:
    """Put in the row what the character stands on. `platform` is the velocity that it inherits, or has inherited."""
    row, ground = stride.row, stride.ground
    if ground is None:
        row.ground_id = row.ground_slot = 0
        row.ground_normal = row.foot = row.belt = row.deck = 0j
        row.inherited = platform if stride.actor.ground else row.inherited
        return
    is_same = ground.body is stride.actor.ground
    row.ground_id, row.ground_slot = ground.body.row.id, ground.body.slot
    row.ground_normal, row.foot = ground.normal, ground.point
    row.belt = belt_of(ground.body.row, ground.collider.piece, ground.normal)
    row.deck = stride.deck if is_same else 0j
    row.inherited = platform if row.inherit and is_same else 0j


def take_stride(stride: Stride) -> None:
    """Take a stride, which leaves the character's row as it will be after the step."""
    row, ground = stride.row, stride.actor.ground
    if not start_flight(stride):
        stride.actor.has_run_away = True
        return
    platform = platform_velocity(stride)
    if ground and platform and row.rise + upward_part(row.knock, stride.up) > 0:
        stride.carry = times(platform - row.belt, stride.dt)  # It leaves a turning platform along the tangent.
    row.inherited = 0j if ground else platform
    if row.inherited:
        foresee_wall(stride)
    ride_and_get_free(stride)
    if row.drops and ground:
        drop_through(stride)

    stride.drift = row.belt if stride.old_ground else row.inherited
    stride.deck = over(stride.carry, stride.dt) + stride.drift
    approach_move(stride)
    pull_on_tethers(stride)
    make_room_for_riders(stride)
    walk_and_push(stride)
    end_flight(stride)
    if row.inherited:
        meet_platforms(stride)
    check_crushing(stride)
    if len(stride.touched) > 1:
        choose_ground(stride)

    settle_tethers(stride)
    fade_momentum(stride)
    note_walls(stride)
    note_ground(stride, platform)
    row.is_buried = int(stride.seeker.is_buried)
    row.position, row.crushed, row.drops, row.is_thrown = stride.position, int(stride.is_crushed), 0, 0
