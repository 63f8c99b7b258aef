"""Finds the bodies' velocities and shifts in one engine step.

The goal is the velocity v and the shift x, which is the move over one engine step, of each body that has a joint or a
contact that can push. Poses do not change here: `move_bodies` applies the shifts afterwards.

The method is Box2D's soft step. The step is cut into substeps of length h, and each substep has four stages:

1. Integrate velocities. v gains h times gravity and the user's forces, and the last impulses as a warm start.
2. The soft pass solves each contact once as a stiff, damped spring, which pushes overlapping pieces apart.
3. Integrate positions. x += h v.
4. The rigid pass solves each contact once more with no push-out. It relaxes the speed that the springs gave, so that
   undoing an overlap adds no energy.

Those passes are the *contact solver* (`contact_passes.py`). It solves each contact by itself, which is quick, but would
let joints stretch. So the joints, and the contacts that they need, go to the *direct solver* (`islands.py`). That
solves each *island* of jointed bodies exactly, once in each *stride* of two substeps, after the first's soft pass.

A *heap* is all the movable bodies that contacts and joints tie together. One that bears a great load or spins fast
needs shorter substeps, so each heap has a *level* (`effort.py`), whose *effort* multiplies the number of substeps.
Usually all are at level 0, with an effort of 1.

The contacts' geometry is taken to be fixed for the step, and their gaps follow the shifts to first order.

A body is *movable* if it is dynamic and awake, and *active* if it is movable or kinematic.

This file reads best from `solve`, at its end.
"""

import math

from ecs_physics.core.elementary import decay
from ecs_physics.engine.layout import WorldRow
from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.dynamics.colouring import colour_contacts
from ecs_physics.engine.portable.dynamics.contact_constraints import prepare_constraint
from ecs_physics.engine.portable.dynamics.contact_passes import (
    integrate_positions,
    integrate_velocities,
    rigid_pass,
    soft_pass,
    store_contacts,
    warm_start,
)
from ecs_physics.engine.portable.dynamics.effort import choose_levels, effort_at
from ecs_physics.engine.portable.dynamics.immersion import add_inertia, remove_inertia
from ecs_physics.engine.portable.dynamics.islands import (
    build_islands,
    finish_islands,
    integrate_island_positions,
    solve_islands,
    start_islands,
)
from ecs_physics.engine.portable.dynamics.rolling import solve_rollers, start_rollers, store_rollers
from ecs_physics.engine.portable.dynamics.shorthand import SolverContact
from ecs_physics.engine.portable.dynamics.softness import softness_for
from ecs_physics.engine.portable.dynamics.solver_contacts import Assignment, assign_contacts
from ecs_physics.engine.portable.dynamics.system import System
from ecs_physics.engine.portable.vector import ANGULAR, STILL, Twist, clamped, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import ACTIVE, DAMPED, IMMERSED, IN_SOLVER, MOVABLE
from ecs_physics.engine.tuning import (
    FEWEST_STRIDES,
    ISLAND_STRIDE,
    ITERATIONS_A_STRIDE,
    MOST_USUAL_STEPS,
    MOST_WARM_START,
    USUAL_RATE,
)


def count_substeps(settings: WorldRow, dt: float) -> int:
    """Return the number of substeps at an effort of 1, which is 8 by default.

    A long step gets more, so that its contacts are no softer. They come in whole strides, as the direct solver needs.
    """
    strides = max(math.ceil(settings.iterations / ITERATIONS_A_STRIDE), FEWEST_STRIDES)
    usual_steps = int(clamped(dt * USUAL_RATE + 0.5, 1.0, MOST_USUAL_STEPS))
    return ISLAND_STRIDE * strides * usual_steps


def warm_start_scale(world: World, substep: float) -> float:
    """Return what the stored impulses are multiplied by for the warm start.

    They are for a substep of the last engine step at an effort of 1, and the same force gives an impulse in proportion
    to the substep.
    """
    last_substep = world.settings.last_substep
    scale = substep * world.effort / last_substep if last_substep > 0 else 1.0
    if scale > MOST_WARM_START:
        scale = 1.0  # An impact in a tiny step is no guide to the force in a long one.
    return scale / world.effort


def list_bodies(system: System, contacts: list[SolverContact]) -> list[Body]:
    """Return the bodies whose shifts a level needs. No impulse moves a kinematic one, but its shift changes gaps."""
    ends = [node.body for node in system.nodes] + [body for entry in contacts for body in (entry.a, entry.b)]
    bodies = [body for body in dict.fromkeys(ends) if body.status & ACTIVE]
    for body in bodies:
        body.status |= IN_SOLVER
    return bodies


