"""Solves constraints exactly, at any ratio of masses.

The goal is the change x of an island's velocities v for which

    M x = sum(J' impulse),   impulse = clamp(base - D J (v + x), low, high).

That is the least of a convex cost. With each row's side fixed, as free or at a bound, it is the linear system

    (M + sum_free(J' D J)) x = sum_free(J' trial) + sum_bound(J' bound),   trial = base - D J v.

The sides start as they last were. While any changes, the system is solved again, in up to three phases:

- Pivoting takes each answer whole, and a row goes from one bound to the other only by way of being free. That is quick,
  but it can cycle.
- Searching takes the least of the cost on the line from the last answer to the new. That cannot cycle, but it can be
  slow.
- Closing frees no row, and so must end. To stop at an unfinished answer instead would explode.

A pull turns what it pulls on back into line, like a spring that is too stiff for a light link. So a body needs the
inertia h sum(|impulse| lever), and a rod the mass 2 h |impulse| / length across itself. What they lack is added as
their `stiffening`. It damps their motion towards its slow mean, so that a swing loses little by it.
"""

import itertools
import math

from ecs_physics.engine.portable.dynamics.block_matrix import add_to_matrix, clear_matrix, solve_matrix
from ecs_physics.engine.portable.dynamics.system import (
    AT_HIGH,
    AT_LOW,
    FREE,
    Island,
    across,
    along_row,
    change_of,
    side_of_impulse,
    speed_of,
)
from ecs_physics.engine.portable.vector import ANGULAR, clamped, twist_plus
from ecs_physics.engine.tuning import BISECTIONS, MOST_PIVOTS, MOST_RETRIES, MOST_SOLVES

PIVOTING, SEARCHING, CLOSING = range(3)


def search_line(island: Island) -> float:
    """Return the share t of the way from the last answer to the new at which the cost is least.

    The cost's slope is that of the quadratic which was solved, (t - 1) curvature, corrected for the rows that change
    side on the way. Those are the kinks.
    """
    curvature = offset = slope = 0.0
    for node in island.nodes:
        masses = node.mass[0], node.mass[1], node.mass[ANGULAR] + node.stiffening
        for mass, new, last in zip(masses, node.change, node.last_change, strict=True):
            curvature += mass * (new - last) * (new - last)
    kinks = []
    for row in island.rows:
        if row.stiffness == 0:
            continue
        to = row.trial - row.stiffness * change_of(row)
        speed = (row.now - to) / row.stiffness
        if row.side == FREE:
            curvature += row.stiffness * speed * speed
        if side_of_impulse(row, to) == row.side:
            continue
        kinks.append((row, to - row.now, speed))
        offset += speed * clamped(row.now, row.low, row.high)
        if row.side == FREE:
            slope += speed * (to - row.now)

    low, high = 0.0, 1.0
    for bisection in range(BISECTIONS if kinks else 0):
        t = (low + high) / 2 if bisection else 1.0
        gradient = (t - 1) * curvature + offset + t * slope
        for row, by, speed in kinks:
            gradient -= speed * clamped(row.now + t * by, row.low, row.high)
        if gradient > 0:
            high = t
        elif bisection:
            low = t
        else:
            break
    return high


def assemble(island: Island) -> None:
    """Build the linear system for the rows' present sides."""
    clear_matrix(island)
    for node in island.nodes:
        node.need = 0.0
        if node.stiffening != 0:
            node.block[2][2] += node.stiffening
            slow = min(node.stiffening, node.last_stiffening) * node.slow[ANGULAR]
            node.change = 0.0, 0.0, 0.0 + (slow - node.stiffening * node.velocity[ANGULAR])
    for row in island.rows:
        if row.side == FREE:
            add_to_matrix(row, row.stiffness, row.trial)
        elif force := row.low if row.side == AT_LOW else row.high:
            add_to_matrix(row, 0.0, force)
        if row.stiffening != 0:
            sideways = across(row)
            slow = min(row.stiffening, row.last_stiffening) * along_row(sideways, row.a.slow, row.b.slow)
            add_to_matrix(sideways, row.stiffening, slow - row.stiffening * speed_of(sideways))


def read_rows(island: Island, substep: float, phase: int) -> bool:
    """Take the rows' impulses from the answer, and the stiffening that they need. Return whether any changed side."""
    changed = False
    for row in island.rows:
        row.now = row.trial - row.stiffness * change_of(row)
        if phase == CLOSING and row.side != FREE:
            row.now = row.low if row.side == AT_LOW else row.high
        elif row.bounded:
            side = side_of_impulse(row, row.now)
            if phase == PIVOTING and side == -row.side and row.low != row.high:
                side = FREE
            changed |= side != row.side
            row.side = side
        pull = substep * abs(clamped(row.now, row.low, row.high))
        row.a.need += pull * row.lever_a
        row.b.need += pull * row.lever_b
        row.need = pull * row.bend
    return changed


def is_too_weak(island: Island) -> bool:
    """Return whether the pulls need over twice the stiffening that was allowed for, as when a rope is snatched."""
    if any(node.need > 2 * (node.mass[ANGULAR] + node.stiffening) for node in island.nodes):
        return True
    return any(row.need > 2 * (row.mass + row.stiffening) for row in island.rows)


def solve_island(island: Island, substep: float) -> None:
    """Leave the answer in the nodes' `change` and the rows' `impulse`. An impact has a substep of zero."""
    for row in island.rows:
        row.trial = row.base - row.stiffness * speed_of(row)
        # A bound may have moved to infinity, or the two together.
        if row.low == row.high:
            row.side = AT_HIGH
        elif row.side != FREE and math.isinf(row.low if row.side == AT_LOW else row.high):
            row.side = FREE

    unsettled, retries = False, MOST_RETRIES
    for solves in itertools.count(1):
        phase = PIVOTING if solves <= MOST_PIVOTS else SEARCHING if solves <= MOST_SOLVES else CLOSING
        assemble(island)
        solve_matrix(island)
        # A search starts from an answer whose rows are on their true sides.
        share = search_line(island) if unsettled and phase == SEARCHING and solves > MOST_PIVOTS + 1 else 1.0
        for node in island.nodes if share < 1 else ():
            node.change = twist_plus(node.last_change, twist_plus(node.change, node.last_change, -1.0), share)
        unsettled = read_rows(island, substep, phase) or share < 1
        if unsettled:
            for node in island.nodes:
                node.last_change = node.change
            continue
        if not retries or not is_too_weak(island):
            break
        retries -= 1
        for node in island.nodes:
            node.stiffening = max(node.stiffening, node.need - node.mass[ANGULAR])
        for row in island.rows:
            row.stiffening = max(row.stiffening, row.need - row.mass)

    for node in island.nodes:
        node.last_stiffening, node.stiffening = node.stiffening, max(0.0, node.need - node.mass[ANGULAR])
    for row in island.rows:
        row.last_stiffening, row.stiffening = row.stiffening, max(0.0, row.need - row.mass)
        row.impulse = clamped(row.now, row.low, row.high)
