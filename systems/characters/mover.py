"""Moves the characters, once a step and before the engine.

Each is walked to where it will be at the end of the step, and given the velocity that takes it there. So the engine
moves it as it does any kinematic body, and sensors and dynamic bodies feel it.
"""

from functools import partial

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import ZERO, CharacterState, Intent, Stance
from ecs_physics.core.elementary import cos_sin, distance
from ecs_physics.core.planar import dot, pair, size, turned
from ecs_physics.core.vectors import unit
from ecs_physics.engine.bulk import target_travel
from ecs_physics.engine.layout import STATIC
from ecs_physics.engine.protocol import PairKey, StepLog, Touch
from ecs_physics.engine.rigid import Rigid
from ecs_physics.engine.tables import Table
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.characters.backing import Drivers, backing_of
from ecs_physics.systems.characters.hops import Hop, hop_of, step_with_hops
from ecs_physics.systems.characters.riders import Rider, riders_of, step_with_riders
from ecs_physics.systems.characters.services import Services
from ecs_physics.systems.characters.stride import Stride
from ecs_physics.systems.characters.surroundings import Obstacle, Surroundings
from ecs_physics.systems.characters.system import CharacterSystem
from ecs_physics.systems.characters.weights import Weights
from ecs_physics.systems.collision.contact_filter import ContactFilter
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.joints import JointSystem

Walkers = tuple[dict[PairKey, list[Touch]], list[tuple[CharacterState, Intent, Stance]]]
Ride = tuple[Rigid | None, complex]


