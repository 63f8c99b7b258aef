"""The scene format. Files are decoded into these types, and the JSON Schema is generated from them.

Each version has only added keys to the one before, so the same types read them all.

The keys of options, materials and joints follow from their declarations. Editors show the docstrings.
 Ranges are left to the constructors, so that a file and a call are refused alike.
"""

import functools
import inspect
import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, TypeVar, cast, get_type_hints

from msgspec import NODEFAULT, UNSET, Meta, Struct, UnsetType, defstruct, field

from ecs_physics.components import joints
from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.joints.joint import JOINT_KINDS, arguments_declared_by
from ecs_physics.core import material
from ecs_physics.core.declarations import Check, declarations_of
from ecs_physics.core.errors import InvalidValueError

VERSION = 3

Pair: TypeAlias = tuple[float, float]
Unbounded: TypeAlias = float | Literal["inf", "-inf"]
BodyName: TypeAlias = Annotated[str | int, Meta(description="A body's name, or its index in `bodies`, from 0.")]

ZERO = (0.0, 0.0)


class Entry(Struct, forbid_unknown_fields=True, gc=False):
    """An object in a scene file."""


AnyEntry = TypeVar("AnyEntry", bound=Entry)


def with_keys_of(record: Any) -> Callable[[type[AnyEntry]], type[AnyEntry]]:
    """Give a type a key for each field that a record declares, but for those that the type has already."""

    def extended(base: type[AnyEntry]) -> type[AnyEntry]:
        hints = get_type_hints(record)
        keys = [
            (name, Annotated[hints[name], Meta(description=declared.doc)], record._field_defaults[name])
            for name, declared in declarations_of(record).items()
            if name not in base.__struct_fields__
        ]
        made = defstruct(base.__name__, keys, bases=(base,), kw_only=True, namespace={"__doc__": base.__doc__})
        return cast(type[AnyEntry], made)

    return extended


class Kind(Entry, tag_field="type", tag=lambda name: {"TileGrid": "tile_grid"}.get(name, name.lower())):
    """An object whose `type` says what it is."""


class Circle(Kind):
    """A solid disc."""

    radius: float
    center: Pair = ZERO


class Box(Kind):
    """A rectangle around `center`, turned about it by `angle`."""

    width: float
    height: float
    center: Pair = ZERO
    angle: float = 0.0


class Capsule(Kind):
    """Everything within `radius` of the line from `a` to `b`."""

    a: Pair
    b: Pair
    radius: float


class Triangle(Kind):
    """A solid triangle, of either winding."""

    a: Pair
    b: Pair
    c: Pair


class Polygon(Kind):
    """The solid inside an outline, which may be concave, and outside its holes."""

    points: list[Pair]
    holes: tuple[list[Pair], ...] = ()


class Segment(Kind):
    """The straight line from `a` to `b`."""

    a: Pair
    b: Pair


class Chain(Kind):
    """A line through the points, and with `loop` back to the first."""

    points: list[Pair]
    loop: bool = False


class Tile(Entry):
    """What the cells with one number hold, measured from a cell's least corner."""

    number: int
    parts: list[Circle | Box | Capsule | Triangle | Polygon | Segment | Chain]


class TileGrid(Kind):
    """Rows of cells, each filled unless it is 0 or false or has a tile. The first row has the least y."""

    cells: list[list[bool | int | float]]
    size: Pair = (1.0, 1.0)
    origin: Pair = ZERO
    tiles: list[Tile] | None = None


Geometry: TypeAlias = Circle | Box | Capsule | Triangle | Polygon | Segment | Chain | TileGrid


class Gravity(Kind):
    """Another gravity for the bodies inside. `pull` is towards the body's origin, and falls beyond `radius`."""

    acceleration: Pair = ZERO
    pull: float = 0.0
    radius: float | None = None
    add: bool = False


class Fluid(Kind):
    """A fluid that buoys bodies up and drags them along."""

    density: float
    drag: float = 2.0
    flow: Pair = ZERO


