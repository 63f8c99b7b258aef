"""The system that moves characters.

Each is walked to where it will be at the end of the step, and given the velocity that takes it there. So the engine
moves it as it does any kinematic body, and sensors and dynamic bodies feel it.
"""

import cmath
import math

from ecs_physics.components.body import Body
from ecs_physics.components.character import ZERO, Character, Intent, Stance
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.table import DYNAMIC, STATIC
from ecs_physics.systems.collision import CollisionSystem
from ecs_physics.systems.contacts import oriented
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.registry import Registry
from ecs_physics.systems.surroundings import Obstacle, Surroundings, dot, pair
from ecs_physics.systems.walker import Walker

STEP_HEIGHT = SNAP = 0.3
PUSH_FORCE = 500.0
KNOCK_FADE = 8.0
"""A rate per second: 2% of a knock-back is left after half a second."""


class CharacterSystem:
    """Runs once a step, before the engine."""

    def __init__(self, registry: Registry, collisions: CollisionSystem, forces: Forces) -> None:
        self._registry, self._collisions, self._forces = registry, collisions, forces
        self.ids: set[int] = set()

    def bind(self, body: Body, character: Character | None) -> None:
        """Give a live body a character, or take its character away."""
        if body._character is not None and body._character._body is body:
            body._character._body = None
        body._character = character
        if character is None:
            self.ids.discard(body._id)
        else:
            character._body, character._stance = body, Stance()
            self.ids.add(body._id)

    def run(self, dt: float, margin: float) -> None:
        """Move them in creation order. `margin` is how far anything else can move in the step."""
        bodies = [self._registry.bodies[body_id] for body_id in sorted(self.ids)]
        rides = [self._ride(body, dt) for body in bodies]
        # Until its turn, each is expected where its ground takes it.
        for body, (_, carry) in zip(bodies, rides, strict=True):
            body._live().set_velocity(pair(carry / dt))
            margin = max(margin, abs(carry))
        for body, (ground, carry) in zip(bodies, rides, strict=True):
            if body._character is not None:
                margin = max(margin, abs(self._move(body, body._character, ground, carry, dt, margin)))

    def _ride(self, body: Body, dt: float) -> tuple[Rigid | None, complex]:
        """What a character stands on, and how far that carries it."""
        stance = body._character._stance if body._character else Stance()
        ground = self._registry.bodies.get(stance.ground_id)
        if ground is None or math.dist(body._live().position(), stance.position) > 1e-3 * self._unit():
            return None, 0j
        rigid = ground._live()
        carry = complex(*stance.belt) * dt
        if rigid.dynamics.motion != STATIC:
            lever = complex(*stance.foot) - complex(*rigid.to_world(rigid.local_centre()))
            carry += complex(*rigid.velocity()) * dt + lever * (cmath.rect(1, rigid.angular_velocity() * dt) - 1)
        return rigid, carry

    def _unit(self) -> float:
        return self._registry.space.settings.length_unit

    def _move(
        self, body: Body, character: Character, ground: Rigid | None, carry: complex, dt: float, margin: float
    ) -> complex:
        rigid, options, unit = body._live(), character._options, self._unit()
        gravity, scale = complex(*self._registry.space.gravity), body._options.gravity_scale
        up = gravity / -math.copysign(abs(gravity), scale or 1) if gravity else 0j
        around = Surroundings(self._registry, self._collisions, body, dt, margin)
        start = complex(*rigid.position())
        step_height = STEP_HEIGHT * unit if options.step_height is None else options.step_height
        walker = Walker(around, start, up, options.max_slope, step_height)

        if carry:
            walker.slide(carry, but=ground)
        walker.get_free()
        walker.blockers.clear()
        intent = character._intent
        wanted, rise = complex(*intent.move) + complex(*intent.knock), intent.rise
        # Once it is a little way into a one-way platform, that no longer holds it.
        if intent.drop and ground is not None and walker.go(up * -4 * around.skin, one_ways=False) is None:
            ground, rise = None, min(rise, dot(carry, up) / dt)
        if gravity and scale:
            floor = complex(*character._stance.ground_normal) if ground else 0j
            snap = SNAP * unit if options.snap is None else options.snap
            wanted -= up * dot(wanted, up)
            lift = dot(complex(*intent.knock), up)
            rise = _walk_or_fly(walker, wanted, floor, rise, lift, abs(gravity * scale), max(snap, 2 * around.skin), dt)
            wanted += up * (intent.rise + lift)
        else:
            walker.slide(wanted * dt)
            rise = 0.0
            if up and dot(wanted, up) <= 0:
                walker.keep_to_ground(around.skin)

        knock = complex(*intent.knock) * math.exp(-KNOCK_FADE * dt)
        character._intent = Intent(intent.move, rise, pair(knock) if abs(knock) > 0.01 * unit else ZERO)
        touched = around.around(walker.position, 2 * around.skin)
        character._stance = _stance_of(walker, touched, complex(*character._stance.wall_normal))
        self._push(walker.blockers, wanted, PUSH_FORCE * unit if options.push_force is None else options.push_force, dt)
        self._report(body, around.part, touched + walker.blockers, wanted + carry / dt)
        rigid.set_velocity(pair((walker.position - start) / dt))
        return walker.position - start

    def _push(self, blockers: list[Obstacle], wanted: complex, strongest: float, dt: float) -> None:
        """A kinematic body would drive a crate through a wall. So the crate blocks it, and is pushed with a force."""
        for rigid, normal in {
            each.rigid: each.normal for each in blockers if each.rigid.dynamics.motion == DYNAMIC
        }.items():
            lag = dot(complex(*rigid.velocity()) - wanted, normal)
            if lag > 0 and dot(wanted, normal) < 0:
                self._forces.push(rigid, *pair(normal * -min(rigid.dynamics.mass * lag / dt, strongest)), 0.0)

    def _report(self, body: Body, part: int, touched: list[Obstacle], velocity: complex) -> None:
        """The engine sees no contact across the skin, so the collision system is told."""
        for _, _, point, normal, rigid, surface, layer in touched:
            other = complex(*rigid.velocity()) if rigid.dynamics.motion != STATIC else 0j
            speed = max(dot(other - velocity, normal), 0.0)
            touch = part, surface.part, body.layer.number, layer, *pair(point), *pair(-normal), speed
            self._collisions._tracker.report(*oriented(body._id, rigid.id, (-1, -1), touch))


