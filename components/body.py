"""The component that makes an entity take part in physics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from ecs_physics.components.body_handle import BodyHandle
from ecs_physics.components.body_options import checked_option, checked_options
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.option import Option
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core import checks
from ecs_physics.core.handles import stale
from ecs_physics.core.host import sync_current_context
from ecs_physics.core.memo import new
from ecs_physics.core.motion import Motion
from ecs_physics.core.vectors import Point, PointLike, Vec2, unit
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.rigid import Bounds, Kinematics, Rigid

if TYPE_CHECKING:
    from ecs_physics.core.events import Contact
    from ecs_physics.core.layers import Layer

Component = TypeVar("Component")

_ORIGIN = (0.0, 0.0)


class Body(BodyHandle):
    """Where an entity is and how it moves. Each argument is also a settable property.

    Once in a world, the component is the body's live handle, and reads and writes the simulation directly.
    After it is destroyed it still answers `alive`, `id`, `entity`, `generation`, `name`, `layer` and `user_data`;
    every other use raises `StaleHandleError`.

    >>> from ecs_physics import World
    >>> world = World(gravity=(0, 0))
    >>> body = world.spawn(Body(mass=2))
    >>> body.apply_impulse((6, 0))
    >>> body.velocity
    Vec2d(3.0, 0.0)
    """

    __slots__ = ()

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
    ) -> None:
        options = checked_options(
            motion, mass, fixed_rotation, gravity_scale, linear_damping, angular_damping, bullet, name
        )
        start = (
            checks.point("position", position),
            checks.number("angle", angle),
            _ORIGIN if velocity is _ORIGIN else checks.point("velocity", velocity),
            checks.number("angular_velocity", angular_velocity),
        )
        BodyHandle.__init__(self, options, new(Kinematics, start))

    fixed_rotation = Option[bool]("Whether nothing can make it turn. Setting `angle` still does.")
    gravity_scale = Option[float]("The share of the world's gravity that acts on it.")
    linear_damping = Option[float]("A rate per second: speed falls as `exp(-linear_damping * t)`.")
    angular_damping = Option[float]("As `linear_damping`, for its spin.")
    bullet = Option[bool]("Whether it is swept against dynamic bodies and sensors too, as well as against walls.")
    name = Option[str | None]("Unique among a world's live bodies; `World.body` finds it.")

    def _get_option(self, name: str) -> Any:
        if self._rigid is None and self._start is None and name != "name":
            raise stale(self)
        return getattr(self._options, name)

    def _set_option(self, name: str, value: object) -> None:
        options = self._options._replace(**{name: checked_option(name, value)})
        if self._start is None:
            self._live_host().set_options(self, options)
        else:
            self._options = options

    @property
    def motion(self) -> Motion:
        """Static, kinematic or dynamic."""
        return Motion(self._get_option("motion"))

    @motion.setter
    def motion(self, motion: Motion | str) -> None:
        self._set_option("motion", motion)

    @property
    def mass(self) -> float:
        """In kilograms. Set to None, it comes from the solid shapes' area and density, or is 1 if there is none."""
        if self._start:
            sync_current_context()
        return (self._options.mass or 1.0) if self._start else self._live().dynamics.mass

    @mass.setter
    def mass(self, mass: float | None) -> None:
        self._set_option("mass", mass)

    @property
    def moment(self) -> float:
        """Its resistance to turning about its centre of mass. Infinite with `fixed_rotation`."""
        return self._live().dynamics.moment

    @property
    def position(self) -> Vec2:
        """Of its origin. Setting it teleports the body, and queries see that at once."""
        return Vec2(*self._start.position) if self._start else (self._rigid or self._live()).position()

    @position.setter
    def position(self, position: PointLike) -> None:
        self._set_state("position", checks.point("position", position), Rigid.set_position)

    @property
    def angle(self) -> float:
        """In radians, counter-clockwise when y is up. It is not wrapped."""
        return self._start.angle if self._start else (self._rigid or self._live()).angle()

    @angle.setter
    def angle(self, angle: float) -> None:
        self._set_state("angle", checks.number("angle", angle), Rigid.set_angle)

    @property
    def velocity(self) -> Vec2:
        """Of its centre of mass. A static body's stays zero.

        Setting a character's ends its knock-back and sets its speed against gravity; walking is for `Character.move`.
        """
        return Vec2(*self._start.velocity) if self._start else (self._rigid or self._live()).velocity()

    @velocity.setter
    def velocity(self, velocity: PointLike) -> None:
        self._set_state("velocity", checks.point("velocity", velocity), Rigid.set_velocity)
        if self._character is not None:
            gravity = Vec2(*self._live().space.gravity) * self._options.gravity_scale
            rise = -self.velocity.dot(unit(gravity)) if any(gravity) else 0.0
            self._character._intent = self._character._intent._replace(rise=rise, knock=_ORIGIN)

    @property
    def angular_velocity(self) -> float:
        """In radians a second. It stays zero for a static body, and with `fixed_rotation`."""
        return self._start.angular_velocity if self._start else self._live().angular_velocity()

    @angular_velocity.setter
    def angular_velocity(self, spin: float) -> None:
        self._set_state("angular_velocity", checks.number("angular_velocity", spin), Rigid.set_angular_velocity)

    def _set_state(self, name: str, value: Any, setter: Any) -> None:
        if self._start:
            self._start = self._start._replace(**{name: value})
        else:
            setter(self._rigid or self._live(), value)

    @property
    def layer(self) -> Layer:
        """The layer that its `LayerMembership` names, or the world's default one."""
        if self._layer is None:
            self._live()
        return self._layer  # type: ignore[return-value]

    @layer.setter
    def layer(self, layer: Layer) -> None:
        self._live_host().set_component(self, LayerMembership, LayerMembership(layer))

    @property
    def shape(self) -> Shape | None:
        """Its `Shape`, if it has one."""
        self._live()
        return self._shape

    @shape.setter
    def shape(self, shape: Shape | None) -> None:
        if shape is not None and type(shape) is not Shape:
            raise checks.refuse("shape", "a Shape, such as Shape(Circle(0.5)), or None", shape)
        self._live_host().set_component(self, Shape, shape)

    @property
    def user_data(self) -> Any:
        """The value in its `UserData`, or None."""
        if self._start:
            sync_current_context()
        return None if self._data is None else self._data.value

    @user_data.setter
    def user_data(self, value: Any) -> None:
        host = self._live_host()
        if self._data is None:
            host.set_component(self, UserData, UserData(value))
        else:
            self._data.value = value

    def get(self, component_type: type[Component]) -> Component | None:
        """The component of this type on its entity, or None. It works in any esper context."""
        return self._live_host().component_of(self, component_type)

    @property
    def sleeping(self) -> bool:
        """Whether it is at rest and costing no time, in a world with `sleep=True`."""
        return self._live().sleeping()

    def wake(self) -> None:
        """Wake it, and whatever sleeps against it."""
        self._live().wake()

    @property
    def bounds(self) -> Bounds:
        """The `left`, `bottom`, `right` and `top` of the box around all its parts, in world coordinates."""
        return self._live().bounds()

    @property
    def touching(self) -> list[Body]:
        """The bodies in solid or sensor contact with it, in creation order."""
        return self._live_host().touching(self)

    @property
    def contacts(self) -> list[Contact]:
        """Its solid contacts now, with itself as `a`: one for each body and direction that it is touched from."""
        return self._live_host().contacts(self)

    @property
    def render_position(self) -> Vec2:
        """Where to draw it: `World.alpha` of the way through the last step. A teleport is not blended."""
        return (self._rigid or self._live()).blended_position()

    @property
    def render_angle(self) -> float:
        """The angle to draw it at, blended as `render_position` is."""
        return (self._rigid or self._live()).blended_angle()

    def to_world(self, point: PointLike) -> Vec2:
        """A point of the body's frame in world coordinates."""
        return self._live().to_world(checks.point("point", point))

    def to_local(self, point: PointLike) -> Vec2:
        """A world point in the body's frame."""
        return self._live().to_local(checks.point("point", point))

    def velocity_at(self, point: PointLike) -> Vec2:
        """The velocity of a world point that moves with the body."""
        return self._live().velocity_at(checks.point("point", point))

    def apply_impulse(self, impulse: PointLike, point: PointLike | None = None) -> None:
        """Change a dynamic body's velocity at once. Both are in world coordinates; the default point is its centre."""
        rigid, (x, y) = self._live(), checks.point("impulse", impulse, limit=checks.FINITE)
        twist = _twist(rigid, (x, y), point)
        if rigid.dynamics.motion == DYNAMIC:
            (vx, vy), (_, mass, moment, *_) = rigid.velocity(), rigid.dynamics
            vx, vy, spin = vx + x * (1 / mass), vy + y * (1 / mass), rigid.angular_velocity() + twist * (1 / moment)
            if not all(abs(speed) <= checks.LIMIT for speed in (vx, vy, spin)):
                raise checks.refuse("impulse", f"small enough to leave speeds within ±{checks.LIMIT:g}", impulse)
            rigid.set_velocity((vx, vy))
            rigid.set_angular_velocity(spin)

    def apply_force(self, force: PointLike, point: PointLike | None = None) -> None:
        """Push a dynamic body for the time that the next `step` or `advance` covers; in a system, for that step."""
        rigid, (x, y) = self._live(), checks.point("force", force, limit=checks.FINITE)
        self._live_host().push(self, x, y, _twist(rigid, (x, y), point))

    def apply_torque(self, torque: float) -> None:
        """Turn a dynamic body, for as long as a force would last."""
        self._live_host().push(self, 0.0, 0.0, checks.number("torque", torque, -checks.FINITE, checks.FINITE))


def _twist(rigid: Rigid, push: Point, point: PointLike | None) -> float:
    """The moment of a push at a world point about the centre of mass."""
    if point is None:
        return 0.0
    (x, y), centre = checks.point("point", point), rigid.centre_of_mass()
    return (x - centre.x) * push[1] - (y - centre.y) * push[0]
