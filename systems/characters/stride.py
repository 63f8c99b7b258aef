"""One step of one character: it is carried, gets free, walks or flies, pushes what is in its way, and walks again."""

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import ZERO, CharacterState, Intent, Push, Stance
from ecs_physics.core.elementary import decay
from ecs_physics.core.memo import new
from ecs_physics.core.planar import dot, pair, size
from ecs_physics.engine.layout import DYNAMIC, STATIC
from ecs_physics.engine.rigid import Rigid
from ecs_physics.systems.characters.backing import belt_of
from ecs_physics.systems.characters.pusher import Pusher
from ecs_physics.systems.characters.services import Services
from ecs_physics.systems.characters.surroundings import Obstacle, Passable, Surroundings
from ecs_physics.systems.characters.walker import Walker

STEP_HEIGHT = SNAP = 0.3
PUSH_FORCE = 500.0
KNOCK_FADE = 8.0
"""A rate per second: 2% of a knock-back is left after half a second."""

MOST_PUSHES = 3
"""How many times in a step a character pushes what it has met and walks again."""

MOST_ESCAPES = 4
"""How many more times a character tries to get free before it counts as crushed."""


class Stride:
    """`run` takes the step. `walker`, `touched` and `velocity` then say how it went."""

    __slots__ = (
        "_body", "_character", "_deck", "_dt", "_flies", "_ground", "_inherited", "_knock", "_pushed", "_rise",
        "_services", "around", "pull", "touched", "velocity", "walker",
    )  # fmt: skip

    touched: list[Obstacle]
    velocity: complex
    """The velocity that it wanted."""

    def __init__(
        self,
        services: Services,
        body: BodyState,
        character: CharacterState,
        around: Surroundings,
        down: complex,
        dt: float,
    ) -> None:
        """`down` is the direction of the world's gravity, or zero."""
        self._services, self._body, self._character, self.around, self._dt = services, body, character, around, dt
        options, intent, pushes = character.options, character.intent, character.stance.pushes
        gravity, scale = complex(*services.registry.space.gravity), body.options.gravity_scale
        up = down if scale < 0 else 0j - down
        step_height = STEP_HEIGHT * around.unit if options.step_height is None else options.step_height
        self.walker = Walker(around, complex(*body.live().position()), up, options.max_slope, step_height)
        self.pull = gravity * scale
        self._knock, self._rise, self._inherited = complex(*intent.knock), intent.rise, complex(*intent.inherited)
        self._pushed = {each.id for each in pushes} if pushes else ()
        self._flies = False

    def run(self, ground: Rigid | None, carry: complex, carried: Passable) -> None:
        """Take the step from a ground that carries it by `carry`, through the obstacles that `carried` picks."""
        character, walker, around, dt = self._character, self.walker, self.around, self._dt
        last, self._ground = character.stance, ground
        platform = self._platform_velocity() if character.options.inherit or self._inherited else 0j
        if platform and ground and self._rise + dot(self._knock, walker.up) > 0:
            carry = (platform - complex(*last.belt)) * dt  # It leaves a turning platform along the tangent.
        self._inherited = 0j if ground else platform
        if carry:
            walker.slide(carry, carried)
        around.floor_id = last.ground_id if ground else 0
        if not self._inherited:  # Otherwise its platform is about to be where it is now, and it gets free afterwards.
            walker.get_free(ground, self._pushed, self._is_jammed, self._is_driven)
            walker.blockers.clear()
        around.floor_id = 0
        # Once it is a little way into a one-way platform, that no longer holds it.
        drops = character.intent.drop and ground
        if drops and not walker.go(walker.up * -5 * around.skin, lambda each: bool(each.surface.material.one_way)):
            self._ground = None
            if not character.options.inherit:
                self._rise = min(self._rise, dot(carry, walker.up) / dt)

        pushes = self._walk_and_push(carry)
        if self._inherited:
            self._meet_platforms()
        crushed = bool(self.touched) and self.touched[0].gap < -around.skin and self._is_crushed()
        if len(self.touched) > 1:
            walker.choose_ground(self.touched)
        character.stance = _stance_of(walker, self.touched, complex(*last.wall_normal), pushes, crushed)
        self.touched += walker.blockers
        if walker.ground is not None:
            self._inherited = platform if character.options.inherit and walker.ground.rigid is ground else 0j
        elif ground:
            self._inherited = platform
        knock = self._knock and self._knock * decay(KNOCK_FADE * dt)
        kept = pair(knock) if knock and size(knock) > 0.01 * around.unit else ZERO
        inherited = pair(self._inherited) if self._inherited else ZERO
        character.intent = new(Intent, (character.intent.move, self._rise, kept, False, inherited))

    def _platform_velocity(self) -> complex:
        """The velocity of what it stands on or, in the air, what it has kept of that."""
        last, ground = self._character.stance, self._ground
        if ground is None:
            teleported = last.ground_id in self._services.registry.bodies.by_id
            return 0j if teleported or not self.pull else self._inherited
        if not (self._character.options.inherit and self.pull):
            return 0j
        if self._services.is_debris(ground):
            return complex(*ground.velocity())
        return complex(*ground.velocity_at(last.foot)) + complex(*last.belt)

    def _is_jammed(self, obstacle: Obstacle, move: complex) -> bool:
        return self._services.is_jammed(self.around, self._dt, obstacle, move)

    def _is_driven(self, obstacle: Obstacle) -> bool:
        """Whether a kinematic body drives a dynamic one at it, or did so until it was crushed."""
        driver = self._services.drivers.behind(obstacle.rigid, -obstacle.normal)
        return driver is not None and (self._character.stance.crushed or dot(driver.velocity(), obstacle.normal) > 0)

    def _walk_and_push(self, carry: complex) -> tuple[Push, ...]:
        walker, around, dt = self.walker, self.around, self._dt
        start, pusher = walker.position, None
        drift = complex(*self._character.stance.belt) if self._ground else self._inherited
        self._deck = carry / dt + drift
        for attempt in range(MOST_PUSHES + 1):
            own, move = self._walk(carry, drift, pushes=(pushes := bool(self._pushed or attempt)))
            self.velocity = velocity = own + carry / dt
            self.touched = around.around(walker.position, 2 * around.skin)
            if self._pushed:
                self.touched += self._just_ahead()
            loose = self._in_its_way()
            if not loose or attempt == MOST_PUSHES:
                break
            pusher = pusher or self._new_pusher()
            if not (met := [self._at_hand(each) for key, each in loose.items() if key not in pusher.fronts]):
                break
            pusher.push(met, walker.position, start + move, velocity, self._deck)
            if not walker.blockers and (pushes or not drift):
                break
            walker.position, walker.ground, walker.blockers = start, None, []
        if pusher:
            self._keep_behind(pusher, start)
        self._end_flight()
        return tuple(pusher.pushes.values()) if pusher else ()

    def _in_its_way(self) -> dict[int, Obstacle]:
        """The dynamic bodies that it heads into, by their ids. Its ground counts only where that blocks it."""
        walker = self.walker
        found: dict[int, Obstacle] = {}
        for each in self.touched + walker.blockers:
            if each.rigid.dynamics.motion == DYNAMIC and self._heads_into(each):
                blocks = any(other.rigid is each.rigid for other in walker.blockers)
                if not (walker.is_floor(each.normal) if blocks else walker.stands_on(each)):
                    found.setdefault(each.rigid.id, each)
        return found

    def _heads_into(self, obstacle: Obstacle) -> bool:
        return dot(self.velocity, obstacle.normal) < max(
            dot(self._deck, obstacle.normal) - 1e-9 * self.around.unit, 0.0
        )

    def _at_hand(self, obstacle: Obstacle) -> Obstacle:
        """An obstacle with its gap from where the character is now. A sweep gives the gap at its own start."""
        return obstacle if obstacle in self.touched else obstacle._replace(gap=self.around.skin)

    def _new_pusher(self) -> Pusher:
        character, around = self._character, self.around
        strength = PUSH_FORCE * around.unit if character.options.push_force is None else character.options.push_force
        own, last = self._body.live(), character.stance.pushes
        return Pusher(self._services, around, own, last, strength=strength, pull=self.pull, dt=self._dt)

    def _keep_behind(self, pusher: Pusher, start: complex) -> None:
        """Stay out of bodies that will be stopped in this step, and go on rising under a load that it can lift."""
        walker = self.walker
        for direction, furthest in pusher.limits:
            excess, advance = dot(walker.position, direction) - furthest, dot(walker.position - start, direction)
            if excess > 0 and advance > 0:
                walker.go((start - walker.position) * min(excess / advance, 1.0))
        if self.pull and not self._flies and walker.ground is None and walker.blockers:
            overhead = walker.blockers[-1].rigid
            if overhead.dynamics.motion == DYNAMIC and overhead.id not in pusher.too_heavy:
                self._flies = True
                walker.blockers = [
                    each for each in walker.blockers if each.rigid is not overhead or not walker.is_ceiling(each.normal)
                ]

    def _walk(self, carry: complex, drift: complex, *, pushes: bool) -> tuple[complex, complex]:
        """Walk or fly for a step. Returns its own velocity, and the move that it would have made in the open.

        `drift` is the velocity that it has from a belt, or has inherited.
        """
        walker, around, dt, up = self.walker, self.around, self._dt, self.walker.up
        options, last, ground = self._character.options, self._character.stance, self._ground
        wanted = complex(*self._character.intent.move) + self._knock + drift
        if not self.pull:
            walker.slide(wanted * dt)
            if up and dot(wanted, up) <= 1e-9 * size(wanted):
                walker.keep_to_ground(around.skin)
            return wanted, wanted * dt
        speed, floor = self._rise + dot(self._knock + self._inherited, up), complex(*last.ground_normal)
        if ground is None or speed > 0 or not walker.is_floor(floor):
            floor = 0j
        sideways = wanted - up * dot(wanted, up)
        if pushes and dot(drift := drift - up * dot(drift, up), sideways - drift) < 0:
            walker.walk(drift * dt, floor)  # Or it would stand firm against a crate that the same belt brings.
            walker.walk((sideways - drift) * dt, floor)
        elif sideways:
            walker.walk(sideways * dt, floor)
        if floor and walker.ground is None:
            snap = SNAP * around.unit if options.snap is None else options.snap
            walker.keep_to_ground(max(snap, 1.5 * around.skin) + around.skin / 2)
        along = walker.along_floor(sideways, floor)
        velocity, self._flies = along + up * max(speed, -options.max_fall) if speed else along, False
        if floor and walker.ground:
            return velocity, along * dt
        height = _height(speed, size(self.pull), options.max_fall, dt)
        if carry and self._rise > 0 and not options.inherit:
            height -= dot(carry, up)  # A jump has the speed that was asked for, off a lift too.
        if walker.ground is None and height > 0:
            self._flies = walker.rise(height, options.corner_nudge)
        elif walker.ground is None:
            walker.fall(-height)
            self._flies = walker.ground is None
        return velocity, along * dt + up * (0.0 if floor else height)

    def _end_flight(self) -> None:
        """Apply a step's gravity, or end the vertical motion if a floor or a ceiling has stopped that."""
        up, max_fall = self.walker.up, self._character.options.max_fall
        if not self.pull:
            self._rise = 0.0
        elif self._flies:
            self._inherited -= up * min(dot(self._inherited, up) + max_fall, 0.0)
            self._rise = max(self._rise - size(self.pull) * self._dt, -max_fall - dot(self._inherited, up))
        else:
            self._rise, self._knock = 0.0, self._knock and self._knock - up * dot(self._knock, up)
            if self._inherited and self.walker.blockers:
                self._inherited -= up * dot(self._inherited - _velocity_of(self.walker.blockers[-1]), up)

    def _meet_platforms(self) -> None:
        """With an inherited velocity: lose it against walls, land on a floor that has caught up, and get free."""
        walker, around, up = self.walker, self.around, self.walker.up
        for wall in walker.blockers:
            outward = wall.normal - up * dot(wall.normal, up)
            if not (walker.is_ceiling(wall.normal) or walker.is_floor(wall.normal)) and size(outward) > 1e-9:
                outward /= size(outward)
                loss = max(dot(self._inherited - _velocity_of(wall), outward), min(dot(self._inherited, outward), 0.0))
                self._inherited -= outward * min(loss, 0.0)
        for floor in self.touched if walker.ground is None else ():
            if floor.gap < around.skin and walker.is_floor(floor.normal):
                velocity = self.velocity + self.pull * self._dt
                if dot(_velocity_of(floor) - velocity, floor.normal) > 0:
                    walker.ground, self._rise = floor, 0.0
        if self.touched and self.touched[0].gap < around.skin / 2:
            self._get_free_again()

    def _get_free_again(self) -> None:
        walker, count = self.walker, len(self.walker.blockers)
        walker.get_free(walker.ground.rigid if walker.ground else None, self._pushed, self._is_jammed, self._is_driven)
        del walker.blockers[count:]
        self.touched = self.around.around(walker.position, 2 * self.around.skin)

    def _is_crushed(self) -> bool:
        """Whether it cannot get out of a solid that a kinematic body moves into it, or did so and has stopped."""
        for _ in range(MOST_ESCAPES):
            if not any(map(self._presses, self.touched)):
                return False
            before = self.walker.position
            self._get_free_again()
            if self.walker.position == before:
                break
        return any(map(self._presses, self.touched))

    def _presses(self, obstacle: Obstacle) -> bool:
        rigid = obstacle.rigid
        if obstacle.gap >= -self.around.skin or rigid.dynamics.motion == STATIC or obstacle.surface.material.one_way:
            return False
        if rigid.dynamics.motion == DYNAMIC:
            return self._is_driven(obstacle)
        return self._character.stance.crushed or dot(_velocity_of(obstacle), obstacle.normal) > 0

    def _just_ahead(self) -> list[Obstacle]:
        """The bodies that it has set going and that run a little ahead, which does not end their contact."""
        near, position = 2 * self.around.skin, self.walker.position
        ahead = self.around.around(
            position, near + max(size(self.velocity), size(self.velocity - self._deck)) * self._dt
        )
        return [each for each in ahead if each.gap > near and each.rigid.id in self._pushed and self._heads_into(each)]


