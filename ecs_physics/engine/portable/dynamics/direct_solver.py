"""Solves constraints exactly, at any ratio of masses.

The goal is the change x of an island's velocities v for which

    M x = sum(J' impulse),   impulse = clamp(base - D J (v + x), low, high),

where M is the bodies' masses, and J and D are a row's Jacobian and stiffness. That x is the least of a convex cost, and
is found by an active-set method. With each row's state fixed, as free or at a bound, it solves the linear system

    (M + sum_free(J' D J)) x = sum_free(J' trial) + sum_bound(J' bound),   trial = base - D J v.

The states start as they last were. While any changes, the system is solved again, in up to three phases:

- Pivoting takes each answer whole, and a row goes from one bound to the other only by way of being free. That is quick,
  but it can cycle.
- Searching takes the least of the cost on the line from the last answer to the new. That cannot cycle, but it can be
  slow.
- Closing frees no row, and so must end. To stop at an unfinished answer instead would explode.

Geometric stiffness. A pull turns what it pulls on back into line, like a spring that is too stiff for a light link. So
in a solve of length h a body needs the inertia h sum(|impulse| lever), and a rod the mass 2 h |impulse| / length across
itself. What they lack is added as their `stiffening`. It damps their motion towards its slow mean, so that a swing
loses little by it.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.engine.portable.dynamics.block_matrix import add_to_matrix, clear_matrix, solve_matrix
from ecs_physics.engine.portable.dynamics.nets import sweep_net
from ecs_physics.engine.portable.dynamics.rows import change_of, speed_of, stiffening_row_of
from ecs_physics.engine.portable.dynamics.system import AT_HIGH, AT_LOW, FREE, Island, Node, Row
from ecs_physics.engine.portable.vector import ANGULAR, clamped, twist_plus
from ecs_physics.engine.tuning import BISECTIONS, MOST_PIVOTS, MOST_RETRIES, MOST_SOLVES, RETRY_RATIO

PIVOTING, SEARCHING, CLOSING = range(3)


def state_for(row: Row, impulse: float) -> int:
    """Return whether an impulse is beyond one of a row's bounds, or between them."""
    if row.low == row.high:
        return AT_HIGH
    return AT_LOW if impulse < row.low else AT_HIGH if impulse > row.high else FREE


def bound_of(row: Row) -> float:
    """Return the impulse of a row that is not free."""
    return row.low if row.state == AT_LOW else row.high


class Breakpoint(NamedTuple):
    """This is a row that changes its state during a line search. Its impulse there is unclamped + t by."""

    row: Row
    by: float
    speed: float
    """The whole line adds this to J v."""


@dataclass(slots=True)
class SearchLine:
    """This gives the cost's gradient at the share t of the way from the last answer to the new.

    It is that of the quadratic which was solved, corrected for the rows that change state on the way:

        (t - 1) curvature + offset + t slope - sum_breakpoints(speed clamp(unclamped + t by, low, high)).
    """

    curvature: float = 0.0
    offset: float = 0.0
    slope: float = 0.0
    breakpoints: list[Breakpoint] = field(default_factory=list)


def measure_line(island: Island) -> SearchLine:
    """Return the line from an island's last answer to its new one."""
    line = SearchLine()
    for node in island.nodes:
        masses = node.mass[0], node.mass[1], node.mass[ANGULAR] + node.stiffening
        for mass, new, last in zip(masses, node.change, node.last_change, strict=True):
            line.curvature += mass * (new - last) * (new - last)
    for row in island.rows:
        if row.stiffness == 0:
            continue
        to = row.trial - row.stiffness * change_of(row)
        speed = (row.unclamped - to) / row.stiffness
        if row.state == FREE:
            line.curvature += row.stiffness * speed * speed
        if state_for(row, to) == row.state:
            continue
        line.breakpoints.append(Breakpoint(row, by=to - row.unclamped, speed=speed))
        line.offset += speed * clamped(row.unclamped, row.low, row.high)
        if row.state == FREE:
            line.slope += speed * (to - row.unclamped)
    return line


def gradient_at(line: SearchLine, t: float) -> float:
    """Return the cost's gradient at a share of the way along a line."""
    gradient = (t - 1) * line.curvature + line.offset + t * line.slope
    for each in line.breakpoints:
        gradient -= each.speed * clamped(each.row.unclamped + t * each.by, each.row.low, each.row.high)
    return gradient


def search_line(island: Island) -> float:
    """Return the share of the way from the last answer to the new at which the cost is least."""
    line = measure_line(island)
    if not line.breakpoints or not gradient_at(line, 1.0) > 0:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(1, BISECTIONS):
        middle = (low + high) / 2
        if gradient_at(line, middle) > 0:
            high = middle
        else:
            low = middle
    return high


def shorten_answer(island: Island, share: float) -> None:
    """Take the answer back to a share of the way from the last."""
    for node in island.nodes:
        node.change = twist_plus(node.last_change, twist_plus(node.change, node.last_change, -1.0), share)


def keep_answer(island: Island) -> None:
    """Make the answer the one that the next search starts from."""
    for node in island.nodes:
        node.last_change = node.change


