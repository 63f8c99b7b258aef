"""A step, from top to bottom.

A step reads the rows of the active bodies and of the joints, works on those copies, and writes them back at its end.
So its cost does not grow with the number of static and sleeping bodies.
"""

import math
from typing import NamedTuple

from ecs_physics.engine.layout import GHOST, PASSING, TOUCHING, TouchRow
from ecs_physics.engine.portable.body import Body, Joint
from ecs_physics.engine.portable.caches import outdate_body, update_caches
from ecs_physics.engine.portable.characters.cast import cast_characters
from ecs_physics.engine.portable.characters.stage import finish_characters, move_characters
from ecs_physics.engine.portable.characters.state import Cast
from ecs_physics.engine.portable.collision.crossings import report_crossings
from ecs_physics.engine.portable.collision.encounters import sweep_dynamic_pairs
from ecs_physics.engine.portable.collision.narrowphase import collide
from ecs_physics.engine.portable.collision.sweep import sweep_bodies
from ecs_physics.engine.portable.collision.touches import recount_touches, settle_touches
from ecs_physics.engine.portable.dynamics.falling_asleep import fall_asleep
from ecs_physics.engine.portable.dynamics.fields import apply_fields, update_fields
from ecs_physics.engine.portable.dynamics.goals import head_for_goals, stop_at_goals
from ecs_physics.engine.portable.dynamics.impacts import may_be_impact, resolve_impacts
from ecs_physics.engine.portable.dynamics.integration import look_ahead, move_bodies, start_body
from ecs_physics.engine.portable.dynamics.joints import break_joints, start_joints, update_joints
from ecs_physics.engine.portable.dynamics.late_hits import confirm_late_hits, foresee_late_hits
from ecs_physics.engine.portable.dynamics.loads import kick_body, use_up_loads
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact, clear_warm_start
from ecs_physics.engine.portable.dynamics.sleep import partition_contacts, update_watchers, wake_touched
from ecs_physics.engine.portable.dynamics.solver import solve
from ecs_physics.engine.portable.dynamics.solver_contacts import gather_contacts, is_seed
from ecs_physics.engine.portable.vector import twist
from ecs_physics.engine.portable.world import World, least_gap
from ecs_physics.engine.status import ACTIVE, LASTING, MOVABLE, STARTED
from ecs_physics.engine.tuning import PARTING


class Outcome(NamedTuple):
    """This is what a step has brought."""

    began: list[TouchRow]
    ended: list[TouchRow]
    late_hits: list[TouchRow]
    broken: list[Joint]
    runaways: list[Body]


def collide_disturbed(world: World, dt: float) -> None:
    """Find the contacts of the bodies that were spawned, moved or changed since the last step."""
    for body in world.active:  # Python sets a velocity without telling the kernel.
        body.velocity = twist(body.row.velocity, body.row.spin)
    for body in world.jointed:
        if body.status & MOVABLE:
            look_ahead(world, body, dt)
    collide(world, dt, only_disturbed=True)


def take_in_changes(world: World, dt: float) -> Cast:
    """Bring the caches up to date with what was changed since the last step, and return the characters of this one."""
    world.reports, world.loaded, world.runaways = [], [], []
    update_caches(world)
    update_joints(world)
    world.matrix = world.tables.matrix.tolist()
    world.tables.read_bodies(world.active)
    world.tables.read_joints(world.joints)
    return cast_characters(world, dt)


def catch_up(world: World, dt: float) -> None:
    """Bring the contacts up to date with what was changed since the last step."""
    update_watchers(world)
    partition_contacts(world)
    if world.settings.disturbed_at == world.settings.tick:
        collide_disturbed(world, dt)
    wake_touched(world)


def forget_impulses(world: World) -> None:
    """Keep what a runaway body has spread to its contacts and joints from reaching the next step."""
    slots = {body.slot for body in world.runaways}
    for contact in world.contacts:
        if contact.a in slots or contact.b in slots:
            clear_warm_start(contact)
            contact.impulse = contact.rebound = 0.0
    for joint in world.joints:
        if joint.a.slot in slots or joint.b.slot in slots:
            joint.row.force = joint.row.torque = joint.row.effort = 0.0
            for constraint in joint.constraints:
                constraint.impulse = constraint.stiffening = constraint.last_stiffening = 0.0
    for each in world.reports:
        if not each.touch.impulse < math.inf:
            each.touch.impulse = 0.0