def _height(speed: float, pull: float, max_fall: float, dt: float) -> float:
    """What free flight gains in a step. The mean speed makes a jump exactly as high at any step length."""
    if speed - pull * dt >= -max_fall:
        return (speed - pull * dt / 2) * dt
    spare = max(speed + max_fall, 0.0)
    return spare * spare / (2 * pull) - max_fall * dt


def _velocity_of(obstacle: Obstacle) -> complex:
    return complex(*obstacle.rigid.velocity_at(pair(obstacle.point)))


def _stance_of(
    walker: Walker, touched: list[Obstacle], last_wall: complex, pushes: tuple[Push, ...], crushed: bool
) -> Stance:
    wall, on_ceiling = 0j, False
    for blocker in walker.blockers:
        if walker.is_ceiling(blocker.normal):
            on_ceiling = True
        elif not walker.is_floor(blocker.normal):
            wall = blocker.normal
    if last_wall and not wall:
        wall = next((each.normal for each in touched if dot(each.normal, last_wall) > 0.99), 0j)
    ground = walker.ground
    rest = (pair(wall) if wall else ZERO, on_ceiling, pair(walker.position), 0, 0.0, pushes, crushed, ())
    if ground is None:
        return new(Stance, (0, ZERO, ZERO, ZERO, *rest))
    belt = belt_of(ground.rigid, ground.surface, ground.normal)
    return new(Stance, (ground.rigid.id, pair(ground.normal), pair(ground.point), pair(belt) if belt else ZERO, *rest))
