"""Moves the characters, once a step and before the solver.

Each is walked to where it will be at the end of the step, and given the velocity that takes it there. So the rest of
the step moves it as it does any kinematic body, and sensors and dynamic bodies feel it. Two things would then go wrong:

- A stair is climbed in one step of time, which as a velocity is tens of metres a second, and by the straight way. So
  where dynamic bodies are near, the character *hops*: it is lifted before the solver runs, or lowered afterwards.
- A jointed floor that sets off upwards would run into a body of infinite mass, and a dynamic one-way shape would be
  pushed ahead of a character that drops through it. So those pairs are *parted* for the step.
"""

import math

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import GENTLE_HOP, HEADROOM, SAME_SURFACE
from ecs_physics.engine.layout import TOUCHED, CharacterContactRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.caches import load_body, outdate_body
from ecs_physics.engine.portable.characters.bodies import has_joints, note_travel
from ecs_physics.engine.portable.characters.cast import carry_of, order_actors
from ecs_physics.engine.portable.characters.escapes import lasting_pins
from ecs_physics.engine.portable.characters.momentum import follow_gravity
from ecs_physics.engine.portable.characters.state import Actor, Cast, Hop, Obstacle, Stride, contact_with
from ecs_physics.engine.portable.characters.stride import new_stride, take_stride
from ecs_physics.engine.portable.characters.surroundings import list_near
from ecs_physics.engine.portable.characters.walker import first_obstacle
from ecs_physics.engine.portable.characters.weights import bear_down, load_ballast, unload_ballast
from ecs_physics.engine.portable.collision.broadphase import fit_boxes
from ecs_physics.engine.portable.collision.reports import blank_touch, orient_touch
from ecs_physics.engine.portable.dynamics.fields import find_own_gravity
from ecs_physics.engine.portable.vector import clamped, over, times
from ecs_physics.engine.portable.world import LATE_HIT, PASS, Report, World, id_pair
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import RUNAWAY


def survey_bodies(cast: Cast) -> None:
    """Find how far the bodies that are no characters move."""
    for body in cast.world.active:
        if body not in cast.actors and body.inner_radius < math.inf:
            cast.has_drivers |= not body.status & MOVABLE
            note_travel(cast, body)


def head_for(cast: Cast, body: Body, move: complex) -> None:
    """Give a character's body the velocity that makes a move in the step."""
    body.row.velocity = over(move, cast.dt) + 0j
    note_travel(cast, body)


def has_touched(stride: Stride, contact: CharacterContactRow) -> bool:
    """Return whether the character touched a body, from about the same side, in the last step too."""
    old = (each for each in stride.old_contacts if each.kind == TOUCHED and each.other_id == contact.other_id)
    return any(dot(each.normal, contact.normal) > SAME_SURFACE for each in old)


def expect_on_ground(cast: Cast, actors: list[Actor]) -> None:
    """Expect each of some actors where its ground or its inherited velocity takes it, until its turn."""
    for actor in actors:
        actor.carry = carry_of(cast, actor)
        head_for(cast, actor.body, actor.carry if actor.row.ground_id else times(actor.row.inherited, cast.dt))


def report_touch(stride: Stride, obstacle: Obstacle) -> CharacterContactRow:
    """Report a touch, since the solver sees no contact across a character's skin. Return it as a contact too."""
    world, own, other = stride.cast.world, stride.actor.collider, obstacle.collider
    contact, touch = contact_with(other.body, TOUCHED, -obstacle.normal), blank_touch()
    touch.id_a, touch.id_b, touch.a, touch.b = own.body.row.id, other.body.row.id, own.body.slot, other.body.slot
    touch.part_a, touch.part_b = contact.part, contact.other_part = own.piece.part, other.piece.part
    touch.layer_a, touch.layer_b, touch.layer_epoch = own.layer, other.layer, world.settings.layer_epoch
    touch.point = contact.point = obstacle.point
    touch.normal, touch.velocity_a, touch.velocity_b = contact.normal, stride.velocity, other.body.row.velocity
    touch.speed = max(dot(touch.velocity_a - touch.velocity_b, touch.normal), 0.0)
    world.reports.append(Report(orient_touch(touch, 0), rank=0.0, kind=PASS))
    if touch.speed >= world.settings.hit_speed and not has_touched(stride, contact):
        world.reports.append(world.reports[-1]._replace(kind=LATE_HIT))
    return contact


def note_contacts(stride: Stride) -> None:
    """Write the character's run in the new table of contacts."""
    contacts = [*bear_down(stride), *lasting_pins(stride), *stride.pushes.values()]
    contacts += [report_touch(stride, each) for each in stride.touched + stride.blockers]
    stride.row.first_contact, stride.row.contact_count = len(stride.cast.contacts), len(contacts)
    stride.cast.contacts += contacts


