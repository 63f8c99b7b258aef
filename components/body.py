"""The component that makes an entity take part in physics."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

from ecs_physics.components.body_options import BodyOptions, checked_options
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.layer_membership import LayerMembership, moved
from ecs_physics.components.option import Converted, Option
from ecs_physics.components.shape import Shape, inertia_of_shape, with_tiles
from ecs_physics.components.user_data import UserData
from ecs_physics.components.world_link import sync_current_context
from ecs_physics.core import checks, released_pickles
from ecs_physics.core.declarations import declarations_of
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.handles import Handle, stale
from ecs_physics.core.layers import Layer
from ecs_physics.core.memo import new
from ecs_physics.core.motion import Motion
from ecs_physics.core.subclasses import replaced, set_attributes
from ecs_physics.core.vectors import PointLike, Vec2
from ecs_physics.engine import access, quick
from ecs_physics.engine.rigid import Bounds, Dynamics, Kinematics, Rigid

if TYPE_CHECKING:
    from ecs_physics.components.events import Contact
    from ecs_physics.components.joints import Joint

Component = TypeVar("Component")

_ORIGIN = (0.0, 0.0)


class Body(Handle):
    """The component that says where an entity is and how it moves. Each argument is also a settable property.

    Once it is in a world, the component is the body's live handle, and reads and writes the simulation directly.
    After it is destroyed it still answers `alive`, `id`, `entity`, `generation`, `name`, `layer` and `user_data`.
    Every other use then raises `StaleHandleError`.

    >>> from ecs_physics import World
    >>> world = World(gravity=(0, 0))
    >>> body = world.spawn(Body(mass=2))
    >>> body.apply_impulse((6, 0))
    >>> body.velocity
    Vec2d(3.0, 0.0)
    """

    __slots__ = ("_state",)

    def __init__(
        self,
        motion: Motion | str = "dynamic",
        *,
        position: PointLike = _ORIGIN,
        angle: float = 0.0,
        velocity: PointLike = _ORIGIN,
        angular_velocity: float = 0.0,
        mass: float | None = None,
        fixed_rotation: bool = False,
        gravity_scale: float = 1.0,
        linear_damping: float = 0.0,
        angular_damping: float = 0.0,
        bullet: bool = False,
        name: str | None = None,
        moment: float | None = None,
        center_of_mass: PointLike | None = None,
        enabled: bool = True,
        collision_group: int | None = None,
    ) -> None:
        options = checked_options(
            motion, mass, fixed_rotation, gravity_scale, linear_damping, angular_damping, bullet, name,
            moment, center_of_mass, enabled, collision_group,
        )  # fmt: skip
        start = (
            checks.point("position", position),
            checks.number("angle", angle),
            _ORIGIN if velocity is _ORIGIN else checks.point("velocity", velocity),
            checks.number("angular_velocity", angular_velocity),
        )
        self._state = BodyState(self, options, new(Kinematics, start))

    @property
    def alive(self) -> bool:
        """Whether the body is in a world. It is False before the body is taken in, and after it is destroyed."""
        return self._state.rigid is not None

    @property
    def id(self) -> int:
        """The body's number in creation order, from 1. Unlike `entity`, it is the same after a restore or a copy."""
        return self._state.id

    @property
    def entity(self) -> int:
        """The body's esper entity, or 0 before a world has taken the body in."""
        return self._state.entity

    @property
    def generation(self) -> int:
        """The counter that tells this body from the others that have had its slot."""
        return self._state.generation

    fixed_rotation = Option[bool](BodyOptions)
    gravity_scale = Option[float](BodyOptions)
    linear_damping = Option[float](BodyOptions)
    angular_damping = Option[float](BodyOptions)
    bullet = Option[bool](BodyOptions)
    enabled = Option[bool](BodyOptions)
    collision_group = Option[int | None](BodyOptions)
    name = Option[str | None](BodyOptions)
    motion = Converted[Motion, Motion | str](BodyOptions)
    mass = Converted[float, float | None](BodyOptions, lambda body: body._dynamics().mass)
    moment = Converted[float, float | None](BodyOptions, lambda body: body._dynamics().moment)
    center_of_mass = Converted[Vec2, PointLike | None](BodyOptions, lambda body: Vec2(*body._dynamics().centre))

    def _get_option(self, name: str) -> Any:
        state = self._state
        if state.rigid is None and state.start is None and name != "name":
            raise stale(self)
        return getattr(state.options, name)

    def _set_option(self, name: str, value: object) -> None:
        state = self._state
        options = state.options._replace(**{name: declarations_of(BodyOptions)[name].check(name, value)})
        if state.start is None:
            state.world().set_options(state, options)
        else:
            state.options = options

    def _dynamics(self) -> Dynamics:
        state = self._state
        if state.start:
            sync_current_context()
        return state.options.dynamics(inertia_of_shape(None), 1.0) if state.start else state.live().dynamics

    @property
    def position(self) -> Vec2:
        """The world position of the body's origin. Setting it teleports the body."""
        state = self._state
        return Vec2(*state.start.position) if state.start else (state.rigid or state.live()).position()

    @position.setter
    def position(self, position: PointLike) -> None:
        self._set_motion("position", checks.point("position", position), access.SET_POSITION)

    @property
    def angle(self) -> float:
        """The body's angle in radians, counter-clockwise when y is up. It is not wrapped."""
        state = self._state
        return state.start.angle if state.start else (state.rigid or state.live()).angle()

    @angle.setter
    def angle(self, angle: float) -> None:
        self._set_motion("angle", checks.number("angle", angle), access.SET_ANGLE)

    @property
    def velocity(self) -> Vec2:
        """The velocity of the body's centre of mass, in world units a second. A static body's stays zero.

        Setting a character's velocity throws it: it carries what goes beyond its walk. To make a character walk, set
        `Character.move`.
        """
        state = self._state
        return Vec2(*state.start.velocity) if state.start else (state.rigid or state.live()).velocity()

    @velocity.setter
    def velocity(self, velocity: PointLike) -> None:
        self._set_motion("velocity", checks.point("velocity", velocity), access.SET_VELOCITY)

    @property
    def angular_velocity(self) -> float:
        """The body's spin in radians a second. It stays zero for a static body, and with `fixed_rotation`."""
        state = self._state
        return state.start.angular_velocity if state.start else state.live().angular_velocity()

    @angular_velocity.setter
    def angular_velocity(self, spin: float) -> None:
        self._set_motion("angular_velocity", checks.number("angular_velocity", spin), access.SET_SPIN)

    def _set_motion(self, name: str, value: Any, kind: int) -> None:
        state = self._state
        if state.start:
            state.start = state.start._replace(**{name: value})
        else:
            (state.rigid or state.live()).edit(kind, value)

    @property
    def layer(self) -> Layer:
        """The layer that the body's `LayerMembership` names, or else the world's default layer."""
        if self._state.start:
            self._state.live()
        return self._state.layer

    @layer.setter
    def layer(self, layer: Layer) -> None:
        self._state.world().set_component(self._state, LayerMembership, moved(self.get(LayerMembership), layer))

    @property
    def shape(self) -> Shape | None:
        """The body's `Shape`, or None if it has none."""
        self._state.live()
        return self._state.shape

    @shape.setter
    def shape(self, shape: Shape | None) -> None:
        if shape is not None and not isinstance(shape, Shape):
            raise checks.refuse("shape", "a Shape, such as Shape(Circle(0.5)), or None", shape)
        self._state.world().set_component(self._state, Shape, shape)

    def set_tiles(self, changes: Mapping[tuple[int, int], float]) -> None:
        """Give new numbers to some cells of the body's one `TileGrid`, as in `{(row, col): 0}` to dig one out.

        The body gets a new `shape`, and other bodies keep the old one. On a static body, the time that this takes
        depends on the cells that change and not on the size of the grid.
        """
        self.shape = with_tiles(self.shape, changes)

    @property
    def user_data(self) -> Any:
        """The value in the body's `UserData`, or None if it has none. Setting it gives the body a new `UserData`."""
        state = self._state
        if state.start:
            sync_current_context()
        return None if state.data is None else state.data.value

    @user_data.setter
    def user_data(self, value: Any) -> None:
        state = self._state
        world = state.world()
        # Other entities may share the old component, so it is left as it is.
        old = world.component_of(state, UserData)
        is_subclass = isinstance(old, UserData) and type(old) is not UserData
        world.set_component(state, UserData, replaced(old, value=value) if is_subclass else UserData(value))

    def get(self, component_type: type[Component]) -> Component | None:
        """Return the component of this type on the body's entity, or None. It works in any esper context."""
        return self._state.world().component_of(self._state, component_type)

    @property
    def sleeping(self) -> bool:
        """Whether the body is at rest and costing no time, in a world with `sleep=True`."""
        return self._state.live().sleeping()

    def wake(self) -> None:
        """Wake the body, and whatever sleeps against it."""
        self._state.live().wake()

    @property
    def bounds(self) -> Bounds:
        """The `left`, `bottom`, `right` and `top` of the box around all the body's parts, in world coordinates."""
        return self._state.live().bounds()

    @property
    def touching(self) -> list[Body]:
        """The bodies in solid or sensor contact with this one, in creation order."""
        return self._state.world().touching(self._state)

    @property
    def contacts(self) -> list[Contact]:
        """The body's solid contacts now, with itself as `a`: one for each body and direction that touches it."""
        return self._state.world().contacts(self._state)

    @property
    def joints(self) -> list[Joint]:
        """The joints that the body is an end of, in creation order."""
        return self._state.world().joints(self._state)

    @property
    def render_position(self) -> Vec2:
        """Where to draw the body: `World.alpha` of the way through the last step. A teleport is not blended."""
        return (self._state.rigid or self._state.live()).blended_position()

    @property
    def render_angle(self) -> float:
        """The angle in radians to draw the body at, blended as `render_position` is."""
        return (self._state.rigid or self._state.live()).blended_angle()

    def to_world(self, point: PointLike) -> Vec2:
        """Return a point of the body's frame in world coordinates."""
        return self._state.live().to_world(checks.point("point", point))

    def to_local(self, point: PointLike) -> Vec2:
        """Return a world point in the body's frame."""
        return self._state.live().to_local(checks.point("point", point))

    def velocity_at(self, point: PointLike) -> Vec2:
        """Return the velocity of a world point that moves with the body."""
        return self._state.live().velocity_at(checks.point("point", point))

    def move_to(self, position: PointLike, angle: float | None = None) -> None:
        """Send a kinematic body to a pose, evenly over the next `step` or `advance` that takes a step. It stops there.

        Unlike a teleport, it carries and pushes on its way. In a system, the move takes that one step. Without an
        `angle` the body keeps its spin, and with one it turns through the whole difference.
        """
        rigid, goal = self._state.live(), checks.point("position", position)
        if not rigid.edit(access.MOVE_TO, goal, None if angle is None else checks.number("angle", angle)):
            raise cannot_move_to(repr(self))

    def apply_impulse(self, impulse: PointLike, point: PointLike | None = None) -> None:
        """Change a dynamic body's velocity at once, by an impulse at a world point, by default its centre of mass.

        It acts on a character too, and does nothing to any other body.
        """
        if not self._push(access.ADD_IMPULSE, "impulse", impulse, point):
            raise checks.refuse("impulse", f"small enough to leave speeds within ±{checks.LIMIT:g}", impulse)

    def apply_force(self, force: PointLike, point: PointLike | None = None) -> None:
        """Push a dynamic body or a character at a world point, by default its centre of mass.

        The force lasts for the time that the next `step` or `advance` covers. In a system, it lasts for that one step.
        """
        self._push(access.ADD_FORCE, "force", force, point)

    def _push(self, kind: int, name: str, push: PointLike, point: PointLike | None) -> bool:
        rigid, vector = self._state.rigid or self._state.live(), checks.point(name, push, limit=checks.FINITE)
        return rigid.edit(kind, vector, None if point is None else checks.point("point", point))

    def apply_torque(self, torque: float) -> None:
        """Turn a dynamic body with a torque, which lasts as long as a force does."""
        self._state.live().edit(access.ADD_TORQUE, checks.number("torque", torque, -checks.FINITE, checks.FINITE))

    def __repr__(self) -> str:
        state = self._state
        words = ["Body", str(state.id or "(new)"), *([repr(state.options.name)] if state.options.name else [])]
        return f"<{' '.join(words)}{f' (entity {state.entity})' if state.entity else ''}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = self._state
        if state.link is not None:
            return *state.link.reduce("body", state.id), None if type(self) is Body else self.__getstate__() or None
        kept = () if state.start else ("id", "entity", "generation", "layer", "data")
        *making, remains = state.reduce_stale() or (_blank_body, (type(self),), {})
        saved = {
            "arguments": state.options._asdict() | (state.start._asdict() if state.start else {}),
            "remains": {name: getattr(state, name) for name in kept} | remains,
            "attributes": self.__getstate__(),
        }
        return *making, saved

    def __setstate__(self, state: Any) -> None:
        if not hasattr(self, "_state"):
            Body.__init__(self)
        if self._state.link is not None:
            return set_attributes(self, state)
        saved = released_pickles.body_state(state)
        made = Body(**saved["arguments"])._state
        self._state.options, self._state.start = made.options, None if saved["remains"] else made.start
        set_attributes(self._state, saved["remains"])
        return set_attributes(self, saved["attributes"])

    @property
    def _character(self) -> object:
        """Pickles find a live character by this name."""
        return next(each for kind, each in self._state.extras.items() if kind.__name__ == "Character")


# The kernel answers these for a live body, without their getters. So those may do no more than read its row.
quick.read_rows_directly(
    Body, BodyState, Rigid, "position", "angle", "velocity", "angular_velocity", "render_position", "render_angle"
)

state_of: Callable[[Body], BodyState] = attrgetter("_state")
"""The library's own way from a body to its state."""


def cannot_move_to(name: str) -> InvalidValueError:
    """Return the error for a body that has refused a goal."""
    return InvalidValueError(
        f"move_to needs a kinematic body that is no character, and {name} is not one; "
        "set its position to teleport it, or pull it with a Drag"
    )


def _blank_body(kind: type[Body]) -> Body:
    """A joint in the same pickle may need the body's state before the body has been filled in."""
    body = object.__new__(kind)
    Body.__init__(body)
    return body