class Mover:
    """Walks each character, pushes what is in its way, and reports what it touches."""

    def __init__(
        self,
        registry: Registry,
        characters: CharacterSystem,
        contact_filter: ContactFilter,
        log: EventLog,
        forces: Forces,
        joints: JointSystem,
    ) -> None:
        self._registry, self._filter, self._log = registry, contact_filter, log
        self._services = Services(registry, forces, joints, Drivers(registry), {})
        self._weights, self._hops, self._riders = Weights(self._services), list[Hop](), list[Rider]()
        self.characters = characters.by_id

    def before_run(self) -> Walkers:
        """Return what `run` changes of the characters, for `take_back`."""
        self._services.kept.clear()
        return self._log.reported, [(each, each.intent, each.stance) for each in self.characters.values()]

    def take_back(self, walkers: Walkers) -> None:
        """Put the characters back, since the step that they have walked for was not taken."""
        self._log.reported = walkers[0]
        for rigid, numbers in self._services.kept.items():
            rigid.put_back(numbers)
        for character, intent, stance in walkers[1]:
            character.intent, character.stance = intent, stance

    def run(self, dt: float) -> None:
        """Move the characters for a step of `dt` seconds, in creation order but with riders last."""
        bodies, characters = self._registry.bodies.by_id, self.characters
        self._weights.clear()
        self._hops.clear()
        self._riders.clear()
        self._services.drivers.forget()
        cast = [(bodies[key], each) for key, each in sorted(characters.items()) if bodies[key].options.enabled]
        if not cast:
            return
        if any(character.stance.ground_id in characters for _, character in cast):
            cast.sort(key=lambda each: self._storey(each[1]))
        slots = [body.slot for body, _ in cast]
        margin = target_travel(self._registry.space, slots, dt, lambda key: bodies[key].live().bounds())
        gravity = self._registry.space.gravity
        down = complex(*unit(gravity)) if any(gravity) else 0j
        # Until its turn, each is expected where its ground takes it.
        rides = []
        for body, character in cast:
            rides.append(ride := self._ride(body, character.stance, down, dt))
            self._services.keep(body.live()).set_velocity(pair(ride[1] / dt) if ride[1] else ZERO)
            if ride[1]:
                margin = max(margin, size(ride[1]))
        for (body, character), ride in zip(cast, rides, strict=True):
            if character.stance.ground_id in characters:
                ride = self._ride(body, character.stance, down, dt)  # The one below has walked since.
            margin = self._move(body, character, ride, down, dt, margin)

    def step_engine(self, dt: float, passes: Table | None) -> StepLog | None:
        """Take the engine's step that follows `run`."""
        step = partial(self._weights.step_engine, dt, passes)
        if self._riders:
            step = partial(step_with_riders, self._riders, step)
        return step_with_hops(self._registry.space, self._hops, dt, step) if self._hops else step()

    def _storey(self, character: CharacterState) -> int:
        """How many characters it stands on top of."""
        below: set[int] = set()
        while (ground_id := character.stance.ground_id) in self.characters and ground_id not in below:
            below.add(ground_id)
            character = self.characters[ground_id]
        return len(below)

    def _rides(self, body_id: int, on: BodyState) -> bool:
        return body_id in self.characters and self.characters[body_id].stance.ground_id == on.id

    def _ride(self, body: BodyState, stance: Stance, down: complex, dt: float) -> Ride:
        """What a character stands on, and how far that carries it."""
        ground, metre = self._registry.bodies.by_id.get(stance.ground_id), self._registry.space.settings.length_unit
        if ground is None or not ground.options.enabled:
            return None, 0j
        if distance(body.live().position(), stance.position) > 1e-3 * metre:
            return None, 0j
        rigid = ground.live()
        if rigid.dynamics.motion == STATIC:
            return rigid, 0j
        walks = any(self.characters[body.id].intent.move)
        if walks and self._services.gives_underfoot(rigid):
            # To ride on what rolls under its own feet would speed both up without end. It rides on what carries that.
            normal = complex(*stance.ground_normal)
            below = down if dot(down, normal) < 0 else -normal
            floor = backing_of(self._registry.bodies.by_id, rigid, below, self._services.gives_underfoot)
            carried = floor.velocity() if floor else 0j
            return rigid, (carried + normal * dot(complex(*rigid.velocity()) - carried, normal)) * dt
        if self._services.is_debris(rigid):
            return rigid, complex(*rigid.velocity()) * dt
        lever = complex(*stance.foot) - complex(*rigid.to_world(rigid.local_centre()))
        return rigid, complex(*rigid.velocity()) * dt + turned(
            lever, complex(*cos_sin(rigid.angular_velocity() * dt)) - 1
        )

    def _move(
        self, body: BodyState, character: CharacterState, ride: Ride, down: complex, dt: float, margin: float
    ) -> float:
        """Move one character, and return the furthest that anything now moves in the step."""
        (ground, carry), around = ride, Surroundings(self._registry, self._filter, body, dt, margin)
        stride = Stride(self._services, body, character, around, down, dt)
        walker, start, last = stride.walker, stride.walker.position, character.stance
        stride.run(ground, carry, lambda obstacle: obstacle.rigid is ground or self._rides(obstacle.rigid.id, body))
        if character.options.mass or last.ballast:
            self._weights.bear(character, last, stride, dt)
        self._report(body, around.part, stride.touched, stride.velocity)
        rigid, move = body.live(), walker.position - start
        rigid.set_velocity(pair(move / dt))
        if walker.ground and abs(dot(move, down)) > around.skin and (hop := hop_of(rigid, stride, start, dt)):
            self._hops.append(hop)
        self._riders += riders_of(self._services, rigid, stride)
        return max(around.margin, size(move))

    def _report(self, body: BodyState, part: int, touched: list[Obstacle], velocity: complex) -> None:
        """The engine sees no contact across the skin, so the log of events is told."""
        vx, vy = pair(velocity)
        for _, _, point, normal, rigid, surface, layer in touched:
            its_vx, its_vy = ZERO if rigid.dynamics.motion == STATIC else pair(complex(*rigid.velocity()))
            (x, y), (nx, ny) = pair(point), pair(-normal)
            closing = (vx - its_vx) * nx + (vy - its_vy) * ny
            speed = closing if closing > 0 else 0.0
            touch = Touch(part, surface.part, body.layer.number, layer, x, y, nx, ny, speed, vx, vy, its_vx, its_vy)
            self._log.report(body.id, rigid.id, touch)
