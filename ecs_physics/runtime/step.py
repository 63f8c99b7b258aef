"""Moves a world's time on. `Stepper._step` is a whole step, from top to bottom."""

from typing import Any

import esper

from ecs_physics.components.body import Body
from ecs_physics.components.events import Events, StepEvents, blank_step, events_of, steps_of
from ecs_physics.components.joints.joint import joint_state_of
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError, PhysicsError, SimulationError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import LayerTable
from ecs_physics.core.settings import LONGEST_STEP, SHORTEST_STEP
from ecs_physics.engine import quick
from ecs_physics.engine.protocol import StepLog
from ecs_physics.engine.space import Space
from ecs_physics.storage.clock import Clock
from ecs_physics.storage.esper_context import turns
from ecs_physics.storage.gate import Gate
from ecs_physics.storage.registry import Registry
from ecs_physics.storage.roster import Roster
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.joints import JointSystem
from ecs_physics.systems.sync import Sync

ALMOST_A_STEP = 1 - 1e-9
"""The share of a step that counts as a whole one, so that sixty frames of 1/60 s are sixty steps."""

LONGEST_FRAME = 0.1
"""Seconds. A force that is meant for longer than this is not taken for a sample of one that follows the position."""

_TAKEN = -1
"""As a count of steps, it stands for one that the short way has taken already."""


