"""Changes the paths of two dynamic bodies that would run into each other.

One of the two yields: for the rest of the step it rides on the other, which keeps its path. So the step ends with the
two just in contact, and the impact is resolved as any other. The far lighter one yields, or else the faster. If both
are free they both stop instead, and make up the time in their next step, which is exact.

A body that has yielded, or that a wall has stopped, is backed by what stopped it, and resists a push that way with that
mass. A jointed body yields with its whole figure, so that its joints stay closed, and unless it is far lighter it stops
instead of riding.
"""

import math
from typing import NamedTuple

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.portable.body import (
    Backing,
    Body,
    Collider,
    back_with,
    is_anchored,
    is_far_heavier,
    mass_with_figure,
)
from ecs_physics.engine.portable.collision.sweep import hold_back, ride
from ecs_physics.engine.portable.collision.time_of_impact import path_from, path_of
from ecs_physics.engine.portable.dynamics.integration import place_body
from ecs_physics.engine.portable.vector import ANGULAR, Twist, linear, times, twist, twist_plus
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import BACKED, BULLET, COUPLED, JOINTED, MOVABLE, MUST_SWEEP, REROUTED, TO_SWEEP
from ecs_physics.engine.tuning import MOST_YIELDS, OUTWEIGHS, STILL_MASS, SWEEP_DEPTH, WIDE_TURN


class Encounter(NamedTuple):
    """Two dynamic pieces meet at this share of the step. The normal runs from a to b."""

    time: float
    overlap: float
    """They overlap by this much more than they should, if they started deep in contact."""
    normal: complex
    a: Collider
    b: Collider


class Party(NamedTuple):
    """This is one of the two bodies of an encounter."""

    collider: Collider
    body: Body
    push: complex
    """The other body pushes it in this direction."""
    mass: float
    """It resists that with this mass."""
    travel: float
    """Its fastest point goes this far in the step."""


def resistance_of(body: Body, push: complex) -> float:
    """Return the mass with which a body resists being pushed in a direction."""
    if not body.status & MOVABLE:
        return STILL_MASS
    mass = 0.0 if body.status & BULLET else mass_with_figure(body)
    return max(mass, body.backing.mass) if body.status & BACKED and dot(push, body.backing.normal) < 0 else mass


def party_of(collider: Collider, push: complex) -> Party:
    """Return a collider's side of an encounter."""
    body = collider.body
    travel = size(linear(body.shift)) + abs(body.shift[ANGULAR]) * body.reach
    return Party(collider, body, push, resistance_of(body, push), travel)


def reroute(world: World, body: Body, time: float, onward: Twist, changed: list[Body]) -> None:
    """Let a body keep its path until a time, and then move by `onward`."""
    body.shift = twist_plus(onward, body.shift, time)
    if not body.status & TO_SWEEP:
        changed.append(body)
    body.status |= TO_SWEEP | MUST_SWEEP | REROUTED
    body.revision += 1
    place_body(world, body)


def reroute_figure(world: World, body: Body, time: float, onward: complex, changed: list[Body]) -> None:
    """Reroute all that joints tie a body to."""
    for member in body.figure.members:
        if member.status & MOVABLE:
            reroute(world, member, time, twist(onward, 0.0), changed)


def must_stop_turning(carrier: Body, rider: Body, turn: float) -> bool:
    """Return whether a turn would fling a rider round its carrier. Only a far heavier and larger one keeps it."""
    is_overbearing = mass_with_figure(carrier) > OUTWEIGHS * mass_with_figure(rider) and carrier.reach > rider.reach
    can_stop = carrier.status & (MOVABLE | JOINTED) == MOVABLE and carrier.reach > 0
    return can_stop and not is_overbearing and abs(turn) > WIDE_TURN


def ride_on(world: World, body: Body, carrier: Collider, time: float, out: complex, changed: list[Body]) -> None:
    """From a time on, let a body go with a collider, and also move by `out`."""
    other = path_from(path_of(carrier.body), time)
    if must_stop_turning(carrier.body, body, other.turn):
        other.turn = 0.0
        reroute(world, carrier.body, time, twist(other.shift, 0.0), changed)
    own = ride(body, carrier, other, path_from(path_of(body), time))
    if body.status & JOINTED:
        reroute_figure(world, body, time, own.shift + out, changed)
        return
    if size(own.shift) <= SWEEP_DEPTH * world.settings.unit:
        hold_back(body, time)
    reroute(world, body, time, twist(own.shift + out, own.turn), changed)


def both_stop(world: World, rider: Party, carrier: Party, is_uneven: bool) -> bool:
    """Return whether two bodies without joints both stop.

    Free ones do, unless that would take more of their shared motion than riding would of their own. So does a rider
    that is trapped, as one is that a wall keeps putting back.
    """
    either = rider.body.status | carrier.body.status
    if either & JOINTED or not carrier.body.status & MOVABLE:
        return False
    closing = size(linear(rider.body.shift) - linear(carrier.body.shift))
    if not either & COUPLED and carrier.travel <= (SWEEP_DEPTH * world.settings.unit if is_uneven else closing):
        return True
    is_trapped = bool(rider.body.status & BACKED) and rider.body.backing.count >= MOST_YIELDS
    is_driven = carrier.mass == math.inf or (is_uneven and carrier.mass != STILL_MASS)
    return is_trapped and not is_driven and not is_far_heavier(carrier.body, rider.body)


def settle(world: World, encounter: Encounter, changed: list[Body]) -> None:
    """Let one body of an encounter yield, or both, unless an earlier encounter has changed one of the paths."""
    a, b, time = party_of(encounter.a, -encounter.normal), party_of(encounter.b, encounter.normal), encounter.time
    lighter, faster = b if b.mass < a.mass else a, b if b.travel >= a.travel else a
    is_uneven = max(a.mass, b.mass) > OUTWEIGHS * lighter.mass
    # An anchored figure can only stop, which is no help if it is the other body that runs into it.
    rider = lighter if is_uneven and not is_anchored(lighter.body) else faster
    carrier = b if rider is a else a
    if (a.body.status | b.body.status) & TO_SWEEP or not rider.body.status & MOVABLE:
        return
    backing = Backing(rider.push, STILL_MASS if is_anchored(carrier.body) else carrier.mass, carrier.body)
    out = times(rider.push, encounter.overlap)
    is_carried_off = is_uneven and carrier.mass != STILL_MASS and not is_anchored(rider.body)
    if rider.body.status & JOINTED and not is_carried_off:
        reroute_figure(world, rider.body, time, 0j, changed)
        backing.carrier = None
    elif both_stop(world, rider, carrier, is_uneven):
        for body, onward in ((rider.body, out), (carrier.body, 0j)):
            hold_back(body, time)
            reroute(world, body, time, twist(onward, 0.0), changed)
    else:
        ride_on(world, rider.body, carrier.collider, time, out, changed)
    backing.revisions = a.body.revision + b.body.revision
    back_with(rider.body, backing)
