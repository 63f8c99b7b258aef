"""What all joints have in common."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Mapping
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.handle_state import HandleState
from ecs_physics.components.joints.arguments import Argument, effort
from ecs_physics.components.world_link import sync_current_context
from ecs_physics.core import checks, released_pickles
from ecs_physics.core.errors import InvalidValueError, PhysicsError
from ecs_physics.core.handles import Handle, stale
from ecs_physics.core.subclasses import set_attributes
from ecs_physics.core.vectors import Point, Vec2, rotated, unit
from ecs_physics.engine.joints import EngineJoint, Frame, JointPlan
from ecs_physics.engine.rigid import Rigid

JOINT_KINDS: dict[str, type[Joint]] = {}
"""The library's own kinds of joint, by the tag that scenes and snapshots know them by."""


class Drive(NamedTuple):
    """What a kind of joint declares of its motor."""

    measure: int
    """What it drives, as `layout.py` numbers that."""
    effort: str
    """The name of the argument that limits it."""


class Breakage(NamedTuple):
    """A joint's anchors, its force and its torque at the end of the step in which it broke."""

    anchor_a: Point
    anchor_b: Point
    force: float
    torque: float = 0.0


class JointState(HandleState):
    """All that the library knows of one joint. The systems work on this, and users see only its `Joint`."""

    __slots__ = ("a", "arguments", "b", "breakage", "engine", "frame", "is_guest", "last_breakage", "tag")

    handle: Joint
    frame: Frame
    """Its rest state. It is unset until the joint is connected."""

    def __init__(self, handle: Joint, a: Body, b: Body | None, arguments: dict[str, Any]) -> None:
        self.handle, self.tag, self.a, self.b = handle, handle._tag, state_of(a), None if b is None else state_of(b)
        self.arguments = arguments
        """The joint's arguments. The dict is replaced at each change, so that a snapshot need not copy it."""
        self.engine: EngineJoint | None = None
        self.link = None
        self.id = self.entity = self.slot = self.generation = 0
        self.is_guest = False
        """Whether the user has put it on a body's entity."""
        self.breakage: Breakage | None = None
        """How it broke, while it is stale for that reason."""
        self.last_breakage: Breakage | None = None
        """The same, kept through a restore that revives it, for a later one that goes forward again."""

    def note_break(self) -> None:
        """Keep the anchors and the force of a joint that has just broken, and is about to be removed."""
        if self.engine is not None and self.breakage is None:
            held = self.engine.mean("force"), self.engine.mean("torque")
            self.breakage = self.last_breakage = Breakage(*self.handle._anchors(), *held)

    def live(self) -> EngineJoint:
        """Return the engine's side of the joint, or raise the error that says why there is none."""
        if not self.generation:
            sync_current_context()
        if self.engine is None:
            raise (
                stale(self.handle)
                if self.generation
                else PhysicsError(f"{self.handle!r} is in no world yet; use world.connect")
            )
        return self.engine

    def measure(self) -> Frame:
        """Return the rest state that the joint would have if it were connected now."""
        return self.handle._measure()

    def configure(self) -> None:
        """Tell the engine what the joint does, with its arguments as they are now."""
        handle, strength = self.handle, (self.arguments["break_force"], self.arguments["break_torque"])
        self.live().configure(handle._working_frame(), handle._plan(), strength, handle._reading)

    def plain_frame(self) -> Frame:
        """Return the rest state for bodies that have the same angles as this joint's, and no winding."""
        a, b = self.handle._rigids()
        winding = self.handle._plan().ratio * a.winding() - (b.winding() if b else 0.0)
        return self.frame._replace(angle=self.frame.angle - winding)

    def drive(self) -> Drive | None:
        """Return what the joint's motor is, or None if its kind has none."""
        return self.handle._drive

    def takes(self, name: str) -> bool:
        """Return whether the joint's kind has an argument."""
        return name in self.handle._declared

    def identity(self) -> Hashable:
        return joint_identity(self.tag, self.slot, self.generation, self.frame, self.a, self.b)


def joint_identity(tag: str, slot: int, generation: int, frame: Frame, a: BodyState, b: BodyState | None) -> Hashable:
    """Return the key of a joint. It must not keep the bodies alive, since their components may hold the joint."""
    return tag, slot, generation, frame[:2], weakref.ref(a), b and weakref.ref(b)


