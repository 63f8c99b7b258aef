"""Puts the islands to sleep that have come to rest.

Here an island is all the movable bodies that solid contacts and joints tie together.

A body is *idle* while it is slower than `IDLE_SPEED` and nothing drives it. An island falls asleep once all its bodies
have been idle for `IDLE_TIME`, unless it is only slow: that is, if it is gaining speed or is in free flight.
"""

from ecs_physics.engine.layout import BodyRow
from ecs_physics.engine.portable.body import Body, square_speed
from ecs_physics.engine.portable.caches import load_body, update_status
from ecs_physics.engine.portable.collision.broadphase import fit_boxes
from ecs_physics.engine.portable.dynamics.disjoint_sets import root_in, unite
from ecs_physics.engine.portable.dynamics.field_state import gravity_around
from ecs_physics.engine.portable.dynamics.immersion import floats_at_rest
from ecs_physics.engine.portable.dynamics.sleep import Tie, keeps_others_awake, ties
from ecs_physics.engine.portable.vector import Twist, divide, times, twist
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import IMMERSED, MOVABLE
from ecs_physics.engine.tuning import DRIFT_SPEED, IDLE_SPEED, IDLE_TIME, NEGLIGIBLE


def is_slow(world: World, row: BodyRow, move: Twist, time: float) -> bool:
    """Return whether a move in this time has no more energy than one at the idle speed."""
    limit = IDLE_SPEED * world.settings.unit * time
    return square_speed(row, move) <= limit * limit


def is_moving(world: World, row: BodyRow, dt: float) -> bool:
    """Return whether a body is not at rest. Its last move counts too, since a push-out shows in no velocity."""
    if not is_slow(world, row, twist(row.velocity, row.spin), 1.0):
        return True
    move = twist(row.position - row.previous_position, row.angle - row.previous_angle)
    return row.moved_at == world.settings.tick and not is_slow(world, row, move, dt)


def count_idle_time(world: World, bodies: list[Body], dt: float) -> bool:
    """Add a step to the idle bodies' times at rest. Return whether any has now been idle for long enough."""
    if dt > 0:
        for body in bodies:
            body.row.idle = 0.0 if is_moving(world, body.row, dt) else body.row.idle + dt
    return any(body.row.idle >= IDLE_TIME for body in bodies)


def note_tie(held: set[Body], body: Body, other: Body, tie: Tie) -> None:
    """Note whether a wall holds a body. One that something drives is not at rest, however slowly it moves."""
    if not body.status & MOVABLE:
        return
    is_with_wall = not other.status & MOVABLE
    if tie.is_driven or (is_with_wall and keeps_others_awake(other)):
        body.row.idle = 0.0
    if is_with_wall and tie.holds:
        held.add(body)


def find_islands(world: World, bodies: list[Body], held: set[Body]) -> list[list[Body]]:
    """Return the islands, each in the order of its slots, and add to `held` the bodies that a wall holds."""
    parents: dict[Body, Body] = {}
    for tie in ties(world):
        note_tie(held, tie.a, tie.b, tie)
        note_tie(held, tie.b, tie.a, tie)
        if tie.a.status & tie.b.status & MOVABLE:
            unite(parents, tie.a, tie.b)
    islands: dict[Body, list[Body]] = {}
    for body in sorted(bodies, key=lambda body: body.slot):
        islands.setdefault(root_in(parents, body), []).append(body)
    return list(islands.values())


def is_in_flight(world: World, row: BodyRow) -> bool:
    """Return whether a body would go on moving if nothing held it."""
    limit = DRIFT_SPEED * world.settings.unit
    undamped = twist(row.velocity if row.linear_damping == 0 else 0j, row.spin if row.angular_damping == 0 else 0.0)
    falls = times(gravity_around(world.settings, row), row.gravity_scale) != 0
    return falls or square_speed(row, undamped) > limit * limit


def is_gaining_speed(world: World, island: list[Body]) -> bool:
    """Return whether the body of an island whose energy changed most in the last engine step gained."""
    most_gain = most_loss = 0.0
    dust = NEGLIGIBLE * world.settings.unit
    for body in island:
        row = body.row
        before = square_speed(row, body.start.velocity)
        now = square_speed(row, twist(row.velocity, row.spin))
        gain = divide(now - before, row.inverse_mass)
        if now > dust * dust and now > before * (1 + NEGLIGIBLE):
            most_gain = max(most_gain, gain)
        most_loss = max(most_loss, -gain)
    return most_gain > most_loss


def is_slow_mover(world: World, island: list[Body], held: set[Body], dt: float) -> bool:
    """Return whether an island is not at rest, however slow it is. It flies if no wall and no fluid holds it."""
    is_held = any(body in held or (body.status & IMMERSED and floats_at_rest(world, body, dt)) for body in island)
    is_flying = not is_held and any(body.status & IMMERSED or is_in_flight(world, body.row) for body in island)
    return is_flying or is_gaining_speed(world, island)


def put_to_sleep(world: World, ring: list[Body]) -> None:
    """Make an island a ring of sleepers."""
    for body, following in zip(ring, ring[1:] + ring[:1], strict=True):
        body.row.next_sleeper = following.slot
        body.row.velocity = 0j
        body.row.spin = body.row.lag = 0.0
        update_status(world, body)
        load_body(body)
        fit_boxes(world, body)


def fall_asleep(world: World, dt: float) -> None:
    """Follow a step of the length dt. With a dt of zero, only the bodies' stored times at rest count."""
    bodies = [body for body in world.active if body.status & MOVABLE]
    if not count_idle_time(world, bodies, dt):
        return
    held: set[Body] = set()
    for island in find_islands(world, bodies, held):
        is_restless = any(body.row.idle < IDLE_TIME for body in island)
        if not is_restless and not (dt > 0 and is_slow_mover(world, island, held, dt)):
            put_to_sleep(world, island)
