"""Puts what a decoded scene describes into a world."""

import copy
import itertools
import math
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec.structs import asdict

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.character import Character, character_state_of
from ecs_physics.components.character_state import Intent
from ecs_physics.components.joints.arguments import world_point
from ecs_physics.components.joints.joint import Joint, arguments_declared_by, joint_state_of, make_joint
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core import checks
from ecs_physics.core.elementary import length
from ecs_physics.core.fields import FIELD_KINDS
from ecs_physics.core.geometry.base import GEOMETRY_KINDS, Geometry
from ecs_physics.core.layers import LAYER_COUNT
from ecs_physics.core.level_object import LevelObject
from ecs_physics.core.vectors import Point, Vec2, unit
from ecs_physics.engine.joints import Frame
from ecs_physics.persistence.piece_budget import check_pieces
from ecs_physics.persistence.scene import level_objects, types
from ecs_physics.persistence.scene.faults import Fault, Within, quoted
from ecs_physics.persistence.scene.names import Names, SceneLayers
from ecs_physics.persistence.scene.user_data import UserDataCheck
from ecs_physics.runtime.simulation import Simulation
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import LARGEST

_FURTHEST_REST = 4 * checks.LIMIT
"""A rest state is a difference of two poses."""


class _Closable(Protocol):
    def close(self) -> None: ...


AnyWorld = TypeVar("AnyWorld", bound=_Closable)


def new_world(
    scene: types.Scene, make: Callable[..., AnyWorld], simulation_of: Callable[[AnyWorld], Simulation]
) -> AnyWorld:
    """Make the world that a scene describes. One that cannot be completed is closed."""
    with Within("world"):
        world = make(**{key: value for key, value in _arguments(scene.world).items() if value is not None})
    try:
        _Builder(simulation_of(world), scene, None).run()
    except BaseException:
        world.close()
        raise
    return world


def add(simulation: Simulation, scene: types.Scene, offset: Point, rehearsal: Simulation) -> list[Body]:
    """Add a scene to a world, and return its bodies. It is first built in an empty one, so a fault changes nothing."""
    registry = simulation.registry
    stated, own = scene.world.length_unit, registry.space.settings.length_unit
    if stated is not None and not math.isclose(stated, own):
        cause = f"the file has {stated:g} units to the metre, and the world has {own:g}"
        raise Fault(f"{cause}; add it to a World(length_unit={stated:g}), or use World.load", "world", "length_unit")
    _Builder(rehearsal, scene, offset).run()
    _renumber_groups(scene.bodies, registry)
    for index, body in enumerate(scene.bodies):
        if body.name in registry.names:
            raise Fault(f"the name {quoted(body.name)} is in use in the world already", "bodies", index, "name")
    new_layers = rehearsal.registry.layers.by_name.keys() - registry.layers.by_name.keys()
    if len(new_layers) > (free := LAYER_COUNT - len(registry.layers.by_name)):
        raise Fault(f"it needs {len(new_layers)} more layer(s), and the world has room for {free}", "layers")
    before = simulation.capture()
    try:
        return _Builder(simulation, scene, offset).run()
    except BaseException:  # Only an interrupt or a lack of memory is left.
        simulation.restore(*before, False)
        raise


def _renumber_groups(entries: list[types.Body], registry: Registry) -> None:
    """Give each of a scene's collision groups that the world has already the lowest number that neither has."""
    if own := {entry.collision_group for entry in entries if entry.collision_group is not None}:
        used = {body.options.collision_group for body in registry.bodies.by_id.values()}
        free = (number for number in itertools.count(1) if number not in used and number not in own)
        numbers: dict[int | None, int] = dict(zip(sorted(own.intersection(used)), free, strict=False))
        for entry in entries:
            entry.collision_group = numbers.get(entry.collision_group, entry.collision_group)