def start_engine_step(world: World, dt: float, is_first: bool) -> list[SolverContact]:
    """Return the contacts to solve, and give their bodies and the jointed ones the velocities that they start with."""
    for body in world.active:
        body.status &= LASTING
    world.effort = 1
    for body in world.jointed:
        if body.status & ACTIVE:
            start_body(world, body, dt)
    world.immersions = {}
    if world.fields:
        apply_fields(world, dt)
    contacts = gather_contacts(world, dt, is_first)

    # A change of velocity since the last step may have brought impacts about.
    seeds = [entry.index for entry in contacts if is_seed(world, entry)]
    if seeds:
        resolve_impacts(world, seeds, dt)
        for body in world.active:
            if body.status & STARTED:
                body.start.velocity = body.velocity
    if is_first:
        for body in world.loaded:
            kick_body(world, body)
    return contacts


def engine_step(world: World, dt: float, is_first: bool) -> None:
    """Solve, move, sweep, and find the contacts and the impacts at the new poses. A step is one or more of these."""
    contacts = start_engine_step(world, dt, is_first)
    hits = foresee_late_hits(world, contacts, dt)
    solve(world, contacts, dt)
    confirm_late_hits(hits)
    move_bodies(world, dt, is_first)
    sweep_bodies(world, dt)
    sweep_dynamic_pairs(world, dt)
    report_crossings(world)
    partition_contacts(world)
    collide(world, dt, only_disturbed=False)
    wake_touched(world)
    resolve_impacts(world, [index for index, contact in enumerate(world.contacts) if may_be_impact(contact)], dt)
    if world.runaways:
        forget_impulses(world)


def take_back(world: World) -> None:
    """Undo a step that was interrupted. The bodies stay where they were, and the next step finds contacts anew."""
    settings = world.tables.read_settings()
    world.tables.settings["disturbed_at"] = settings.tick
    for body in world.active:
        world.tables.bodies["disturbed_at"][body.slot] = settings.tick
        outdate_body(world, body)
    recount_touches(world)


def step_world(world: World, dt: float) -> Outcome:
    """Take one step."""
    engine_steps = world.tables.read_settings().engine_steps
    world.steps_a_second = 1 / dt
    begun = False
    try:
        cast = take_in_changes(world, dt)
        head_for_goals(world)
        update_fields(world)
        move_characters(cast)
        catch_up(world, dt / engine_steps)
        begun = True
        world.early_reports, world.spent = len(world.reports), []
        start_joints(world)
        for index in range(engine_steps):
            engine_step(world, dt / engine_steps, is_first=index == 0)
            if world.runaways:
                break
    except BaseException as error:
        if begun or not isinstance(error, OverflowError):  # Too many pairs at the start have changed nothing.
            take_back(world)
        raise
    began, ended, late_hits = settle_touches(world)
    use_up_loads(world)
    world.settings.tick += 1
    world.settings.last_step = dt
    moved = list(world.active)
    if world.settings.sleep:
        fall_asleep(world, dt)
    finish_characters(cast)
    stop_at_goals(world)
    broken = break_joints(world)
    world.tables.write_settings(world.settings)
    world.tables.write_bodies(moved)
    world.tables.write_joints(world.joints)
    return Outcome(began, ended, late_hits, broken, world.runaways)


def find_contacts_afresh(world: World) -> None:
    """Find the contacts of a state that has only its touches. Nothing moves, and no touch begins or ends.

    Every body must be awake and disturbed. Those that have been at rest for long enough fall asleep.
    """
    take_in_changes(world, 0.0)
    try:
        catch_up(world, 0.0)
    except OverflowError:  # A restore must not fail, so that is left to the next step.
        recount_touches(world)
        return
    for contact in world.contacts:
        if not contact.flags & (PASSING | GHOST) and least_gap(contact) <= PARTING * world.settings.unit:
            contact.flags |= TOUCHING
    recount_touches(world)
    if world.settings.sleep:
        awake = list(world.active)
        fall_asleep(world, 0.0)
        world.tables.write_bodies(awake)
