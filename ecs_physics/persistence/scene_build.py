"""Makes the world that a decoded scene describes."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec.structs import asdict

from ecs_physics.components.body import Body
from ecs_physics.components.character import Character, Intent
from ecs_physics.components.joints import JOINT_TYPES, Drag, Joint
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core import checks, geometry
from ecs_physics.core.vectors import unit
from ecs_physics.engine.joints import Frame
from ecs_physics.persistence import scene_types as types
from ecs_physics.persistence.scene_faults import Fault, Within, quoted
from ecs_physics.persistence.scene_names import Names, SceneLayers
from ecs_physics.persistence.scene_user_data import UserDataCheck
from ecs_physics.systems.simulation import Simulation

_FURTHEST_REST = 4 * checks.LIMIT
"""A rest state is a difference of two poses."""


class SceneWorld(Protocol):
    """What loading needs of a `World`."""

    _simulation: Simulation

    def close(self) -> None:
        """Free it."""


AnyWorld = TypeVar("AnyWorld", bound=SceneWorld)


def build(scene: types.Scene, world_class: Callable[..., AnyWorld]) -> AnyWorld:
    """A new world. One that cannot be completed is closed."""
    settings = {key: value for key, value in _arguments(scene.world).items() if value is not None}
    with Within("world"):
        world = world_class(**settings)
    try:
        _Builder(world._simulation, scene).run()
    except BaseException:
        world.close()
        raise
    return world


class _Builder:
    def __init__(self, simulation: Simulation, scene: types.Scene) -> None:
        self._simulation, self._scene = simulation, scene
        self._layers = SceneLayers(simulation.registry.layers, scene.layers)
        self._bodies: list[Body] = []
        self._body_names = Names("body", simulation.registry.names)
        self._shapes: dict[bytes, Shape] = {}
        self._user_data = UserDataCheck()

    def run(self) -> None:
        scene, collisions = self._scene, self._simulation.collisions
        # Before the bodies, since each change of the matrix looks at them all.
        for index, names in enumerate(scene.no_collision):
            with Within("no_collision", index):
                collisions.set_layer_collision(self._layers.find(names[0], 0), self._layers.find(names[1], 1), False)
        shapes = {}
        for name, shape in scene.shapes.items():
            with Within("shapes", name):
                shapes[name] = self._shape(shape)
        named_shapes = Names("shape", shapes, 'list it in "shapes"')
        for index, body in enumerate(scene.bodies):
            with Within("bodies", index):
                self._bodies.append(self._spawn(body, named_shapes))
        for index, (a, b) in enumerate(scene.no_body_collision):
            with Within("no_body_collision", index):
                collisions.set_body_collision(self._body(a, 0), self._body(b, 1), False)
        for index, joint in enumerate(scene.joints):
            with Within("joints", index):
                self._connect(joint)

    def _spawn(self, entry: types.Body, named_shapes: Names[Shape]) -> Body:
        arguments = asdict(entry)
        for key in ("layer", "user_data", "character", "shape"):
            del arguments[key]
        components: list[object] = [Body(**arguments)]
        if entry.name is not None and (namesake := self._simulation.registry.names.get(entry.name)):
            raise Fault(f"the name {quoted(entry.name)} is that of bodies[{self._bodies.index(namesake)}] too", "name")
        if isinstance(entry.shape, str):
            components.append(named_shapes.find(entry.shape, "shape"))
        elif entry.shape is not None:
            with Within("shape"):
                components.append(self._shape(entry.shape))
        if entry.layer is not None:
            components.append(LayerMembership(self._layers.find(entry.layer, "layer")))
        if entry.user_data is not msgspec.UNSET:
            with Within("user_data"):
                self._user_data.add(entry.user_data)
            components.append(UserData(entry.user_data))
        if entry.character is not None:
            with Within("character"):
                components.append(_character(entry.character))
        return self._simulation.lifecycle.spawn(tuple(components))

    def _shape(self, entry: types.Shape | types.InnerShape) -> Shape:
        """Equal entries give one `Shape`, which is checked and compiled once."""
        try:
            key = msgspec.json.encode(entry)
        except UnicodeEncodeError as error:
            raise Fault(f"a layer's name is not valid Unicode: {error.reason}") from None
        if key not in self._shapes:
            material, parts = asdict(entry), list[Any]()
            for index, part in enumerate(material.pop("parts")):
                with Within("parts", index):
                    inner = isinstance(part, types.InnerShape)
                    parts.append(self._shape(part) if inner else getattr(geometry, type(part).__name__)(**asdict(part)))
            if entry.layer is not None:
                material["layer"] = self._layers.find(entry.layer, "layer")
            self._shapes[key] = Shape(*parts, **material)
        return self._shapes[key]

    def _body(self, name: str | int, step: str | int) -> Body:
        if isinstance(name, str):
            return self._body_names.find(name, step)
        if not 0 <= name < len(self._bodies):
            raise Fault(f"no body has the index {quoted(name)}; there are {len(self._bodies)}, counted from 0", step)
        return self._bodies[name]

    def _connect(self, entry: types.AnyJoint) -> None:
        arguments = _arguments(entry, "a", "b", "rest", "target")
        arguments["a"] = self._body(entry.a, "a")
        if isinstance(entry, types.Coupling):
            arguments["b"] = None if entry.b is None else self._body(entry.b, "b")
        joint = JOINT_TYPES[str(entry.__struct_config__.tag)](**arguments)
        if isinstance(joint, Drag) and isinstance(entry, types.Drag) and entry.target:
            joint.target = entry.target
        with Within("rest"):
            frame = None if entry.rest is None else _frame(entry.rest, joint)
        self._simulation.joints.connect(joint, frame)


def _arguments(entry: types.Entry, *left_out: str) -> dict[str, Any]:
    """A constructor's arguments, with infinity for "inf"."""
    return {key: _unspelled(value) for key, value in asdict(entry).items() if key not in left_out}


def _unspelled(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_unspelled, value))
    return float(value) if isinstance(value, str) else value


def _character(entry: types.Character) -> Character:
    character = Character(**_arguments(entry, "move", "rise", "knock_back"))
    character._intent = Intent(
        checks.point("move", entry.move),
        checks.number("rise", entry.rise),
        checks.point("knock_back", entry.knock_back),
    )
    return character


def _frame(rest: types.Rest, joint: Joint) -> Frame:
    axis = checks.direction("axis", rest.axis)
    return Frame(
        checks.point("anchor_a", rest.anchor_a, limit=_FURTHEST_REST),
        checks.point("anchor_b", rest.anchor_b, limit=_FURTHEST_REST),
        axis if abs(abs(complex(*axis)) - 1) < 1e-12 else unit(axis),  # Scaling it again would change the last bits.
        checks.number("angle", rest.angle, -_FURTHEST_REST, _FURTHEST_REST),
        getattr(joint, "length", 0.0),
    )
