"""Moves the characters, once a step and before the engine.

Each is walked to where it will be at the end of the step, and given the velocity that takes it there. So the engine
moves it as it does any kinematic body, and sensors and dynamic bodies feel it.
"""

import math

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import ZERO, CharacterState, Intent, Stance
from ecs_physics.core.elementary import cos_sin, decay, distance
from ecs_physics.core.planar import dot, pair, size, turned
from ecs_physics.engine.bulk import target_travel
from ecs_physics.engine.layout import DYNAMIC, STATIC
from ecs_physics.engine.rigid import Rigid
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.characters.surroundings import Obstacle, Surroundings
from ecs_physics.systems.characters.system import CharacterSystem
from ecs_physics.systems.characters.walker import Walker
from ecs_physics.systems.collision.contact_filter import ContactFilter
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.forces import Forces

STEP_HEIGHT = SNAP = 0.3
PUSH_FORCE = 500.0
KNOCK_FADE = 8.0
"""A rate per second: 2% of a knock-back is left after half a second."""

MOST_RESISTANCE = 120.0
"""Metres a second squared. To lean any harder on a light body would shoot it off once it came loose."""


class Mover:
    """Walks each character, pushes what is in its way, and reports what it touches."""

    def __init__(
        self,
        registry: Registry,
        characters: CharacterSystem,
        contact_filter: ContactFilter,
        log: EventLog,
        forces: Forces,
    ) -> None:
        self._registry, self._filter, self._log, self._forces = registry, contact_filter, log, forces
        self.characters = characters.by_id

    def run(self, dt: float) -> None:
        """Move the characters for a step of `dt` seconds, in creation order but with riders last."""
        bodies, characters = self._registry.bodies.by_id, self.characters
        if not characters:
            return
        cast = [(bodies[key], character) for key, character in sorted(characters.items())]
        if any(character.stance.ground_id in characters for _, character in cast):
            cast.sort(key=lambda each: self._storey(each[1]))
        slots = [body.slot for body, _ in cast]
        margin = target_travel(self._registry.space, slots, dt, lambda key: bodies[key].live().bounds())
        # Until its turn, each is expected where its ground takes it.
        rides = []
        for body, character in cast:
            rides.append(ride := self._ride(body, character.stance, dt))
            body.live().set_velocity(pair(ride[1] / dt))
            margin = max(margin, size(ride[1]))
        for (body, character), ride in zip(cast, rides, strict=True):
            if character.stance.ground_id in characters:
                ride = self._ride(body, character.stance, dt)  # The one below has walked since.
            margin = max(margin, size(self._move(body, character, *ride, dt, margin)))

    def _storey(self, character: CharacterState) -> int:
        """How many characters it stands on top of."""
        below: set[int] = set()
        while (ground_id := character.stance.ground_id) in self.characters and ground_id not in below:
            below.add(ground_id)
            character = self.characters[ground_id]
        return len(below)

    def _rides(self, body_id: int, on: BodyState) -> bool:
        return body_id in self.characters and self.characters[body_id].stance.ground_id == on.id

    def _ride(self, body: BodyState, stance: Stance, dt: float) -> tuple[Rigid | None, complex]:
        """What a character stands on, and how far that carries it."""
        ground, unit = self._registry.bodies.by_id.get(stance.ground_id), self._registry.space.settings.length_unit
        if ground is None or distance(body.live().position(), stance.position) > 1e-3 * unit:
            return None, 0j
        rigid = ground.live()
        if rigid.dynamics.motion == STATIC:
            return rigid, 0j
        lever = complex(*stance.foot) - complex(*rigid.to_world(rigid.local_centre()))
        return rigid, complex(*rigid.velocity()) * dt + turned(
            lever, complex(*cos_sin(rigid.angular_velocity() * dt)) - 1
        )

    def _move(
        self, body: BodyState, character: CharacterState, ground: Rigid | None, carry: complex, dt: float, margin: float
    ) -> complex:
        rigid, options, intent, last = body.live(), character.options, character.intent, character.stance
        gravity, scale = complex(*self._registry.space.gravity), body.options.gravity_scale
        up = gravity / -math.copysign(size(gravity), scale or 1) if gravity else 0j
        around = Surroundings(self._registry, self._filter, body, dt, margin)
        start, unit, pull = complex(*rigid.position()), around.unit, size(gravity * scale)
        step_height = STEP_HEIGHT * unit if options.step_height is None else options.step_height
        walker = Walker(around, start, up, options.max_slope, step_height)

        if carry:
            walker.slide(carry, lambda obstacle: obstacle.rigid is ground or self._rides(obstacle.rigid.id, body))
        walker.get_free(ground, last.pushed_id)
        walker.blockers.clear()
        knock, rise = complex(*intent.knock), intent.rise
        # Once it is a little way into a one-way platform, that no longer holds it.
        if intent.drop and ground and not walker.go(up * -5 * around.skin, lambda each: bool(each.surface.one_way)):
            ground, rise = None, min(rise, dot(carry, up) / dt)
        wanted = complex(*intent.move) + knock + (complex(*last.belt) if ground else 0j)
        if pull:
            lift, floor = dot(knock, up), complex(*last.ground_normal)
            if ground is None or rise + lift > 0 or not walker.is_floor(floor):
                floor = 0j
            snap = max(SNAP * unit if options.snap is None else options.snap, 1.5 * around.skin) + around.skin / 2
            sideways = wanted - up * dot(wanted, up)
            wanted = walker.along_floor(sideways, floor) + up * (rise + lift)
            # The mean speed over the step makes a jump exactly as high at any step length.
            height = (rise + lift - pull * dt / 2) * dt
            if rise > 0:
                height -= dot(carry, up)  # A jump has the speed that was asked for, off a lift too.
            if _walk_or_fly(walker, sideways * dt, floor, height, snap):
                rise -= pull * dt
            else:
                rise, knock = 0.0, knock - up * lift
        else:
            walker.slide(wanted * dt)
            rise = 0.0
            if up and dot(wanted, up) <= 1e-9 * size(wanted):
                walker.keep_to_ground(around.skin)

        knock *= decay(KNOCK_FADE * dt)
        character.intent = Intent(intent.move, rise, pair(knock) if size(knock) > 0.01 * unit else ZERO)
        touched = around.around(walker.position, 2 * around.skin)
        if len(touched) > 1:
            walker.choose_ground(touched)
        character.stance = _stance_of(walker, touched, complex(*last.wall_normal))
        wanted += carry / dt
        touched += walker.blockers
        loose = {
            each.rigid: each.normal
            for each in touched
            if each.rigid.dynamics.motion == DYNAMIC and dot(wanted, each.normal) < 0 and not walker.stands_on(each)
        }
        if loose:
            self._push(character, loose, wanted, last, dt)
        elif last.pushed_id and wanted:
            # A crate that it has just set going runs ahead for a few steps, which does not end their contact.
            ahead = around.around(walker.position, 2 * around.skin + size(wanted) * dt)
            if followed := [each for each in ahead if each.rigid.id == last.pushed_id and dot(wanted, each.normal) < 0]:
                touched += followed
                character.stance = character.stance._replace(pushed_id=last.pushed_id)
        self._report(body, around.part, touched, wanted)
        rigid.set_velocity(pair((walker.position - start) / dt))
        return walker.position - start

    def _push(
        self, character: CharacterState, loose: dict[Rigid, complex], wanted: complex, last: Stance, dt: float
    ) -> None:
        """A kinematic body would drive a crate through a wall. So the crate blocks it, and is pushed with a force.

        That is the force which brings it up to speed, and as much again as held it back in the last step.
        """
        unit, strength = self._registry.space.settings.length_unit, character.options.push_force
        for rigid, normal in loose.items():
            speed, aim, mass = -dot(complex(*rigid.velocity()), normal), -dot(wanted, normal), rigid.dynamics.mass
            lost = min(max(last.pushed_speed - speed, 0.0), MOST_RESISTANCE * unit * dt)
            gain = aim - speed + (lost if rigid.id == last.pushed_id else 0.0)
            if gain > 0:
                force = min(mass * gain / dt, (PUSH_FORCE * unit if strength is None else strength) / len(loose))
                self._forces.push(rigid, *pair(normal * -force), 0.0)
                character.stance = character.stance._replace(pushed_id=rigid.id, pushed_speed=speed + force * dt / mass)

    def _report(self, body: BodyState, part: int, touched: list[Obstacle], velocity: complex) -> None:
        """The engine sees no contact across the skin, so the log of events is told."""
        for _, _, point, normal, rigid, surface, layer in touched:
            other = complex(*rigid.velocity()) if rigid.dynamics.motion != STATIC else 0j
            speed = max(dot(other - velocity, normal), 0.0)
            touch = part, surface.part, body.layer.number, layer, *pair(point), *pair(-normal), speed
            self._log.report(body.id, rigid.id, (*touch, *pair(velocity), *pair(other)))


def _walk_or_fly(walker: Walker, sideways: complex, floor: complex, height: float, snap: float) -> bool:
    """One step under gravity, in which free flight would gain `height`. False if a floor or a ceiling ends that."""
    if sideways:
        walker.walk(sideways, floor)
    if floor and walker.ground is None:
        walker.keep_to_ground(snap)
    if walker.ground is None:
        if height > 0:
            return walker.rise(height)
        walker.fall(-height)
    return walker.ground is None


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
        belt = turned(belt, complex(*ground.rigid.rotation()))
        belt -= ground.normal * dot(belt, ground.normal)
    return Stance(
        ground.rigid.id, pair(ground.normal), pair(ground.point), pair(belt), pair(wall), on_ceiling, position
    )
