"""The members of a world's groups."""

from abc import abstractmethod
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecs_physics.arrays.batch.forms import friction_of
from ecs_physics.arrays.members import Bodies, Members, Names, check_motors, explain, members_of
from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.events import details_of
from ecs_physics.components.joints import Joint
from ecs_physics.components.joints.joint import JointState
from ecs_physics.components.shape import Shape, with_material
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import EVERY_LAYER, Layer
from ecs_physics.core.vectors import Floats, Point
from ecs_physics.engine import access, bulk
from ecs_physics.engine.layout import NO_BODY, STATIC
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Slots
from ecs_physics.runtime.simulation import Simulation
from ecs_physics.systems.query.filters import selection_of


class InWorld(Members):
    """Members that are in one world."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._space, self._registry = simulation, simulation.space, simulation.registry
        self._registry.check_open()
        self._checked_at = -1

    @abstractmethod
    def slots(self) -> Slots:
        """Return the members' slots, or raise if the group is stale."""

    def read(self, kind: int, argument: Point = (0.0, 0.0)) -> Floats:
        slots = self.slots()
        numbers = np.empty((len(slots), 2) if access.WIDTHS[kind] == 2 else len(slots))
        self._space.kernel.read(kind, slots, argument, numbers)
        return numbers

    def edit(self, kind: int, names: Names, values: ArrayLike, extras: ArrayLike | None, where: object) -> None:
        slots, (operand, extra) = self._chosen(where), access.OPERANDS[kind]
        rows = self._rows(names[0], values, len(slots), operand.axes)
        more = None if extras is None else self._rows(names[1], extras, len(slots), extra.axes)
        if (refused := self._edit(kind, slots, rows, more)) is not None:
            explain(kind, names, (rows, more), slots.shape, None, refused)

    def _chosen(self, where: object) -> Slots:
        slots = self.slots()
        if where is not None:
            raise checks.refuse("where", "None for a world's group, as it picks among the copies of a batch", where)
        return slots

    @abstractmethod
    def _rows(self, name: str, values: ArrayLike, count: int, axes: tuple[int, ...]) -> Floats: ...

    @abstractmethod
    def _edit(self, kind: int, slots: Slots, values: Floats, extras: Floats | None) -> int | None: ...

    def _unless_refused(self, edit: Callable[[], int | None], then: Callable[[], object]) -> int | None:
        """Make an edit that does no harm if it is made twice, together with what Python must note of it."""
        answers = []

        def both() -> None:
            answers.append(edit())
            if answers[-1] is None:
                then()

        atomically(both)
        return answers[-1]


class FixedMembers(InWorld):
    """Members in an order that the user has fixed. Their slots hold until something in the world is destroyed."""

    _members: Sequence[BodyState] | Sequence[JointState]

    def __len__(self) -> int:
        return len(self._members)

    def slots(self) -> Slots:
        if self._checked_at != (deaths := self._registry.deaths):
            self._registry.check_open()
            self._slots = np.array([each.live().slot for each in self._members], np.int64)
            self._checked_at = deaths
        return self._slots