def plan_hop(stride: Stride) -> None:
    """Note a hop, if a grounded character has risen or sunk beyond its velocity among dynamic bodies."""
    body, start = stride.actor.body, stride.actor.body.row.position
    gained, meant = dot(stride.position - start, stride.up), dot(stride.velocity, stride.up) * stride.dt
    height = gained - clamped(gained, min(meant, 0.0), max(meant, 0.0))
    if abs(height) <= max(stride.skin, GENTLE_HOP * stride.unit * stride.dt):
        return
    if any(each.is_loose for each in list_near(stride.seeker, start, size(stride.position - start) + 2 * stride.skin)):
        stride.cast.hops.append(Hop(body, height > 0, start, stride.position, times(stride.up, height)))


def is_free_floor(stride: Stride, floor: Body) -> bool:
    """Return whether a floor is jointed, awake, and free to lift. Under a ceiling, the contact stalls the lift."""
    if not (floor.status & MOVABLE and has_joints(floor)):
        return False
    if any(each.body is floor and not stride.is_floor(each.normal) for each in stride.touched):
        return False
    return first_obstacle(stride, stride.position, times(stride.up, HEADROOM * stride.unit)) is None


def move_actor(cast: Cast, actor: Actor) -> None:
    """Move one character."""
    stride = new_stride(cast, actor)
    take_stride(stride)
    if actor.has_run_away:
        return
    note_contacts(stride)
    if stride.ground:
        plan_hop(stride)
        if is_free_floor(stride, stride.ground.body):
            cast.partings.append((actor.body, stride.ground.body))
    cast.partings += [(actor.body, each) for each in stride.passed]
    head_for(cast, actor.body, stride.position - actor.body.row.position)
    expect_on_ground(cast, [cast.actors[body] for body in stride.seeker.riders])


def disturb_actor(world: World, body: Body) -> None:
    """Have a character's contacts found anew, before the solver runs."""
    body.row.disturbed_at = world.settings.disturbed_at = world.settings.tick
    load_body(body)
    fit_boxes(world, body)


def prepare_solver(cast: Cast) -> None:
    """Do what had to wait until every character had seen the others' whole moves."""
    world = cast.world
    for body, is_upward, start, end, leap in cast.hops:
        body.row.velocity = over(end - start - leap, cast.dt)
        if is_upward:
            body.row.position = start + leap
            disturb_actor(world, body)
    world.parted = [id_pair(body.row.id, floor.row.id) for body, floor in cast.partings]
    world.apart.update(world.parted)
    for body, _ in cast.partings:
        disturb_actor(world, body)
    for actor in cast.actors.values():
        if actor.has_run_away:
            actor.body.row.velocity = complex(2 * RUNAWAY, 0.0)  # It is then put to rest, as any body is.
    load_ballast(cast)


def find_up(world: World, actor: Actor, dt: float) -> None:
    """Take up a character's gravity. One that has just been put in a field learns it only now, so a jump turns too."""
    row = actor.row
    follow_gravity(row, world.settings, actor.body.row)
    if world.fields:
        find_own_gravity(world, actor.body, dt)
        row.rise -= row.given_rise
        follow_gravity(row, world.settings, actor.body.row)
        row.rise += row.given_rise
    else:
        actor.body.row.has_field_gravity = 0
    row.given_rise = 0.0


def move_characters(cast: Cast) -> None:
    """Walk each character for a step, push what is in its way, and report what it touches."""
    if not cast.actors:
        return
    for actor in cast.actors.values():
        find_up(cast.world, actor, cast.dt)
    order = order_actors(cast)
    survey_bodies(cast)
    expect_on_ground(cast, order)
    for actor in order:
        move_actor(cast, actor)
    prepare_solver(cast)


def rejoin_parted(world: World) -> None:
    """Let the pairs that were parted for a step collide again. It does no harm if it is run twice."""
    world.apart.difference_update(world.parted)
    world.parted = []


def finish_characters(cast: Cast) -> None:
    """End the stage, after the tick has been counted. Each pose and velocity are then those of the whole move."""
    world, disturbed = cast.world, [body for body, _ in cast.partings]
    unload_ballast(cast)
    rejoin_parted(world)
    for body, is_upward, start, end, _ in () if world.runaways else cast.hops:  # The step may have been cut short.
        if not is_upward:
            body.row.position = end
            disturbed.append(body)
        body.row.previous_position, body.row.velocity = start, over(end - start, cast.dt) + 0j
    for body in disturbed:
        body.row.disturbed_at = world.settings.disturbed_at = world.settings.tick
        outdate_body(world, body)
    for tether in cast.tethers:
        tether.joint.row.force = max(tether.joint.row.force, tether.force)
    for row in [cast.actors[body].row for body in world.runaways if body in cast.actors]:
        row.rise = 0.0
        row.walk = row.carried = row.knock = row.inherited = row.force = row.steady_force = 0j
    world.characters, world.character_contacts = cast.characters, cast.contacts