class Stepper:
    """Turns calls of `step` and `advance` into steps, and runs the systems in their order."""

    # The short way through a step reads these in place.
    __slots__ = ("__dict__", "__weakref__", "running", "systems")

    def __init__(
        self,
        registry: Registry,
        clock: Clock,
        sync: Sync,
        forces: Forces,
        joints: JointSystem,
        log: EventLog,
    ) -> None:
        self._registry, self._clock, self._sync, self._forces = registry, clock, sync, forces
        self._joints, self._log = joints, log
        self._gate, self.running = registry.gate, False
        self.systems: list[tuple[float, esper.Processor]] = []
        """The user's own systems, each with its priority."""
        # The kernel's short way takes only the engine's step. So whatever gives `_run` or `_step` other work bars it.
        context = registry.context
        bars = quick.bars_of(
            {self: ["running", "systems"], registry: ["closed"], registry.gate: ["busy"]}
            | {log: ["undelivered", "departed"]},
            [registry.gate.waiting, context.noted, context.doomed, context.postponed],
        )
        self._quiet = quick.QuietStep(
            bars, log.bars(), self, registry.gate, registry.space, log, registry.bodies, registry.layers, clock,
            events_of(()), blank_step(),
        )  # fmt: skip

    def events(self) -> Events:
        """Return what the last call returned or, inside one of the user's systems, the events of the step before."""
        return self._log.latest_events() if self.running else self._log.returned or events_of(())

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
        """Raise if the world is closed, or if the caller is in the middle of a step."""
        with self._gate.lock:
            self._registry.check_open()
            if self.running:
                raise PhysicsError(
                    f"{call} cannot be called from one of the world's own systems; call it after the step"
                )

    def step(self, dt: float | None, count: int) -> Events:
        """Take exactly `count` steps."""
        if count != 1 or type(count) is not int:
            count = checks.whole("count", count, 0, 1_000_000_000)
        if dt is None:
            dt = self._registry.space.settings.dt
        elif (dt := checks.number("dt", dt, 0, LONGEST_STEP)) < SHORTEST_STEP and dt:
            raise checks.refuse("dt", f"0, or a number from {SHORTEST_STEP:g} to {LONGEST_STEP:g}", dt)
        if not (dt and count):
            self.check_idle("step")
            self._log.returned = events_of(())
            return self._log.returned
        return self._run("step", dt, count)

    def step_once(self) -> Events:
        """Do `step(None, 1)`. A small world's step takes microseconds, so it tries the kernel's short way first."""
        log, before = self._log, self._log.returned
        try:
            done: Any = not self.systems and _step_quietly(self._quiet)
            if done.__class__ is Events:
                return done
        except BaseException:
            if log.returned and log.returned is not before:
                log.undelivered = log.undelivered or steps_of(log.returned) or None
            raise
        if done and (runaways := done[-1]):
            raise _ran_away([self._registry.bodies.by_slot[slot].handle for slot in runaways], self._clock.step_count)
        return self._run("step", self._registry.space.settings.dt, _TAKEN if done else 1)

    def advance(self, elapsed: float) -> Events:
        """Take as many fixed steps as fit into some seconds."""
        return self._run("advance", checks.number("elapsed", elapsed, 0, checks.FINITE), 0)

    def _run(self, call: str, seconds: float, count: int, has_turn: bool = False) -> Events:
        """Take `count` steps of some seconds each or, if it is 0, advance by those seconds. Return the events."""
        gate, log, events = self._gate, self._log, None
        try:
            if self.systems and not has_turn:
                # Esper's turn is always taken before a world's, or two threads could each wait for the other.
                with turns.lock:
                    return (events := self._run(call, seconds, count, True))
            with gate.lock:
                if self.running or self._registry.closed:
                    self.check_idle(call)
                if gate.busy:
                    raise PhysicsError(f"{call} was called in the middle of another call, as from a finalizer")
                try:
                    self.running = gate.busy = True
                    if count == 1:
                        self._step(seconds, None, None)
                    elif count > 1:
                        self._steps(seconds, count)
                    elif count != _TAKEN:
                        self._advance(seconds)
                    if gate.waiting:
                        gate.catch_up()
                finally:
                    self.running = gate.busy = False
                events = events_of(log.undelivered or ())
                log.returned, log.undelivered = events, None
        except BaseException:
            log.undelivered = (steps_of(events) if events else None) or log.undelivered
            raise
        return events

    def _steps(self, dt: float, count: int) -> None:
        forces = self._forces
        self._registry.space.spread_goals(count)
        share = 1.0 if self._registry.space.has_loads else None
        try:
            if share:
                forces.hold()
            for _ in range(count):
                self._step(dt, share, None)
        finally:
            if share:
                forces.bank(0.0)

    def _advance(self, elapsed: float) -> None:
        """The clock counts in steps, so that `advance(dt)` is exactly one."""
        settings, forces, carried = self._registry.space.settings, self._forces, self._clock.alpha
        count, rest = divmod(0.0 if self._clock.paused else min(elapsed / settings.dt, 1e15), 1)
        alpha = carried + rest
        if alpha >= ALMOST_A_STEP:
            count, alpha = count + 1, max(alpha - 1, 0.0)
        if not count:
            self._sync.run()
        elif count > 1:
            self._registry.space.spread_goals(min(int(count), settings.most_steps))
        ages = elapsed <= LONGEST_FRAME and count <= settings.most_steps
        loaded, share = bool(self._registry.space.has_loads or len(forces.slots)), 0.0
        try:
            if loaded:
                forces.hold()
            for index in range(min(int(count), settings.most_steps)):
                self._step(settings.dt, (1.0 if index else 1 - carried) if loaded else None, index * ages)
            self._clock.alpha, self._registry.space.alpha, share = alpha, alpha, alpha if count else rest
        finally:
            if loaded:
                forces.bank(share, count * ages)

    def _step(self, dt: float, share: float | None, age: float | None) -> None:
        """With a `share`, forces are being held, and this step gets that much of them. `advance` gives their `age`."""
        registry, space = self._registry, self._registry.space
        if self._gate.waiting:
            self._gate.catch_up()
        if registry.context.has_news():
            self._sync.run()
        if self.systems:
            self._run_systems(dt)
        if share is not None:
            self._forces.release(share, age)
        tick, number = space.ticks[0], self._clock.step_count + 1
        try:
            outcome = space.step(dt)
            self._finish(dt, number, outcome)
        except BaseException:
            if space.ticks[0] != tick:
                atomically(self._finish, dt, number, space.kernel.last_step())
            raise
        if outcome and (runaways := outcome[-1]):
            raise _ran_away([registry.bodies.by_slot[slot].handle for slot in runaways], number)

    def _finish(self, dt: float, number: int, outcome: StepLog | None) -> None:
        """Take up the step with this `number`, which the engine has taken. It does no harm if it is run twice."""
        registry, log, clock = self._registry, self._log, self._clock
        if clock.step_count == number:
            return
        registry.space.has_loads, log.last_stepped_id = False, registry.bodies.last_id
        if outcome is None:
            log.latest = None
        else:
            began, ended, late_hits, broken, runaways = outcome
            if joints := log.record(began, ended, late_hits, broken, number).broken:
                self._joints.remove_broken(list(map(joint_state_of, joints)))
            for slot in runaways:
                self._forces.forget(slot)
        if log.departed:
            log.departed = {}
        clock.tick(dt)

    def _run_systems(self, dt: float) -> None:
        gate = self._gate
        try:
            try:
                gate.busy = False
                for _, processor in self.systems:
                    if any(processor is kept for _, kept in self.systems):  # An earlier one may have removed it.
                        self._registry.context.call(processor.process, dt)
            finally:
                gate.busy = True
            gate.catch_up()
            self._sync.run()
        except BaseException:
            self._forces.take_out()  # They were meant for this step, and the next will be pushed anew.
            raise


_step_quietly = quick.quiet_stepper(
    quick.QuietStep(tuple, tuple, Stepper, Gate, Space, EventLog, Roster, LayerTable, Clock, Events, StepEvents)
)


def _ran_away(bodies: list[Body], step: int) -> SimulationError:
    bodies.sort(key=lambda body: body.id)
    others = f" and {len(bodies) - 3} more" if len(bodies) > 3 else ""
    return SimulationError(
        f"the state of {', '.join(map(repr, bodies[:3]))}{others} ran away or turned non-finite in step {step}, "
        "and was put to rest where it last was; look for a huge force or a tiny mass"
    )