class WorldBodies(InWorld, Bodies):
    """Some bodies of a world."""

    def alpha(self) -> float:
        return self._space.alpha

    def _rows(self, name: str, values: ArrayLike, count: int, axes: tuple[int, ...]) -> Floats:
        rows = checks.floats(name, values)
        if rows.shape == (0,):
            rows = rows.reshape(0, *axes)
        if rows.shape not in ((count, *axes), axes):
            wanted = f"a row for each of the {count} bodies, or one for all, so the shape {(count, *axes)} or {axes}"
            raise InvalidValueError(f"{name} must have {wanted}, got shape {rows.shape}")
        return rows

    def _edit(self, kind: int, slots: Slots, values: Floats, extras: Floats | None) -> int | None:
        space = self._space
        if kind in access.LOADS:
            space.has_loads = True
        elif kind in access.TELEPORTS:
            space.changed_statics.update(slots[space.bodies["motion"][slots] == STATIC].tolist())
        return space.kernel.edit(kind, slots, values, extras)

    def _states(self) -> list[BodyState]:
        return list(map(self._registry.bodies.by_slot.__getitem__, self.slots().tolist()))

    def touching(self, filter: object, *, began: bool) -> Flags:
        slots, (mask, ignored_id) = self.slots(), selection_of(self._registry, filter)
        if began:
            return np.isin(slots, self._slots_that_began(mask, ignored_id))
        flags = np.empty(len(slots), np.bool_)
        ignored_slot = self._registry.bodies.by_id[ignored_id].slot if ignored_id else NO_BODY
        self._space.kernel.touching(slots, mask, ignored_slot, flags)
        return flags

    def _slots_that_began(self, mask: int, ignored_id: int) -> list[int]:
        slots, now = [], self._registry.layers.by_number
        for contact in self._simulation.stepper.events().began:
            (_, touch, layers), a, b = details_of(contact), state_of(contact.a), state_of(contact.b)
            for own, other, number in ((a, b, touch.layer_b), (b, a, touch.layer_a)):
                # A layer that is gone is selected only along with all others, and not by its number's next owner.
                is_selected = mask >> (number - 1) & 1 if layers[number] is now[number] else mask == EVERY_LAYER
                if is_selected and own.link is not None and other.id != ignored_id:
                    slots.append(own.slot)
        return slots

    def layout(self) -> tuple[object, tuple[int, ...], Slots]:
        slots = self.slots()
        return self._simulation, slots.shape, slots

    def chosen(self, where: object) -> None:
        self._chosen(where)

    def selection(self, filter: object) -> tuple[int, int]:
        return selection_of(self._registry, filter)

    def sense(self, name: str, arguments: tuple[object, ...], rays: int) -> None:
        getattr(self._space.kernel, name)(self.slots(), *arguments)

    def touch_entries(self) -> bytes:
        return self._space.kernel.touch_entries()

    def values(self, name: str) -> Floats:
        readers: dict[str, Callable[[BodyState], float]] = {
            "mass": lambda body: body.live().dynamics.mass,
            "friction": lambda body: friction_of(body.shape),
            "enabled": lambda body: body.options.enabled,
        }
        self._registry.refresh()
        return np.array(list(map(readers[name], self._states())), np.float64)

    def set_values(self, argument: str, values: Mapping[str, Any], chosen: Flags | None) -> None:
        self._registry.refresh()
        changes = []
        for body, *row in zip(self._states(), *(each.tolist() for each in values.values()), strict=True):
            given, options, shape = dict(zip(values, row, strict=True)), body.options, body.shape
            if "friction" in given or "restitution" in given:
                shape = shape and with_material(shape, **given)
            elif "mass" in given and given["mass"] != body.live().dynamics.mass:
                options = options.with_mass(given["mass"], body.live().dynamics)
            else:
                options = options._replace(**given)
            if options != body.options or shape is not body.shape:
                changes.append((body, options, shape))
        self._registry.gate.run(self._simulation.lifecycle.change_many, changes)

    def set_shapes(self, shapes: list[Shape | None], choices: Slots, chosen: Flags | None) -> None:
        self._registry.refresh()
        picks = zip(self._states(), choices.tolist(), strict=True)
        changes = [(body, body.options, shapes[choice]) for body, choice in picks]
        self._registry.gate.run(self._simulation.lifecycle.change_many, changes)


class FixedBodies(FixedMembers, WorldBodies):
    """Bodies in an order that the user has fixed."""

    _members: list[BodyState]

    def __init__(self, simulation: Simulation, bodies: Iterable[Body] | None) -> None:
        super().__init__(simulation)
        registry = self._registry
        registry.refresh()
        self._members = registry.bodies.in_order() if bodies is None else members_of("bodies", bodies, registry.own)
        self._handles = tuple([each.handle for each in self._members])

    @classmethod
    def of_states(cls, simulation: Simulation, states: list[BodyState]) -> "FixedBodies":
        """Return the members for some bodies that need no check, as they have just been made."""
        members = cls(simulation, ())
        members._members, members._handles = states, tuple([each.handle for each in states])
        return members

    def handles(self) -> tuple[Body, ...]:
        return self._handles

    def reduce(self) -> tuple[Any, ...]:
        return self._simulation.link.call_on_world("group", self._handles)


