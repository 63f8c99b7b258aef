"""The system that moves time on. `_step` is the one place where a step reads from top to bottom."""

from __future__ import annotations

from typing import TYPE_CHECKING

import esper

from ecs_physics.components.joints import Joint
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError, PhysicsError
from ecs_physics.core.events import Events
from ecs_physics.core.settings import LONGEST_STEP, SHORTEST_STEP
from ecs_physics.engine.bulk import target_travel
from ecs_physics.engine.protocol import LOAD
from ecs_physics.systems.recovery import made_finite, recover

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation

ALMOST_A_STEP = 1 - 1e-9
"""Sixty frames of 1/60 s must be sixty steps, however they round."""


class Stepper:
    """Keeps the clock, and runs the systems in their order."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._registry = simulation, simulation.registry
        self.time, self.step_count, self.alpha, self.paused = 0.0, 0, 0.0, False
        self.time_error, self.last_dt, self.last_substeps = 0.0, 0.0, 1
        self.running = False
        self.events = Events([], [], [])
        """What the last call returned."""
        self.latest = self.events
        """Of the last step alone."""
        self.undelivered = Events([], [], [])
        """Of the steps that no call has returned yet, so that an exception loses none."""
        self.systems: list[tuple[float, esper.Processor]] = []

    @property
    def blend(self) -> tuple[int, float]:
        """The stamp of the last step, and how far through it to draw."""
        return self.step_count, self.alpha

    def add_system(self, processor: esper.Processor, priority: float) -> None:
        """The world keeps its own list, as esper can hold only one processor of a type for removal."""
        if isinstance(processor, type) or not callable(getattr(processor, "process", None)):
            raise checks.refuse("processor", "an esper.Processor with a process(dt) method", processor)
        if any(processor is known for _, known in self.systems):
            raise InvalidValueError(f"processor {checks.show(processor)} is one of this world's systems already")
        self.systems = sorted(
            [*self.systems, (checks.number("priority", priority), processor)], key=lambda each: -each[0]
        )
        self._registry.context.exposed = True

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
        """Exactly `count` steps."""
        if self.running or self._registry.closed:
            self.check_idle("step")
        if count != 1 or type(count) is not int:
            count = checks.whole("count", count, 0, 1_000_000_000)
        if dt is None:
            dt = self._registry.space.settings.dt
        elif (dt := checks.number("dt", dt, 0, LONGEST_STEP)) < SHORTEST_STEP and dt:
            raise checks.refuse("dt", f"0, or a number from {SHORTEST_STEP:g} to {LONGEST_STEP:g}", dt)
        if not (dt and count):
            self.events = Events([], [], [])
            return self.events
        forces = self._simulation.forces
        if count == 1 or not forces.pushed:
            return self._run(dt, count, None)
        forces.hold()
        try:
            return self._run(dt, count, 1.0)
        finally:
            forces.bank(0.0)

    def advance(self, elapsed: float) -> Events:
        """As many fixed steps as fit. The clock counts in steps, so that `advance(dt)` is exactly one."""
        self.check_idle("advance")
        elapsed = checks.number("elapsed", elapsed, 0, checks.FINITE)
        settings, forces, carried = self._registry.space.settings, self._simulation.forces, self.alpha
        count, rest = divmod(0.0 if self.paused else min(elapsed / settings.dt, 1e15), 1)
        alpha = carried + rest
        if alpha >= ALMOST_A_STEP:
            count, alpha = count + 1, max(alpha - 1, 0.0)
        if not count:
            self._simulation.sync.run()
        loaded = bool(forces.pushed or len(forces.slots))
        if loaded:
            forces.hold()
        share = 0.0
        try:
            events = self._run(
                settings.dt, min(int(count), settings.max_steps), 1 - carried if loaded else None, banked=True
            )
            self.alpha, share = alpha, alpha if count else rest
        finally:
            if loaded:
                forces.bank(share)
        return events

    def _run(self, dt: float, count: int, first_share: float | None, *, banked: bool = False) -> Events:
        """Take some steps. With a `first_share`, forces are being held, and the first step gets that much of them."""
        self.running = True
        try:
            for index in range(count):
                self._step(dt, first_share and (1.0 if index else first_share), banked)
        finally:
            self.running = False
        self.events, self.undelivered = self.undelivered, Events([], [], [])
        return self.events

    def _step(self, dt: float, share: float | None, banked: bool) -> None:
        simulation = self._simulation
        forces, tracker = simulation.forces, simulation.collisions._tracker
        if self._registry.context.exposed:
            simulation.sync.run()
            if self.systems:
                self._run_systems(dt)
        if share is not None:
            forces.release(share, with_bank=banked)
        if simulation.characters.ids:
            simulation.characters.run(dt, self._margin(dt))

        broken, runaways = self._run_engine(dt)
        # Kahan's sum, so that 120 steps of 1/60 s are 2 s and not a hair less.
        before, gain = self.time, dt - self.time_error
        self.time += gain
        self.time_error = (self.time - before) - gain
        self.step_count += 1

        began, ended = tracker.settle(self.step_count) if tracker.pending else ([], [])
        self.latest = Events(began, ended, broken)
        if began or ended or broken:
            self.undelivered.began += began
            self.undelivered.ended += ended
            self.undelivered.broken += broken
        if runaways:
            raise recover(simulation, runaways)

    def _margin(self, dt: float) -> float:
        simulation, bodies = self._simulation, self._registry.bodies
        bullets, characters = (
            [bodies[each]._slot for each in system.ids] for system in (simulation.bullets, simulation.characters)
        )
        return target_travel(self._registry.space, bullets, characters, dt)

    def _run_systems(self, dt: float) -> None:
        try:
            for _, processor in self.systems:
                if any(processor is kept for _, kept in self.systems):  # An earlier one may have removed it.
                    with self._registry.context:
                        processor.process(dt)
            self._simulation.sync.run()
        except BaseException:
            self._simulation.forces.take_out()  # They were meant for this step, and the next will be pushed anew.
            raise

    def _run_engine(self, dt: float) -> tuple[list[Joint], list[int]]:
        """The substeps. Returns the joints that broke, and the slots of the bodies that ran away."""
        simulation, space, stamp = self._simulation, self._registry.space, self.step_count + 1
        forces, bullets, joints = simulation.forces, simulation.bullets, simulation.joints
        substeps = joints.prepare(dt) if joints.alive else space.settings.substeps or 1
        self.last_dt, self.last_substeps = dt, substeps
        loads = forces.in_engine() if substeps > 1 and forces.pushed else None
        forces.pushed.clear()
        for index in range(substeps):
            if index and loads:
                space.kernel.scatter(LOAD, *loads)
            if bullets.ids:
                bullets.run(dt / substeps, self._margin(dt / substeps), stamp)
            if log := space.step(dt / substeps, stamp):
                begins, ends, runaways = log
                simulation.collisions._tracker.log(made_finite(begins) if runaways else begins, ends)
                if runaways:
                    return [], runaways
        return joints.break_overloaded() if joints.breakable else [], []