class _Builder:
    def __init__(self, simulation: Simulation, scene: types.Scene, offset: Point | None) -> None:
        self._simulation, self._scene, self._offset = simulation, scene, offset
        self._layers = SceneLayers(simulation.registry.layers, scene.layers)
        self._bodies: list[Body] = []
        self._named: dict[str, Body] = {}
        self._body_names = Names("body", self._named)
        self._shapes: dict[bytes, Shape] = {}
        self._user_data = UserDataCheck()

    def run(self) -> list[Body]:
        scene, collisions = self._scene, self._simulation.collisions
        # Before the bodies, since each change of the matrix looks at them all.
        for index, names in enumerate(scene.no_collision):
            with Within("no_collision", index):
                collisions.set_layer_collision(self._layers.find(names[0], 0), self._layers.find(names[1], 1), False)
        for index, entry in enumerate(scene.layer_materials):
            with Within("layer_materials", index):
                with Within("layers"):
                    layers = self._layers.find(entry.layers[0], 0), self._layers.find(entry.layers[1], 1)
                collisions.set_layer_material(*layers, friction=entry.friction, restitution=entry.restitution)
        shapes = {}
        for name, shape in scene.shapes.items():
            with Within("shapes", name):
                shapes[name] = self._shape(shape)
        named_shapes = Names("shape", shapes, 'list it in "shapes"')
        body_shapes = []
        for index, body in enumerate(scene.bodies):
            with Within("bodies", index):
                body_shapes.append(self._shape_of(body, named_shapes))
        with Within("bodies"):
            check_pieces(body_shapes)
        for index, body in enumerate(scene.bodies):
            with Within("bodies", index):
                self._bodies.append(self._spawn(body, body_shapes[index]))
        for index, (a, b) in enumerate(scene.no_body_collision):
            with Within("no_body_collision", index):
                collisions.set_body_collision(self._body(a, 0), self._body(b, 1), False)
        for index, joint in enumerate(scene.joints):
            with Within("joints", index):
                self._connect(joint)
        return self._bodies

    def _moved(self, point: Point) -> Point:
        return point if self._offset is None else (point[0] + self._offset[0], point[1] + self._offset[1])

    def _shape_of(self, entry: types.Body, named_shapes: Names[Shape]) -> Shape | None:
        if entry.shape is None:
            return None
        if isinstance(entry.shape, str):
            return named_shapes.find(entry.shape, "shape")
        with Within("shape"):
            return self._shape(entry.shape)

    def _spawn(self, entry: types.Body, shape: Shape | None) -> Body:
        arguments = asdict(entry)
        for key in ("layer", "user_data", "level_objects", "character", "shape"):
            del arguments[key]
        arguments["position"] = self._moved(entry.position)
        body = Body(**arguments)
        components: list[object] = [body]
        if entry.name is not None and (namesake := self._named.setdefault(entry.name, body)) is not body:
            raise Fault(f"the name {quoted(entry.name)} is that of bodies[{self._bodies.index(namesake)}] too", "name")
        if shape is not None:
            components.append(shape)
        if entry.layer is not None:
            components.append(LayerMembership(self._layers.find(entry.layer, "layer")))
        if entry.user_data is not msgspec.UNSET or entry.level_objects:
            components.append(UserData(self._user_data_of(entry)))
        if entry.character is not None:
            with Within("character"):
                components.append(_character(entry.character, self._scene.version))
        return self._simulation.lifecycle.spawn(tuple(components))

    def _user_data_of(self, entry: types.Body) -> object:
        value = None if entry.user_data is msgspec.UNSET else entry.user_data
        with Within("user_data"):
            self._user_data.add(value)
        holder = [copy.deepcopy(value) if entry.level_objects else value]
        for index, each in enumerate(entry.level_objects):
            with Within("level_objects", index):
                with Within("properties"):
                    self._user_data.add(each.properties)
                level_objects.put(holder, each.at, _level_object(each))
        return holder[0]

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
                    parts.append(self._shape(part) if inner else _geometry(part))
            if entry.layer is not None:
                material["layer"] = self._layers.find(entry.layer, "layer")
            if entry.field is not None:
                with Within("field"):
                    material["field"] = FIELD_KINDS[_tag(entry.field)](**asdict(entry.field))
            self._shapes[key] = Shape(*parts, **material)
        return self._shapes[key]

    def _body(self, name: str | int, step: str | int) -> Body:
        if isinstance(name, str):
            return self._body_names.find(name, step)
        if not 0 <= name < len(self._bodies):
            raise Fault(f"no body has the index {quoted(name)}; there are {len(self._bodies)}, counted from 0", step)
        return self._bodies[name]

    def _connect(self, entry: types.AnyJoint) -> None:
        arguments, declared = _arguments(entry, "a", "b", "rest", "on"), arguments_declared_by(_tag(entry))
        arguments |= {
            name: self._moved(at) for name, at in arguments.items() if at and declared[name].check is world_point
        }
        a, b = self._body(entry.a, "a"), entry.b if isinstance(entry, types.Coupling) else None
        joint = make_joint(_tag(entry), a, None if b is None else self._body(b, "b"), arguments)
        with Within("rest"):
            frame = None if entry.rest is None else _frame(entry.rest, joint)
        if frame and b is None:
            frame = frame._replace(anchor_b=self._moved(frame.anchor_b))
        if frame and entry.rest and entry.rest.saved_for:
            edited = [key for key, value in entry.rest.saved_for.items() if getattr(entry, key, value) != value]
            anew = joint_state_of(joint).measure()
            frame = frame._replace(
                **{part: getattr(anew, part) for key in edited for part in types.MEASURED_FROM.get(key, ())}
            )
        host = None if entry.on is None else state_of(self._body(entry.on, "on"))
        self._simulation.joints.connect(joint, frame, host)