class LayerBodies(WorldBodies):
    """The bodies on one layer, in creation order, kept up to date as they come and go."""

    def __init__(self, simulation: Simulation, layer: Layer) -> None:
        super().__init__(simulation)
        self._layer = self._registry.layers.own("layer", layer)
        self._handles: tuple[Body, ...] | None = None
        self._known: tuple[int, Slots, Slots] | None = None
        """A revision of the world's bodies, with the members' ids and slots then."""

    def handles(self) -> tuple[Body, ...]:
        self.slots()
        if self._handles is None:
            self._handles = tuple([body.handle for body in self._states()])
        return self._handles

    def __len__(self) -> int:
        return len(self.slots())

    def slots(self) -> Slots:
        registry = self._registry
        registry.check_open()
        self._simulation.sync.take_in()
        registry.layers.own("layer", self._layer)
        if self._known is None or self._known[0] != registry.bodies.revision:
            self._handles, self._known = None, (registry.bodies.revision, *self._members_now())
        return self._known[2]

    def _members_now(self) -> tuple[Slots, Slots]:
        """A few changes cost far less than a search."""
        bodies, known, number = self._registry.bodies, self._known, self._layer.number
        changed = known and bodies.changed_since(known[0])
        if known is None or changed is None:
            return bulk.members_of_layer(self._space, number)
        ids, slots = array("q", known[1].tobytes()), array("q", known[2].tobytes())
        for body_id in changed:
            at, body = bisect_left(ids, body_id), bodies.by_id.get(body_id)
            if at < len(ids) and ids[at] == body_id:
                del ids[at], slots[at]
            if body and body.live().collision.layer == number:
                ids.insert(at, body_id)
                slots.insert(at, body.slot)
        return np.frombuffer(ids, np.int64), np.frombuffer(slots, np.int64)

    def reduce(self) -> tuple[Any, ...]:
        return self._simulation.link.call_on_world("_follow", self._layer)


class WorldJoints(FixedMembers):
    """Some joints of a world, each of which has a motor."""

    _members: list[JointState]

    def __init__(self, simulation: Simulation, joints: Iterable[Joint]) -> None:
        super().__init__(simulation)
        self._members = members_of("joints", joints, simulation.joints.own)
        check_motors(self._members)
        self._effort_names = [drive.effort for joint in self._members if (drive := joint.drive())]

    def handles(self) -> tuple[Joint, ...]:
        return tuple(joint.handle for joint in self._members)

    def _rows(self, name: str, values: ArrayLike, count: int, axes: tuple[int, ...]) -> Floats:
        return checks.floats(name, values)

    def _edit(self, kind: int, slots: Slots, values: Floats, extras: Floats | None) -> int | None:
        if kind == access.ADD_EFFORT:
            self._space.has_loads = True
            return self._space.kernel.edit(kind, slots, values, None)

        def note_arguments() -> None:
            rows, touch = self._space.joints, self._registry.joints.touch
            if kind == access.SET_MOTOR:
                numbers = self._effort_names, rows["motor_speed"][slots].tolist(), rows["max_effort"][slots].tolist()
                changes = [{"motor_speed": speed, name: effort} for name, speed, effort in zip(*numbers, strict=True)]
            else:
                name = "target" if kind == access.SET_TARGET else "steer"
                changes = [{name: target} for target in rows["target"][slots].tolist()]
            for joint, change in zip(self._members, changes, strict=True):
                touch(joint)
                joint.arguments = joint.arguments | change

        kernel = self._space.kernel
        return self._registry.gate.run(
            self._unless_refused, lambda: kernel.edit(kind, slots, values, extras), note_arguments
        )

    def reduce(self) -> tuple[Any, ...]:
        return self._simulation.link.call_on_world("joint_group", self.handles())