def stiffen_node(node: Node) -> None:
    """Add a node's stiffening E to the matrix, and min(E, last E) slow - E v to the right side."""
    slow_momentum = min(node.stiffening, node.last_stiffening) * node.slow_velocity[ANGULAR]
    node.block[ANGULAR][ANGULAR] += node.stiffening
    x, y, angular = node.change
    node.change = x, y, angular + (slow_momentum - node.stiffening * node.velocity[ANGULAR])


def assemble(island: Island) -> None:
    """Build the linear system for the rows' present states."""
    clear_matrix(island)
    for node in island.nodes:
        if node.stiffening != 0:
            stiffen_node(node)
    for row in island.rows:
        if row.state == FREE:
            add_to_matrix(row, row.stiffness, row.trial)
        elif bound_of(row) != 0:
            add_to_matrix(row, 0.0, bound_of(row))
        if row.stiffening != 0:
            sideways = stiffening_row_of(row)
            add_to_matrix(sideways, sideways.stiffness, sideways.trial)


def update_rows(island: Island, phase: int) -> bool:
    """Take the rows' impulses from the answer. Return whether any changed state."""
    any_changed = False
    for row in island.rows:
        row.unclamped = row.trial - row.stiffness * change_of(row)
        if phase == CLOSING and row.state != FREE:
            row.unclamped = bound_of(row)
        elif row.is_bounded:
            state = state_for(row, row.unclamped)
            if phase == PIVOTING and state == -row.state and row.low != row.high:
                state = FREE  # It would jump from one bound to the other.
            any_changed |= state != row.state
            row.state = state
    return any_changed


def measure_pulls(island: Island, substep: float) -> None:
    """Work out the stiffening that the impulses need."""
    for node in island.nodes:
        node.needed_inertia = 0.0
    for row in island.rows:
        pull = substep * abs(clamped(row.unclamped, row.low, row.high))
        row.a.needed_inertia += pull * row.lever_a
        row.b.needed_inertia += pull * row.lever_b
        row.needed_mass = pull * row.curvature


def find_active_set(island: Island, solves_before: int) -> int:
    """Solve until no row changes its state. This is given the number of solves so far, and returns the new number."""
    solves = solves_before
    while True:
        solves += 1
        phase = PIVOTING if solves <= MOST_PIVOTS else SEARCHING if solves <= MOST_SOLVES else CLOSING
        assemble(island)
        solve_matrix(island)
        # A search starts from an answer to the same system whose rows are in their true states.
        can_search = phase == SEARCHING and solves > MOST_PIVOTS + 1 and solves > solves_before + 1
        share = search_line(island) if can_search else 1.0
        if share < 1:
            shorten_answer(island, share)
        any_changed = update_rows(island, phase)
        if not any_changed and share == 1:
            return solves
        if phase == SEARCHING:
            keep_answer(island)


def lacks_stiffening(island: Island) -> bool:
    """Return whether the pulls need far more stiffening than was allowed for, as when a rope is snatched."""
    if any(node.needed_inertia > RETRY_RATIO * (node.mass[ANGULAR] + node.stiffening) for node in island.nodes):
        return True
    return any(row.needed_mass > RETRY_RATIO * (row.mass + row.stiffening) for row in island.rows)


def raise_stiffening(island: Island) -> None:
    """Give the nodes and the rods at least the stiffening that the last answer needed."""
    for node in island.nodes:
        node.stiffening = max(node.stiffening, node.needed_inertia - node.mass[ANGULAR])
    for row in island.rows:
        row.stiffening = max(row.stiffening, row.needed_mass - row.mass)


def start_rows(island: Island) -> None:
    """Set the rows' trial impulses, and the states that they start in."""
    for row in island.rows:
        row.trial = row.base - row.stiffness * speed_of(row)
        # Since the last solve the two bounds may have come together, or one may have moved to infinity.
        if row.low == row.high:
            row.state = AT_HIGH
        elif row.state != FREE and math.isinf(bound_of(row)):
            row.state = FREE


def finish_solve(island: Island) -> None:
    """Set the rows' impulses, and the stiffening that the next solve starts with."""
    for node in island.nodes:
        node.last_stiffening = node.stiffening
        node.stiffening = max(0.0, node.needed_inertia - node.mass[ANGULAR])
    for row in island.rows:
        row.last_stiffening = row.stiffening
        row.stiffening = max(0.0, row.needed_mass - row.mass)
        row.impulse = clamped(row.unclamped, row.low, row.high)


def solve_exactly(island: Island, substep: float) -> None:
    """Find the active set, and again with more stiffening if that proves to be needed."""
    solves = 0
    for retries in range(MOST_RETRIES + 1):
        solves = find_active_set(island, solves)
        measure_pulls(island, substep)
        if retries == MOST_RETRIES or not lacks_stiffening(island):
            return
        raise_stiffening(island)


def solve_island(island: Island, substep: float) -> None:
    """Leave the answer in the nodes' `change` and the rows' `impulse`. An impact has a substep of zero."""
    start_rows(island)
    if island.is_net:
        sweep_net(island)
        measure_pulls(island, substep)
    else:
        solve_exactly(island, substep)
    finish_solve(island)