class Joint(Handle):
    """The base of the joints. `World.connect` gives one an entity of its own, and `b=None` is the world itself.

    Anchors and axes are in world coordinates at the time of that call. Forces are in kilograms times world units a
    second squared, which is newtons if lengths are metres.
    """

    __slots__ = ("_state",)
    _tag: ClassVar[str] = ""
    _takes_b: ClassVar[bool] = True
    _drive: ClassVar[Drive | None] = None

    collide = Argument[bool](
        checks.flag, "Whether the joint's two bodies still collide with each other.", settable=False
    )
    break_force = Argument[float](
        effort, "The `force` beyond which the joint is destroyed, and listed in `Events.broken`."
    )
    break_torque = Argument[float](
        effort, "The `torque` beyond which the joint is destroyed, and listed in `Events.broken`."
    )
    _declared: ClassVar[dict[str, Argument[Any]]] = {
        "collide": collide,
        "break_force": break_force,
        "break_torque": break_torque,
    }

    def __init_subclass__(cls, *, tag: str | None = None, **others: Any) -> None:
        # A user's subclass gives no tag, and so inherits that of its base.
        super().__init_subclass__(**others)
        if tag:
            cls._tag, JOINT_KINDS[tag] = tag, cls
            cls._declared = {
                each.name or name: each for name in dir(cls) if isinstance(each := getattr(cls, name), Argument)
            }

    def __init__(self, a: Body, b: Body | None, **arguments: Any) -> None:
        if not isinstance(a, Body):
            raise checks.refuse("a", "a Body", a)
        if b is not None and not isinstance(b, Body):
            raise checks.refuse("b", "a Body, or None for the world itself", b)
        if a is b:
            raise InvalidValueError(f"a and b must be two different bodies, got {a!r} twice")
        checked = {name: self._declared[name].check(name, value) for name, value in arguments.items()}
        self._check_together(checked, None)
        self._state = JointState(self, a, b, checked)

    def _check_together(self, arguments: Mapping[str, Any], changed: str | None) -> None:
        """Raise if arguments that have each been checked do not fit each other."""

    def _get_option(self, name: str) -> Any:
        state = self._state
        if state.generation and state.engine is None:
            raise stale(self)
        value = state.arguments.get(name)
        return fallback(self) if value is None and (fallback := self._declared[name].fallback) else value

    def _set_option(self, name: str, value: object) -> None:
        state = self._state
        if state.generation and state.engine is None:
            raise stale(self)
        arguments = state.arguments | {name: self._declared[name].check(name, value)}
        self._check_together(arguments, name)
        if state.link is None:
            state.arguments = arguments
        else:
            state.link.set_arguments(state, arguments)

    @property
    def a(self) -> Body:
        """The joint's first body. A destroyed joint still answers."""
        return self._state.a.handle

    @property
    def b(self) -> Body | None:
        """The joint's second body, or None for the world itself. A destroyed joint still answers."""
        return self._state.b.handle if self._state.b else None

    @property
    def alive(self) -> bool:
        """Whether the joint is connected. It is False once it has broken, or it or one of its bodies was destroyed."""
        return self._state.engine is not None

    @property
    def entity(self) -> int:
        """The joint's esper entity, or 0 before it is connected."""
        return self._state.entity

    @property
    def generation(self) -> int:
        """The counter that tells this joint from the others that have had its slot."""
        return self._state.generation

    @property
    def force(self) -> float:
        """The size of the force that the joint held with, as the mean over the last step.

        Torques do not count, but a gear's is its torque on a. A joint that broke answers with the force that broke it.
        """
        state = self._state
        return state.breakage.force if state.breakage else state.live().mean("force")

    @property
    def torque(self) -> float:
        """The size of the torque with which the joint held its angle, as the mean over the last step.

        A limit, a spring, a weld, a slider and a gear count, and a motor does not. A joint that broke still answers.
        """
        state = self._state
        return state.breakage.torque if state.breakage else state.live().mean("torque")

    @property
    def anchors(self) -> tuple[Vec2, Vec2]:
        """Where the joint's points on a and on b are now, in world coordinates, or where they were when it broke."""
        breakage = self._state.breakage
        return (Vec2(*breakage.anchor_a), Vec2(*breakage.anchor_b)) if breakage else self._anchors()

    def _anchors(self) -> tuple[Vec2, Vec2]:
        frame, (a, b) = self._frame(), self._rigids()
        return a.to_world(frame.anchor_a), b.to_world(frame.anchor_b) if b else Vec2(*frame.anchor_b)

    def _rigids(self) -> tuple[Rigid, Rigid | None]:
        return self._state.a.live(), self._state.b.live() if self._state.b else None

    def _frame(self) -> Frame:
        self._state.live()
        return self._state.frame

    def _measure(self) -> Frame:
        """The rest state, from the arguments and from where the bodies are now."""
        raise InvalidValueError("a Joint must be one of its kinds, such as Hinge or Rod")

    def _plan(self) -> JointPlan:
        """What the joint asks of the solver, with its arguments as they are now."""
        raise NotImplementedError

    def _working_frame(self) -> Frame:
        """The frame that the solver holds the joint to."""
        return self._frame()

    def _reading(self) -> float:
        """What the joint's limits count on, if it can have any: an angle, an offset, or a distance less its length."""
        return 0.0

    def _offset(self) -> float:
        """How far a's anchor is from b's, along the axis."""
        (on_a, on_b), b = self.anchors, self._rigids()[1]
        return (on_a - on_b).dot(rotated(self._frame().axis, *(b.rotation() if b else (1.0, 0.0))))

    def _frame_at(self, anchor_a: Point, anchor_b: Point, axis: Point = (1.0, 0.0), length: float = 0.0) -> Frame:
        a, b = self._rigids()
        if b is None:
            return Frame(a.to_local(anchor_a), anchor_b, unit(axis), a.joint_angle(), length)
        cos, sin = b.rotation()
        angle = a.joint_angle() - b.joint_angle()
        return Frame(a.to_local(anchor_a), b.to_local(anchor_b), rotated(unit(axis), cos, -sin), angle, length)

    def _construct(self, a: Body, b: Body | None, arguments: Mapping[str, Any]) -> None:
        later = {name: value for name, value in arguments.items() if self._declared[name].later}
        given = {name: value for name, value in arguments.items() if name not in later}
        if b is not None and not self._takes_b:
            raise checks.refuse("b", "None for this kind of joint", b)
        constructor: Callable[..., None] = JOINT_KINDS[self._tag].__init__
        constructor(self, *(a, b)[: 1 + self._takes_b], **given)
        for name, value in later.items():
            if value is not None:
                self._set_option(name, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.a!r} and {self.b or 'the world'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._state
        if state.link is not None:
            return *state.link.reduce("joint", state.slot), self.__getstate__() or None
        *making, remains = state.reduce_stale() or (_blank_joint, (state.tag, type(self)), {})
        saved = {name: getattr(state, name) for name in ("arguments", "entity", "generation")}
        breakage = state.breakage and tuple(state.breakage)
        return *making, saved | {
            "a": self.a, "b": self.b, "breakage": breakage, "remains": remains, "attributes": self.__getstate__(),
        }  # fmt: skip

    def __setstate__(self, state: Any) -> None:
        if hasattr(self, "_state") and self._state.link is not None:
            return set_attributes(self, state)
        saved = released_pickles.joint_state(state)
        if not hasattr(self, "_state"):
            self._construct(saved["a"], saved["b"], saved["arguments"])
        own, breakage = self._state, saved.get("breakage")
        own.entity, own.generation = saved["entity"], saved["generation"]
        own.breakage = own.last_breakage = Breakage(*breakage) if breakage else None
        set_attributes(own, saved.get("remains"))
        return set_attributes(self, saved.get("attributes"))


joint_state_of: Callable[[Joint], JointState] = attrgetter("_state")
"""The library's own way from a joint to its state."""


def _blank_joint(tag: str, kind: type[Joint] | None = None) -> Joint:
    return object.__new__(kind or JOINT_KINDS[tag])


def make_joint(
    tag: str, a: Body, b: Body | None, arguments: Mapping[str, Any], kind: type[Joint] | None = None
) -> Joint:
    """Make a joint through its public constructor, and then set the arguments that the constructor does not take.

    It is of the subclass `kind` if one is given, whose own constructor is not called.
    """
    joint = _blank_joint(tag, kind)
    joint._construct(a, b, arguments)
    return joint


def arguments_declared_by(tag: str) -> Mapping[str, Argument[Any]]:
    """Return the arguments of a kind of joint, by name."""
    return JOINT_KINDS[tag]._declared
