"""Pushes dynamic bodies out of one character's way, in one step.

A kinematic body would drive a crate through a wall. So dynamic bodies block a character, and it gives them the
speed that it needs before it walks on. Each member of a convoy is pushed directly, so that no light body has to pass
on the force for a heavy one. A member of mass m and speed v, which should have the speed u, gets the impulse

    m (u - d - v + r dt),

where r is the deceleration that held it back in the last step, and d is the least lag that the
character's strength affords. The part u - d - v is given at once, as far as there is room, so that the character can
follow in this same step. The rest is a force. To stop a body that comes at the character costs nothing, since the
solver would do that anyway. So against the motion of a deck that carries them both, speeds count from the deck's.
"""

from dataclasses import dataclass, field

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import (
    ALIKE_FACING,
    LAG_HALVINGS,
    MOST_RESISTANCE,
    PUSH_GLANCING,
    SLIGHT_SHARE,
    STALLED_PUSH,
)
from ecs_physics.engine.layout import SHOVED, CharacterContactRow
from ecs_physics.engine.portable.body import Body, mass_with_figure
from ecs_physics.engine.portable.characters.bodies import (
    centre_of,
    give_velocity,
    has_joints,
    impulse_between,
    press_on,
)
from ecs_physics.engine.portable.characters.convoy import Convoy, ConvoyMember, add_to_convoy, speed_to_clear
from ecs_physics.engine.portable.characters.momentum import pull_on
from ecs_physics.engine.portable.characters.state import Obstacle, Stride, contact_with
from ecs_physics.engine.portable.vector import times


@dataclass(slots=True)
class Pusher:
    """These are the pushes of one character in one step."""

    stride: Stride
    impulse_left: float
    frame: complex = 0j
    """The speeds of the present push count from this velocity."""
    fronts: set[Body] = field(default_factory=set)
    """It has pushed these bodies directly."""
    too_heavy: set[Body] = field(default_factory=set)
    """It could not lift these."""
    limits: list[tuple[complex, float]] = field(default_factory=list)
    """For each that will be stopped in this step, this has a direction and how far along it the character may get."""


def speed_along(pusher: Pusher, body: Body, direction: complex) -> float:
    """Return a body's speed along a push."""
    return dot(body.row.velocity - pusher.frame, direction)


def target_of(member: ConvoyMember, lag: float) -> float:
    """Return a member's speed in a convoy that lags behind the wanted one."""
    return max(member.wanted - lag, min(member.wanted, 0.0))


def gain_of(member: ConvoyMember, lag: float, dt: float) -> float:
    """Return the speed that a member must be given to keep to that target."""
    return max(target_of(member, lag) - member.speed + member.resistance * dt, 0.0)


def new_push(pusher: Pusher, body: Body, direction: complex) -> CharacterContactRow:
    """Return a push that does nothing yet. Its place is where the body would end the step if it did not give way."""
    push = contact_with(body, SHOVED, direction)
    push.place = dot(centre_of(body.row), direction) + dot(pusher.frame, direction) * pusher.stride.dt
    return push


def resistance_since(pusher: Pusher, body: Body, last: CharacterContactRow) -> float:
    """Return the deceleration that a body has met with since a push.

    Lost speed shows it best. But a game may have set the velocity since, so only what lost travel bears out counts.
    """
    stride, dt = pusher.stride, pusher.stride.dt
    travel = dot(centre_of(body.row), last.normal) - last.place
    by_speed = last.acceleration + (last.speed - speed_along(pusher, body, last.normal)) / dt
    by_travel = last.acceleration + 2 * (last.speed * dt - travel) / (dt * dt)
    resistance = min(by_speed, 2 * by_travel)
    if last.speed > 0:  # The character followed it, and the solver may have pushed too.
        resistance += impulse_between(stride.cast.world, stride.actor.body, body) / (body.row.mass * dt)
    return max(resistance, last.resistance if abs(travel) < STALLED_PUSH * stride.unit * dt else 0.0)


def weigh(pusher: Pusher, member: ConvoyMember) -> None:
    """Give a member its `speed` and its `resistance`."""
    stride, body = pusher.stride, member.body
    last = stride.last_push_of(body)
    member.speed = max(speed_along(pusher, body, member.direction), min(member.wanted, 0.0))
    if body in stride.pushes:
        member.resistance = 0.0  # An earlier convoy has seen to it.
    elif last and last.acceleration + last.speed > 0 and dot(last.normal, member.direction) > ALIKE_FACING:
        member.resistance = resistance_since(pusher, body, last)
    else:
        member.resistance = max(-dot(pull_on(stride.cast.world.settings, body.row), member.direction), 0.0)


