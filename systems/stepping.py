"""The system that moves time on. `_step` is the one place where a step reads from top to bottom."""

from __future__ import annotations

from typing import TYPE_CHECKING

import esper

from ecs_physics.components.body import Body
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError, PhysicsError, SimulationError
from ecs_physics.core.events import Events
from ecs_physics.core.settings import LONGEST_STEP, SHORTEST_STEP
from ecs_physics.engine.bulk import target_travel
from ecs_physics.engine.protocol import TouchRecord

if TYPE_CHECKING:
    from ecs_physics.systems.simulation import Simulation

ALMOST_A_STEP = 1 - 1e-9
"""Sixty frames of 1/60 s must be sixty steps, however they round."""


class Stepper:
    """Keeps the clock, and runs the systems in their order."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._registry = simulation, simulation.registry
        self.time, self.step_count, self.alpha, self.paused = 0.0, 0, 0.0, False
        self.time_error = 0.0
        self.running = False
        self.events = Events([], [], [])
        """What the last call returned."""
        self.latest = self.events
        """Of the last step alone."""
        self.undelivered = Events([], [], [])
        """Of the steps that no call has returned yet, so that an exception loses none."""
        self.systems: list[tuple[float, esper.Processor]] = []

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
            self._registry.space.blend = self.step_count, alpha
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
        simulation, registry = self._simulation, self._registry
        forces, tracker = simulation.forces, simulation.collisions._tracker
        if registry.context.exposed:
            simulation.sync.run()
            if self.systems:
                self._run_systems(dt)
        if share is not None:
            forces.release(share, with_bank=banked)
        passes = None
        if simulation.characters.ids or tracker.reported:
            tracker.reported = {}
            simulation.characters.run(dt, self._margin(dt))
            passes = tracker.passes()
        log = registry.space.kernel.step(dt, passes)
        if forces.pushed:
            forces.pushed.clear()
        # Kahan's sum, so that 120 steps of 1/60 s are 2 s and not a hair less.
        before, gain = self.time, dt - self.time_error
        self.time += gain
        self.time_error = (self.time - before) - gain
        self.step_count = step = self.step_count + 1
        registry.space.blend, tracker.last_stepped_id = (step, self.alpha), registry.last_id
        if log is None:
            self.latest = Events([], [], [])
        else:
            self._deliver(*log)
        if tracker.departed:
            tracker.departed = {}

    def _deliver(
        self, began: list[TouchRecord], ended: list[TouchRecord], broken: list[int], runaways: list[int]
    ) -> None:
        simulation, tracker, step = self._simulation, self._simulation.collisions._tracker, self.step_count
        self.latest = events = Events(
            tracker.began(began, step), tracker.ended(ended, step), simulation.joints.destroy_broken(broken)
        )
        self.undelivered.began += events.began
        self.undelivered.ended += events.ended
        self.undelivered.broken += events.broken
        if runaways:
            for slot in runaways:
                simulation.forces.forget(slot)
            ids = self._registry.space.bodies["id"][runaways].tolist()
            raise _ran_away([self._registry.bodies[each] for each in sorted(ids)], step)

    def _margin(self, dt: float) -> float:
        bodies = self._registry.bodies
        characters = [bodies[each]._slot for each in self._simulation.characters.ids]
        return (
            target_travel(self._registry.space, characters, dt, lambda each: bodies[each].bounds) if characters else 0.0
        )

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


def _ran_away(bodies: list[Body], step: int) -> SimulationError:
    others = f" and {len(bodies) - 3} more" if len(bodies) > 3 else ""
    return SimulationError(
        f"the state of {', '.join(map(repr, bodies[:3]))}{others} ran away or turned non-finite in step {step}, "
        "and was put to rest where it last was; look for a huge force or a tiny mass"
    )