@with_keys_of(material.Material)
class Material(Entry, kw_only=True):
    """What a shape is made of."""

    layer: Annotated[str | None, Meta(description="Only for a sensor: a layer other than its body's.")] = None
    field: Annotated[Gravity | Fluid | None, Meta(description="What fills the shape. It makes it a sensor.")] = None


class InnerShape(Material, tag_field="type", tag="shape"):
    """A part with a material of its own."""

    parts: list[Geometry]


class Shape(Material):
    """A body's form and material, in the body's frame."""

    parts: list[Geometry | InnerShape]


class Character(Entry):
    """Walks a kinematic body whose one solid part is a capsule, a box or a circle."""

    max_slope: float = math.pi / 4
    step_height: float | None = None
    snap: float | None = None
    push_force: Unbounded | None = None
    mass: float | None = None
    inherit: bool = False
    max_fall: Unbounded = "inf"
    corner_nudge: float = 0.0
    acceleration: Unbounded = "inf"
    air_acceleration: Unbounded = "inf"
    enabled: bool = True
    move: Pair = ZERO
    rise: (
        Annotated[float, Meta(description="Its speed against gravity. With it, its body's velocity does not throw it.")]
        | UnsetType
    ) = UNSET
    knock_back: Annotated[Pair, Meta(description="What is left of the velocity that `push` gave it.")] = ZERO
    inherited_velocity: Annotated[Pair, Meta(description="The velocity that it has from its platform.")] = ZERO
    carried_velocity: Annotated[Pair, Meta(description="What it has kept of being thrown, pushed or swung.")] = ZERO
    walk: Annotated[Pair, Meta(description="The velocity that approaches `move`, if it has an acceleration.")] = ZERO


class LevelObject(Entry, kw_only=True):
    """An object of a level, which is its body's user data or a part of that."""

    at: Annotated[
        tuple[str | int, ...], Meta(description="The keys and indices that lead to a null in `user_data`.")
    ] = ()
    layer_name: str
    id: int | str
    name: str
    type: str
    properties: dict[str, Any]
    position: Pair
    angle: float
    geometries: list[Geometry]


@with_keys_of(BodyOptions)
class Body(Entry):
    """An entity: the arguments of its Body, and its other components."""

    name: str | None = None
    motion: Literal["static", "kinematic", "dynamic"] = "dynamic"
    position: Pair = ZERO
    angle: float = 0.0
    velocity: Pair = ZERO
    angular_velocity: float = 0.0
    collision_group: int | None = None
    layer: Annotated[str | None, Meta(description='A name from `layers`. Left out, it is "default".')] = None
    user_data: Annotated[Any, Meta(description="Any JSON value.")] = UNSET
    level_objects: tuple[LevelObject, ...] = ()
    character: Character | None = None
    shape: Annotated[Shape | str | None, Meta(description="A shape, or the name of one in `shapes`.")] = None


class Rest(Entry):
    """A joint's rest state, for bodies that have moved since. Anchors are in their bodies' frames, `axis` in b's."""

    anchor_a: Pair
    anchor_b: Pair
    axis: Pair = (1.0, 0.0)
    angle: Annotated[float, Meta(description="The angle of a, less that of b.")] = 0.0
    saved_for: Annotated[
        dict[str, Pair | float] | None,
        Meta(description="The joint's keys as they were saved. One that has been edited since overrules `rest`."),
    ] = None


MEASURED_FROM = {
    "anchor": ("anchor_a", "anchor_b"), "anchor_a": ("anchor_a",), "anchor_b": ("anchor_b",), "axis": ("axis",),
    "angle": ("angle",), "ratio": ("angle",), "direction": ("axis",),
}  # fmt: skip
"""For a joint's key, the parts of its rest state that depend on it."""


class Joint(Kind, kw_only=True):
    """What every joint has."""

    a: BodyName
    collide: bool = False
    break_force: Unbounded = "inf"
    rest: Rest | None = None
    on: Annotated[str | int | None, Meta(description="The body whose esper entity the joint shares.")] = None