def give_impulse(pusher: Pusher, member: ConvoyMember, lag: float, scale: float) -> None:
    """Give a member a share of its impulse, and note the push."""
    stride, body, dt, mass = pusher.stride, member.body, pusher.stride.dt, member.body.row.mass
    most_resistance = MOST_RESISTANCE * stride.unit * (mass_with_figure(body) if has_joints(body) else mass) / mass
    target, gain = target_of(member, lag), gain_of(member, lag, dt) * scale
    kick = min(max(min(target, member.possible) - member.speed, 0.0), gain)
    acceleration = min(gain - kick, max(target - member.speed - kick, 0.0) + most_resistance * dt) / dt
    if change := member.speed + kick - speed_along(pusher, body, member.direction):
        give_velocity(stride.cast, body, body.row.velocity + times(member.direction, change))
    if acceleration:
        press_on(stride.cast.world, body, times(member.direction, mass * acceleration), 0.0)
    pusher.impulse_left = max(pusher.impulse_left - mass * (kick + acceleration * dt), 0.0)
    if body not in stride.pushes:
        # A jam is found anew in each step, and says nothing of how the body moves once it is free.
        is_jam = member.possible < member.wanted and not has_joints(body)
        push = stride.pushes[body] = new_push(pusher, body, member.direction)
        push.speed, push.acceleration = member.speed + kick, acceleration
        push.resistance = 0.0 if is_jam else member.resistance


def cost_of(members: list[ConvoyMember], lag: float, dt: float) -> float:
    """Return the impulse that a convoy needs. Python's `sum` would round in its own way."""
    cost = 0.0
    for member in members:
        cost += member.body.row.mass * gain_of(member, lag, dt)
    return cost


def drive(pusher: Pusher, members: list[ConvoyMember], impulse: float) -> float:
    """Give a convoy at most an impulse, and return by how much it falls short of its wanted speed."""
    dt, fastest, total_mass, lag, scale = pusher.stride.dt, 0.0, 0.0, 0.0, 1.0
    for member in members:
        fastest, total_mass = max(fastest, member.wanted), total_mass + member.body.row.mass
    if cost_of(members, 0.0, dt) > impulse:
        least_cost, step, lag = cost_of(members, fastest, dt), fastest, fastest
        scale = impulse / least_cost if least_cost > impulse else 1.0
        for _ in range(LAG_HALVINGS if least_cost < impulse else 0):
            step /= 2
            lag -= step if cost_of(members, lag - step, dt) <= impulse else 0.0
    for member in members:
        if lag > 0 and member.body.row.mass < SLIGHT_SHARE * total_mass:
            member.speed = min(member.speed, target_of(member, lag))
        give_impulse(pusher, member, lag, scale)
    return lag


def cannot_lift(stride: Stride, members: list[ConvoyMember]) -> bool:
    """A body that floats counts with the weight that it would have, or a jump would hang under an airship."""
    weight = 0.0
    for member in members:
        weight += member.body.row.mass * max(member.resistance, -dot(stride.pull, member.direction))
    return weight >= stride.strength * (1 - 1e-6)


def is_stuck(pusher: Pusher, body: Body, direction: complex) -> bool:
    """Return whether a member without room is truly held. A jointed one must first have withstood a push."""
    if not has_joints(body):
        return True
    last = pusher.stride.last_push_of(body)
    if last is None or not last.acceleration > 0:
        return False
    return last.speed + speed_along(pusher, body, direction) < last.acceleration * pusher.stride.dt / 20


def is_thrown(pusher: Pusher, obstacle: Obstacle) -> bool:
    """Return whether a body arrives in this step fast enough for an impact, which is the solver's to settle."""
    stride, closing = pusher.stride, speed_along(pusher, obstacle.body, obstacle.normal)
    if stride.last_push_of(obstacle.body) or not closing > stride.cast.world.settings.bounce_speed:
        return False
    return obstacle.gap + closing * stride.dt > 2 * stride.skin


def push_convoy(pusher: Pusher, obstacle: Obstacle, goal: complex, impulse: float) -> None:
    """Push one body, and all that is beyond it, with at most an impulse."""
    stride, body, direction, frame = pusher.stride, obstacle.body, -obstacle.normal, pusher.frame
    overlap = dot(goal - stride.position, direction) + stride.skin - obstacle.gap
    wanted = speed_to_clear(stride, obstacle, overlap, dot(stride.velocity - frame, direction), frame)
    before, convoy = speed_along(pusher, body, direction), Convoy(stride, frame, trusts_joints=True)
    possible = add_to_convoy(convoy, body, direction, wanted)
    members = list(convoy.members.values())
    for member in members:
        weigh(pusher, member)
    lag = drive(pusher, members, impulse)
    if cannot_lift(stride, members) or (possible < wanted / 2 and is_stuck(pusher, body, direction)):
        pusher.too_heavy.add(body)
    sure = min(possible, wanted - lag) if len(members) > 1 else possible
    if sure < wanted and max(before, speed_along(pusher, body, direction)) > sure + STALLED_PUSH * stride.unit:
        room = obstacle.gap - stride.skin + (sure - before) * stride.dt
        pusher.limits.append((direction, dot(stride.position, direction) + room))


def push_aside(pusher: Pusher, obstacles: list[Obstacle], goal: complex) -> None:
    """Push what keeps the character from getting to its goal, the lightest first."""
    deck = pusher.stride.deck
    for index, obstacle in enumerate(sorted(obstacles, key=lambda each: (each.body.row.mass, each.body.row.id))):
        direction = -obstacle.normal
        pusher.fronts.add(obstacle.body)
        pusher.frame = deck if dot(deck, direction) < PUSH_GLANCING * size(deck) else 0j
        if is_thrown(pusher, obstacle):
            pusher.stride.pushes[obstacle.body] = new_push(pusher, obstacle.body, direction)
        else:
            push_convoy(pusher, obstacle, goal, pusher.impulse_left / (len(obstacles) - index))
