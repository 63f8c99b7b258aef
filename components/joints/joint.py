"""What all joints have in common."""

from __future__ import annotations

from typing import Any

from ecs_physics.components.body import Body
from ecs_physics.components.joints.arguments import checked_arguments
from ecs_physics.components.option import Option
from ecs_physics.core import checks
from ecs_physics.core.errors import InvalidValueError, PhysicsError
from ecs_physics.core.handles import Handle, stale
from ecs_physics.core.host import Host, sync_current_context
from ecs_physics.core.vectors import Point, Vec2, rotated, unit
from ecs_physics.engine.joints import EngineJoint, Frame, JointPlan


class Joint(Handle):
    """The base of the joints. `World.connect` gives one an entity of its own, and `b=None` is the world itself.

    Anchors and axes are in world coordinates at the time of that call.
    """

    __slots__ = ("_a", "_arguments", "_b", "_components", "_entity", "_frame", "_generation", "_host", "_link", "_slot")
    _kind = "joint"

    def __init__(self, a: Body, b: Body | None, **arguments: Any) -> None:
        if type(a) is not Body:
            raise checks.refuse("a", "a Body", a)
        if b is not None and type(b) is not Body:
            raise checks.refuse("b", "a Body, or None for the world itself", b)
        if a is b:
            raise InvalidValueError(f"a and b must be two different bodies, got {a!r} twice")
        self._a, self._b = a, b
        self._arguments = checked_arguments(arguments)
        """Replaced at each change, so that a snapshot need not copy it."""
        self._frame: Frame | None = None
        self._host: Host | None = None
        self._link: EngineJoint | None = None
        self._entity = self._slot = self._generation = 0
        self._components: tuple[object, ...] = ()

    collide = Option[bool]("Whether the two bodies still collide with each other.", settable=False)
    break_force = Option[float]("The `force` beyond which it is destroyed, and reported in `Events.broken`.")

    def _get_option(self, name: str) -> Any:
        if self._generation and self._link is None:
            raise stale(self)
        return self._arguments[name]

    def _set_option(self, name: str, value: object) -> None:
        self._get_option(name)
        self._arguments = self._arguments | checked_arguments({name: value})
        if self._host is not None:
            self._host.joint_changed(self)

    @property
    def a(self) -> Body:
        """The first body. A destroyed joint still answers."""
        return self._a

    @property
    def b(self) -> Body | None:
        """The second body, or None for the world itself. A destroyed joint still answers."""
        return self._b

    @property
    def alive(self) -> bool:
        """False before it is connected, and after it broke or it or one of its bodies was destroyed."""
        return self._link is not None

    @property
    def entity(self) -> int:
        """Its esper entity, or 0 before it is connected."""
        return self._entity

    @property
    def generation(self) -> int:
        """Tells this joint from the others that have had its slot."""
        return self._generation

    @property
    def force(self) -> float:
        """The size of the force that it held with, as the mean over the last step. Torques do not count."""
        return self._live()[0].force()

    @property
    def anchors(self) -> tuple[Vec2, Vec2]:
        """Where its points on a and on b are now, in world coordinates."""
        frame = self._live()[1]
        on_b = self._b._live().to_world(frame.anchor_b) if self._b else Vec2(*frame.anchor_b)
        return self._a._live().to_world(frame.anchor_a), on_b

    def _live(self) -> tuple[EngineJoint, Frame]:
        if not self._generation:
            sync_current_context()
        if self._link is None or self._frame is None:
            raise stale(self) if self._generation else PhysicsError(f"{self!r} is in no world yet; use world.connect")
        return self._link, self._frame

    def _measure(self) -> Frame:
        """The rest state, from the arguments and from where the bodies are now."""
        raise InvalidValueError("a Joint must be one of its kinds, such as Hinge or Rod")

    def _plan(self) -> JointPlan:
        """What it asks of the solver, with its arguments as they are now."""
        raise NotImplementedError

    def _working_frame(self) -> Frame:
        """The frame that the solver holds it to."""
        return self._live()[1]

    def _frame_at(self, anchor_a: Point, anchor_b: Point, axis: Point = (1.0, 0.0), length: float = 0.0) -> Frame:
        a, b = self._a._live(), self._b._live() if self._b else None
        if b is None:
            return Frame(a.to_local(anchor_a), anchor_b, unit(axis), a.angle(), length)
        cos, sin = b.rotation()
        return Frame(
            a.to_local(anchor_a), b.to_local(anchor_b), rotated(unit(axis), cos, -sin), a.angle() - b.angle(), length
        )

    def _identity(self) -> tuple[object, ...]:
        return type(self), self._slot, self._generation, self._a, self._b

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._a!r} and {self._b or 'the world'}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        return super().__reduce_ex__(2) if self._host is None else self._host.reduce("joint", self._slot)
