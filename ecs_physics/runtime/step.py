"""Moves a world's time on. `Stepper._step` is a whole step, from top to bottom."""

import esper

from ecs_physics.components.body import Body
from ecs_physics.components.events import Events
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError, PhysicsError, SimulationError
from ecs_physics.core.settings import LONGEST_STEP, SHORTEST_STEP
from ecs_physics.engine.protocol import StepLog
from ecs_physics.storage.clock import Clock
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.characters.mover import Mover
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.sync import Sync

ALMOST_A_STEP = 1 - 1e-9
"""The share of a step that counts as a whole one, so that sixty frames of 1/60 s are sixty steps."""


class Stepper:
    """Turns calls of `step` and `advance` into steps, and runs the systems in their order."""

    def __init__(
        self,
        registry: Registry,
        clock: Clock,
        sync: Sync,
        forces: Forces,
        mover: Mover,
        joints: JointSystem,
        log: EventLog,
    ) -> None:
        self._registry, self._clock, self._sync, self._forces = registry, clock, sync, forces
        self._mover, self._joints, self._log = mover, joints, log
        self.running = False
        self.returned: Events | None = None
        """What the last call returned, or None if a restore has come since."""
        self.systems: list[tuple[float, esper.Processor]] = []
        """The user's own systems, each with its priority."""

    def events(self) -> Events:
        """Return what the last call returned or, inside one of the user's systems, the events of the step before."""
        return (self._log.latest if self.running else self.returned) or Events([], [], [])

    def add_system(self, processor: esper.Processor, priority: float) -> None:
        """Add a system of the user's. The world keeps its own list, as esper holds only one processor of a type."""
        if isinstance(processor, type) or not callable(getattr(processor, "process", None)):
            raise checks.refuse("processor", "an esper.Processor with a process(dt) method", processor)
        if any(processor is known for _, known in self.systems):
            raise InvalidValueError(f"processor {checks.show(processor)} is one of this world's systems already")
        self.systems = sorted(
            [*self.systems, (checks.number("priority", priority), processor)], key=lambda each: -each[0]
        )

    def remove_system(self, processor: esper.Processor) -> None:
        """Undo `add_system`."""
        others = [each for each in self.systems if each[1] is not processor]
        if len(others) == len(self.systems):
            raise checks.refuse("processor", "one that was given to add_system", processor)
        self.systems = others

    def check_idle(self, call: str) -> None:
        """Raise if the world is closed, or in the middle of a step."""
        self._registry.check_open()
        if self.running:
            raise PhysicsError(f"{call} cannot be called from one of the world's own systems; call it after the step")

    def step(self, dt: float | None, count: int) -> Events:
        """Take exactly `count` steps."""
        if self.running or self._registry.closed:
            self.check_idle("step")
        if count != 1 or type(count) is not int:
            count = checks.whole("count", count, 0, 1_000_000_000)
        if dt is None:
            dt = self._registry.space.settings.dt
        elif (dt := checks.number("dt", dt, 0, LONGEST_STEP)) < SHORTEST_STEP and dt:
            raise checks.refuse("dt", f"0, or a number from {SHORTEST_STEP:g} to {LONGEST_STEP:g}", dt)
        if not (dt and count):
            self.returned = Events([], [], [])
            return self.returned
        forces = self._forces
        if count == 1 or not forces.pushed:
            return self._run(dt, count, None)
        forces.hold()
        try:
            return self._run(dt, count, 1.0)
        finally:
            forces.bank(0.0)

    def advance(self, elapsed: float) -> Events:
        """Take as many fixed steps as fit. The clock counts in steps, so that `advance(dt)` is exactly one."""
        self.check_idle("advance")
        elapsed = checks.number("elapsed", elapsed, 0, checks.FINITE)
        settings, forces, carried = self._registry.space.settings, self._forces, self._clock.alpha
        count, rest = divmod(0.0 if self._clock.paused else min(elapsed / settings.dt, 1e15), 1)
        alpha = carried + rest
        if alpha >= ALMOST_A_STEP:
            count, alpha = count + 1, max(alpha - 1, 0.0)
        if not count:
            self._sync.run()
        loaded = bool(forces.pushed or len(forces.slots))
        if loaded:
            forces.hold()
        share = 0.0
        try:
            events = self._run(
                settings.dt, min(int(count), settings.max_steps), 1 - carried if loaded else None, banked=True
            )
            self._clock.alpha, share = alpha, alpha if count else rest
            self._registry.space.alpha = alpha
        finally:
            if loaded:
                forces.bank(share)
        return events

    def _run(self, dt: float, count: int, first_share: float | None, *, banked: bool = False) -> Events:
        """Take some steps. With a `first_share`, forces are being held, and the first step gets that much of them."""
        try:
            self.running = True
            for index in range(count):
                self._step(dt, first_share and (1.0 if index else first_share), banked)
        finally:
            self.running = False
        self.returned = events = self._log.undelivered or Events([], [], [])
        self._log.undelivered = None
        return events

    def _step(self, dt: float, share: float | None, banked: bool) -> None:
        registry, forces, log, clock = self._registry, self._forces, self._log, self._clock
        if registry.context.has_news():
            self._sync.run()
        if self.systems:
            self._run_systems(dt)
        if share is not None:
            forces.release(share, with_bank=banked)
        if self._mover.characters or log.reported:
            log.reported = {}
            self._mover.run(dt)
            outcome = self._mover.weights.step_engine(dt, log.passes())
        else:
            outcome = registry.space.step(dt, passes=None)
        if forces.pushed:
            forces.pushed.clear()
        clock.tick(dt)
        log.last_stepped_id = registry.bodies.last_id
        if outcome is None:
            log.latest = None
        else:
            self._deliver(outcome)
        if log.departed:
            log.departed = {}

    def _deliver(self, outcome: StepLog) -> None:
        (began, ended, broken, runaways), registry = outcome, self._registry
        joints = [registry.joints.by_slot[slot] for slot in broken]
        if joints:
            self._joints.disconnect(joints)
        self._log.record(began, ended, [joint.handle for joint in joints], self._clock.step_count)
        if runaways:
            for slot in runaways:
                self._forces.forget(slot)
            bodies = [registry.bodies.by_slot[slot].handle for slot in runaways]
            raise _ran_away(sorted(bodies, key=lambda body: body.id), self._clock.step_count)

    def _run_systems(self, dt: float) -> None:
        try:
            for _, processor in self.systems:
                if any(processor is kept for _, kept in self.systems):  # An earlier one may have removed it.
                    with self._registry.context:
                        processor.process(dt)
            self._sync.run()
        except BaseException:
            self._forces.take_out()  # They were meant for this step, and the next will be pushed anew.
            raise


def _ran_away(bodies: list[Body], step: int) -> SimulationError:
    others = f" and {len(bodies) - 3} more" if len(bodies) > 3 else ""
    return SimulationError(
        f"the state of {', '.join(map(repr, bodies[:3]))}{others} ran away or turned non-finite in step {step}, "
        "and was put to rest where it last was; look for a huge force or a tiny mass"
    )