class Coupling(Joint, kw_only=True):
    """A joint that can have a second body."""

    b: Annotated[str | int | None, Meta(description="As `a`, or null for the world itself.")] = None


def _takes(check: Check, value: object) -> bool:
    try:
        check("", value)
    except InvalidValueError:
        return False
    return True


def _key_type(check: Check) -> Any:
    """The JSON type of the values that a joint's argument takes."""
    if _takes(check, True):
        return bool
    if _takes(check, (1.0, 2.0)):
        return tuple[Unbounded, Unbounded] if _takes(check, (-math.inf, math.inf)) else Pair
    return Unbounded if _takes(check, math.inf) else float


def _joint_type(tag: str, kind: type[joints.Joint]) -> type[Joint]:
    """A kind of joint has a key for each argument that it declares, with its constructor's default."""
    parameters, declared = inspect.signature(kind).parameters, arguments_declared_by(tag)
    base, keys = Coupling if "b" in parameters else Joint, []
    for name in dict.fromkeys([*parameters, *declared]):
        if name in declared and name not in base.__struct_fields__:
            default, hint = parameters[name].default if name in parameters else None, _key_type(declared[name].check)
            if default is None or (tag, name) == ("slider", "max_force"):  # Older files have null for no limit.
                hint |= None
            value = {inspect.Parameter.empty: NODEFAULT, math.inf: "inf"}.get(default, default)
            keys.append((name, Annotated[hint, Meta(description=declared[name].__doc__)], value))
    summary = (kind.__doc__ or "").partition("\n")[0]
    made = defstruct(kind.__name__, keys, bases=(base,), tag=tag, namespace={"__doc__": summary})
    return cast(type[Joint], made)


JOINT_TYPES = [_joint_type(tag, kind) for tag, kind in JOINT_KINDS.items()]

if TYPE_CHECKING:
    AnyJoint: TypeAlias = Joint
else:
    AnyJoint = functools.reduce(operator.or_, JOINT_TYPES)


class World(Entry):
    """The world's settings."""

    gravity: Annotated[Pair | None, Meta(description="Left out, it is [0, -9.81] times `length_unit`.")] = None
    dt: float = 1 / 60
    length_unit: Annotated[
        float | None, Meta(description="Left out, it is 1, or that of the world which the scene is added to.")
    ] = None
    iterations: int = 10
    substeps: int | None = None
    sleep: bool = False
    bounce_threshold: Unbounded | None = None
    simd: bool = True
    max_steps: int | None = None
    hit_threshold: Annotated[Unbounded | None, Meta(description="Left out, it is `length_unit`.")] = None
    threads: int | None = 1


class Layer(Entry):
    """A layer with a number from 1 to 32. Without one it takes the lowest that no other layer asks for."""

    name: str
    number: int | None = None


class LayerMaterial(Entry):
    """What the contacts between two layers have in place of their shapes' mixed values."""

    layers: tuple[str, str]
    friction: float | None = None
    restitution: float | None = None


class Scene(Entry):
    """An ecs_physics scene. Keys are the library's argument names, and omitted ones take its defaults."""

    schema: Annotated[str | None, Meta(description="For editors. It is not read.")] = field(
        name="$schema", default=None
    )
    version: Literal[1, 2, 3] = 3
    world: World = field(default_factory=World)
    layers: list[str | Layer] = []
    no_collision: Annotated[list[tuple[str, str]], Meta(description="Pairs of layers that do not collide.")] = []
    layer_materials: list[LayerMaterial] = []
    shapes: Annotated[dict[str, Shape], Meta(description="Shapes that bodies can name.")] = {}
    bodies: list[Body] = []
    no_body_collision: Annotated[
        list[tuple[BodyName, BodyName]], Meta(description="Pairs of bodies that do not collide.")
    ] = []
    joints: list[AnyJoint] = []
