"""Changes the paths of two dynamic bodies that would run into each other.

The goal is that the step ends with the two bodies just in contact, so that their impact is resolved as any other.

One of the two yields. It is the rider: for the rest of the step it goes with the other, the carrier, which keeps its
path. The far lighter one yields, or else the faster. If both are free they both stop instead, and make up the time in
their next step, which is exact.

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
from ecs_physics.engine.portable.collision.sweep import postpone_rest_of_move, ride_along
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


class EncounterBody(NamedTuple):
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
    """Return the mass with which a body resists being pushed in a direction. A bullet yields to everything."""
    if not body.status & MOVABLE:
        return STILL_MASS
    mass = 0.0 if body.status & BULLET else mass_with_figure(body)
    is_pushed_at_backing = body.status & BACKED and dot(push, body.backing.normal) < 0
    return max(mass, body.backing.mass) if is_pushed_at_backing else mass


def encounter_body(collider: Collider, push: complex) -> EncounterBody:
    """Return a collider's side of an encounter."""
    body = collider.body
    travel = size(linear(body.shift)) + abs(body.shift[ANGULAR]) * body.reach
    return EncounterBody(collider, body, push=push, mass=resistance_of(body, push), travel=travel)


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


def stop_at(world: World, body: Body, time: float, way_out: complex, changed: list[Body]) -> None:
    """From a time on, let a body move only by `way_out`."""
    postpone_rest_of_move(body, time)
    reroute(world, body, time, twist(way_out, 0.0), changed)


def must_stop_turning(carrier: Body, rider: Body, turn: float) -> bool:
    """Return whether a turn would fling a rider round its carrier. Only a far heavier and larger one keeps it."""
    is_heavier = mass_with_figure(carrier) > OUTWEIGHS * mass_with_figure(rider)
    is_larger = carrier.reach > rider.reach
    can_stop = carrier.status & (MOVABLE | JOINTED) == MOVABLE and carrier.reach > 0
    return can_stop and not (is_heavier and is_larger) and abs(turn) > WIDE_TURN


def ride_on(world: World, body: Body, carrier: Collider, time: float, way_out: complex, changed: list[Body]) -> None:
    """From a time on, let a body go with a carrier, and also move by `way_out`."""
    carrier_path = path_from(path_of(carrier.body), time)
    if must_stop_turning(carrier.body, body, carrier_path.turn):
        carrier_path.turn = 0.0
        reroute(world, carrier.body, time, twist(carrier_path.shift, 0.0), changed)
    path = ride_along(body, path_from(path_of(body), time), carrier, carrier_path)
    if body.status & JOINTED:
        reroute_figure(world, body, time, path.shift + way_out, changed)
        return
    has_stopped = size(path.shift) <= SWEEP_DEPTH * world.settings.unit
    if has_stopped:
        postpone_rest_of_move(body, time)
    reroute(world, body, time, twist(path.shift + way_out, path.turn), changed)


def both_stop(world: World, rider: EncounterBody, carrier: EncounterBody, is_uneven: bool) -> bool:
    """Return whether two bodies without joints both stop.

    Free ones do, unless that would take more of their shared motion than riding would of their own. So does a rider
    that is trapped, as one is that a wall keeps putting back.
    """
    either = rider.body.status | carrier.body.status
    if either & JOINTED or not carrier.body.status & MOVABLE:
        return False
    closing = linear(rider.body.shift) - linear(carrier.body.shift)
    most_travel = SWEEP_DEPTH * world.settings.unit if is_uneven else size(closing)
    if not either & COUPLED and carrier.travel <= most_travel:
        return True
    is_trapped = bool(rider.body.status & BACKED) and rider.body.backing.count >= MOST_YIELDS
    is_driven = carrier.mass == math.inf or (is_uneven and carrier.mass != STILL_MASS)
    return is_trapped and not is_driven and not is_far_heavier(carrier.body, rider.body)


def resolve_encounter(world: World, encounter: Encounter, changed: list[Body]) -> None:
    """Let one body of an encounter yield, or both. Those whose paths change are added to `changed`."""
    a = encounter_body(encounter.a, -encounter.normal)
    b = encounter_body(encounter.b, encounter.normal)
    lighter = b if b.mass < a.mass else a
    faster = b if b.travel >= a.travel else a
    is_uneven = max(a.mass, b.mass) > OUTWEIGHS * lighter.mass
    # An anchored figure can only stop, which is no help if it is the other body that runs into it.
    rider = lighter if is_uneven and not is_anchored(lighter.body) else faster
    carrier = b if rider is a else a
    is_stale = (a.body.status | b.body.status) & TO_SWEEP  # An earlier encounter has changed one of the paths.
    if is_stale or not rider.body.status & MOVABLE:
        return

    backing = Backing(rider.push, STILL_MASS if is_anchored(carrier.body) else carrier.mass, carrier.body)
    way_out = times(rider.push, encounter.overlap)
    is_carried_off = is_uneven and carrier.mass != STILL_MASS and not is_anchored(rider.body)
    if rider.body.status & JOINTED and not is_carried_off:
        reroute_figure(world, rider.body, encounter.time, 0j, changed)
        backing.carrier = None
    elif both_stop(world, rider, carrier, is_uneven):
        stop_at(world, rider.body, encounter.time, way_out, changed)
        stop_at(world, carrier.body, encounter.time, 0j, changed)
    else:
        ride_on(world, rider.body, carrier.collider, encounter.time, way_out, changed)
    backing.revisions = a.body.revision + b.body.revision
    back_with(rider.body, backing)