def damping_of(world: World, body: Body, substep: float) -> Twist:
    """Return the share of a body's velocity that is left after a substep, which is exp(-damping h)."""
    if body.status & IMMERSED:
        return twist_plus((1.0, 1.0, 1.0), world.immersions[body].damping, -substep)
    if not body.status & DAMPED:
        return 1.0, 1.0, 1.0
    kept = decay(body.row.linear_damping * substep)
    return kept, kept, decay(body.row.angular_damping * substep)


def accelerate_bodies(world: World, bodies: list[Body], substep: float) -> None:
    """Damp the bodies and accelerate them, for the first substep."""
    for body in bodies:
        body.damping = kept = damping_of(world, body, substep)
        x, y, spin = body.velocity
        body.previous_velocity = x * kept[0], y * kept[1], spin * kept[ANGULAR]
        acceleration = world.immersions[body].acceleration if body.status & IMMERSED else body.start.acceleration
        body.velocity = twist_plus(body.previous_velocity, acceleration, substep)


def run_substeps(
    world: World, system: System, bodies: list[Body], assignment: Assignment, substep_count: int, dt: float
) -> None:
    """Take the soft step itself."""
    substep = dt / substep_count
    impulse_scale = warm_start_scale(world, substep)
    softness = softness_for(world, substep)
    outside_islands = [body for body in bodies if body not in system.movable]

    constraints = [prepare_constraint(world, entry, dt, impulse_scale) for entry in assignment.contacts]
    # A direct contact is led to where the joints are on average measured, or a figure that grips itself would turn.
    direct_lead = dt / 2 - substep
    geometries = [prepare_constraint(world, entry, direct_lead, impulse_scale) for entry in assignment.direct_contacts]
    coloured = colour_contacts(constraints)

    # Stage 1 is worked out only for the first substep. Each later one adds again all that the substep before it added
    # to a body, which is just its gravity, its forces and its latest impulses.
    accelerate_bodies(world, bodies, substep)
    warm_start(coloured)
    rollers = start_rollers(assignment.contacts + assignment.direct_contacts, impulse_scale)
    start_islands(world, system, geometries, substep, impulse_scale, dt)

    for index in range(substep_count):
        if index > 0:
            integrate_velocities(bodies)
        solve_rollers(rollers)
        soft_pass(coloured, softness)
        if index % ISLAND_STRIDE == 0:
            solve_islands(world, system, substep, is_first=index == 0)
        integrate_island_positions(system, substep)
        integrate_positions(outside_islands, substep)
        solve_rollers(rollers)
        rigid_pass(coloured, softness)

    store_contacts(world, constraints)
    store_rollers(world, rollers)
    finish_islands(world, system)


def rewind_kinematic_bodies(bodies: list[Body]) -> None:
    """Take the kinematic bodies back. One may touch heaps of several levels, and each sees it move from its start."""
    for body in bodies:
        if not body.status & MOVABLE:
            body.shift = STILL


def solve_level(world: World, assignment: Assignment, level: int, base_substep_count: int, dt: float) -> None:
    """Solve the heaps of one level, given just their contacts."""
    world.effort = effort_at(level)
    system = build_islands(world, assignment.direct_contacts, level)
    bodies = list_bodies(system, assignment.contacts)
    run_substeps(world, system, bodies, assignment, base_substep_count * world.effort, dt)
    rewind_kinematic_bodies(bodies)


def select_contacts(contacts: list[SolverContact], level: int) -> list[SolverContact]:
    """Return the contacts of the heaps at one level."""
    return [entry for entry in contacts if entry.b.row.effort_level == level]


def solve(world: World, contacts: list[SolverContact], dt: float) -> None:
    """Solve the joints, and the contacts that `gather_contacts` has listed.

    This sets the bodies' `velocity` and `shift`, and the impulses in the rows of the contacts and the joints. The
    levels share no movable body, so they can go one after another.
    """
    base_substep_count = count_substeps(world.settings, dt)
    base_substep = dt / base_substep_count
    assignment = assign_contacts(world, contacts, dt)
    levels = choose_levels(world, assignment, base_substep)
    add_inertia(world, dt)
    for level in levels:
        of_level = Assignment(
            contacts=select_contacts(assignment.contacts, level),
            direct_contacts=select_contacts(assignment.direct_contacts, level),
        )
        solve_level(world, of_level, level, base_substep_count, dt)
    remove_inertia(world)
    world.settings.last_substep = base_substep