def _walk_or_fly(
    walker: Walker, sideways: complex, floor: complex, rise: float, lift: float, gravity: float, snap: float, dt: float
) -> float:
    """One step under gravity. `lift` is the upward part of a knock-back. Returns the new speed against gravity."""
    if rise + lift > 0 or not walker.is_floor(floor):
        floor = 0j
    if sideways:
        walker.walk(sideways * dt, floor)
    if floor:
        walker.keep_to_ground(snap)
    if walker.ground is None:
        # The mean speed over the step makes a jump exactly as high at any step length.
        height = (rise + lift - gravity * dt / 2) * dt
        if height <= 0:
            walker.fall(-height)
        elif not walker.rise(height):
            return -lift
    return 0.0 if walker.ground else rise - gravity * dt


def _stance_of(walker: Walker, touched: list[Obstacle], last_wall: complex) -> Stance:
    wall, on_ceiling = 0j, False
    for blocker in walker.blockers:
        if walker.is_ceiling(blocker.normal):
            on_ceiling = True
        elif not walker.is_floor(blocker.normal):
            wall = blocker.normal
    if last_wall and not wall:
        wall = next((each.normal for each in touched if dot(each.normal, last_wall) > 0.99), 0j)
    ground, position = walker.ground, pair(walker.position)
    if ground is None:
        return Stance(0, ZERO, ZERO, ZERO, pair(wall), on_ceiling, position)
    belt = complex(*ground.surface.surface_velocity)
    if belt:
        belt *= complex(*ground.rigid.rotation())
        belt -= ground.normal * dot(belt, ground.normal)
    return Stance(
        ground.rigid.id, pair(ground.normal), pair(ground.point), pair(belt), pair(wall), on_ceiling, position
    )