def _geometry(entry: types.Kind) -> Geometry:
    arguments = asdict(entry)
    if isinstance(entry, types.TileGrid):
        tiles = arguments["tiles"] = {}
        for index, tile in enumerate(entry.tiles or ()):
            with Within("tiles", index):
                if tile.number in tiles:
                    raise Fault(f"another tile has the number {tile.number}")
                tiles[tile.number] = []
                for place, part in enumerate(tile.parts):
                    with Within("parts", place):
                        tiles[tile.number].append(_geometry(part))
    return GEOMETRY_KINDS[_tag(entry)](**arguments)


def _level_object(entry: types.LevelObject) -> LevelObject:
    geometries = []
    for index, part in enumerate(entry.geometries):
        with Within("geometries", index):
            geometries.append(_geometry(part))
    pose = Vec2(*checks.point("position", entry.position)), checks.number("angle", entry.angle)
    return LevelObject(entry.layer_name, entry.id, entry.name, entry.type, entry.properties, *pose, tuple(geometries))


def _tag(entry: types.Entry) -> str:
    return str(entry.__struct_config__.tag)


def _arguments(entry: types.Entry, *left_out: str) -> dict[str, Any]:
    """A constructor's arguments, with infinity for "inf"."""
    return {key: _unspelled(value) for key, value in asdict(entry).items() if key not in left_out}


def _unspelled(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_unspelled, value))
    return float(value) if isinstance(value, str) else value


def _character(entry: types.Character, version: int) -> Character:
    character = Character(
        **_arguments(entry, "move", "rise", "knock_back", "inherited_velocity", "carried_velocity", "walk")
    )
    intent = Intent(
        checks.point("move", entry.move),
        0.0 if entry.rise is msgspec.UNSET else checks.number("rise", entry.rise),
        checks.point("knock_back", entry.knock_back),
        inherited=checks.point("inherited_velocity", entry.inherited_velocity),
        carried=checks.point("carried_velocity", entry.carried_velocity),
        walk=checks.point("walk", entry.walk),
    )
    # Before version 3, a saved character that only rode a platform had a velocity and no `rise`.
    if version < 3 or entry.rise is not msgspec.UNSET or intent != Intent(intent.move):
        character_state_of(character).start_with(intent)
    else:
        character.move = intent.move
    return character


def _frame(rest: types.Rest, joint: Joint) -> Frame:
    axis = checks.direction("axis", rest.axis)
    return Frame(
        checks.point("anchor_a", rest.anchor_a, limit=_FURTHEST_REST),
        checks.point("anchor_b", rest.anchor_b, limit=_FURTHEST_REST),
        axis if abs(length(*axis) - 1) < 1e-12 else unit(axis),  # Scaling it again would change the last bits.
        checks.number("angle", rest.angle, -LARGEST, LARGEST),
        getattr(joint, "length", 0.0),
    )
