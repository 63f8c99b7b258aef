"""Reads a world into a scene's plain JSON values, without those that are defaults. It changes nothing."""

import functools
import json
import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias, get_args

import msgspec
import numpy as np

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character, character_state_of
from ecs_physics.components.joints.joint import JointState
from ecs_physics.components.shape import Shape, material_of
from ecs_physics.core import checks
from ecs_physics.core.fields import plain_field
from ecs_physics.core.geometry import TileGrid
from ecs_physics.core.geometry.base import Geometry, arguments_of, tag_of
from ecs_physics.core.layers import DEFAULT_NAME, LAYER_COUNT
from ecs_physics.core.level_object import LevelObject
from ecs_physics.core.settings import EARTH, checked_gravity
from ecs_physics.persistence.piece_budget import check_pieces
from ecs_physics.persistence.scene import types
from ecs_physics.persistence.scene.faults import Fault, Place, Within, spelled
from ecs_physics.persistence.scene.level_objects import without_level_objects
from ecs_physics.persistence.scene.user_data import UserDataCheck
from ecs_physics.runtime.simulation import Simulation
from ecs_physics.storage.records import joint_record
from ecs_physics.storage.registry import Registry

Members: TypeAlias = dict[str, Any]

_TYPES = {
    kind.__struct_config__.tag: kind
    for kind in (*get_args(types.Geometry), types.Gravity, types.Fluid, *types.JOINT_TYPES)
}

_LONGEST_REPEATED_SHAPE = 200
"""Characters. A longer shape that several bodies have is written once, under a name."""


def describe(simulation: Simulation) -> Members:
    """The whole scene."""
    registry, collisions = simulation.registry, simulation.collisions
    bodies, layers = registry.bodies.in_order(), list(registry.layers.by_name.values())
    names = {body.id: body.options.name or index for index, body in enumerate(bodies)}
    with Within("bodies"):
        check_pieces([body.shape for body in bodies])
    shapes, named_shapes = _shapes(bodies)
    user_data, layer_names = UserDataCheck(), {layer.number: layer.name for layer in layers}
    scene = {
        "version": types.VERSION,
        "world": _world(registry),
        "layers": _layers(registry),
        "no_collision": [
            [a.name, b.name] for at, a in enumerate(layers) for b in layers[at:] if not collisions.layers_collide(a, b)
        ],
        "layer_materials": [
            _entry(types.LayerMaterial, {"layers": tuple(layer_names[each] for each in pair), **own._asdict()})
            for pair, own in simulation.materials.record
        ],
        "shapes": named_shapes,
        "bodies": [_body(body, shapes, user_data) for body in bodies],
        "no_body_collision": [[names[a], names[b]] for a, b in sorted(simulation.filter.apart)],
        "joints": [_joint(joint, names) for joint in registry.joints.in_order()],
    }
    return {key: value for key, value in scene.items() if value}


@functools.cache
def _defaults(kind: type[types.Entry]) -> Members:
    return {field.name: _plain(field.default) for field in msgspec.structs.fields(kind)}


def _entry(kind: type[types.Entry], values: Mapping[str, object]) -> Members:
    """Those of the values that the type has a key for, and not as its default."""
    tag = kind.__struct_config__.tag
    entry: Members = {"type": tag} if tag else {}
    for key, default in _defaults(kind).items():
        if key in values and (value := _plain(values[key])) != default:
            entry[key] = value
    return entry


def _plain(value: object) -> object:
    if isinstance(value, float):
        return str(value) if math.isinf(value) else int(value) if value.is_integer() and abs(value) < 1e15 else value
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


def _world(registry: Registry) -> Members:
    settings = registry.space.settings
    values = settings._asdict() | {"gravity": tuple(registry.space.gravity)}
    usual = {
        "gravity": checked_gravity(EARTH, settings),
        "length_unit": 1,
        "max_steps": settings._replace(max_steps=None).most_steps,
    }
    return _entry(types.World, values | {key: None for key, value in usual.items() if values[key] == value})


def _layers(registry: Registry) -> list[object]:
    """A number is written only where loading would not deal it anyway."""
    free = list(range(1, LAYER_COUNT + 1))
    entries: list[object] = []
    for layer in registry.layers.by_name.values():
        last = len(entries) == len(registry.layers.by_name) - 1
        implied = last and layer.name == DEFAULT_NAME and layer.number == free[-1]
        if not (implied and any(body.layer is layer for body in registry.bodies.by_id.values())):
            entries.append(layer.name if layer.number == free[0] else {"name": layer.name, "number": layer.number})
        free.remove(layer.number)
    return entries


def _shapes(bodies: list[BodyState]) -> tuple[dict[int, Members | str], Members]:
    """What to write for each shape, by its `id`, and the scene's named shapes."""
    shapes = {id(body.shape): body.shape for body in bodies if body.shape}
    entries = {key: _shape(types.Shape, shape) for key, shape in shapes.items()}
    texts = {key: json.dumps(entry) for key, entry in entries.items()}
    uses = Counter(texts[id(body.shape)] for body in bodies if body.shape)
    repeated = [text for text, count in uses.items() if count > 1 and len(text) > _LONGEST_REPEATED_SHAPE]
    names = {text: f"shape{number}" for number, text in enumerate(repeated, 1)}
    named = {names[text]: entries[key] for key, text in texts.items() if text in names}
    return {key: names.get(text) or entries[key] for key, text in texts.items()}, named


def _shape(kind: type[types.Entry], shape: Shape) -> Members:
    parts = [_shape(types.InnerShape, part) if isinstance(part, Shape) else _geometry(part) for part in shape.parts]
    values = material_of(shape)._asdict() | {"parts": parts, "layer": shape.layer and shape.layer.name}
    if shape.field:
        tag, arguments = plain_field(shape.field)
        values |= {"field": _entry(_TYPES[tag], arguments), "sensor": False}  # A field implies that.
    return _entry(kind, values)


def _geometry(part: Geometry) -> Members:
    arguments = arguments_of(part)
    if isinstance(part, TileGrid):
        arguments["cells"] = part.numbers
        tiles = [{"number": key, "parts": list(map(_geometry, each))} for key, each in part.tiles.items()]
        arguments["tiles"] = tiles or None
    return _entry(_TYPES[tag_of(part)], arguments)


def _body(body: BodyState, shapes: Mapping[int, Members | str], user_data: UserDataCheck) -> Members:
    values = body.options._asdict()
    try:
        with Within():  # A body that has run out of range could not be loaded again.
            values["position"] = checks.point("position", body.handle.position)
            values["angle"] = checks.number("angle", body.handle.angle)
            values["velocity"] = checks.point("velocity", body.handle.velocity)
            values["angular_velocity"] = checks.number("angular_velocity", body.handle.angular_velocity)
        with Within("user_data"):
            user_data.add(body.handle.user_data)
    except Fault as fault:
        raise Fault(": ".join(filter(None, (repr(body.handle), spelled(fault.place[:8]), fault.cause)))) from None
    entry = _entry(types.Body, values | {"layer": None if body.layer.name == DEFAULT_NAME else body.layer.name})
    if body.data is not None:
        found: list[tuple[Place, LevelObject]] = []
        entry["user_data"] = (
            without_level_objects(body.data.value, found) if user_data.has_level_objects else body.data.value
        )
        if found:
            entry["level_objects"] = [_level_object(*each) for each in found]
    if Character in body.extras:
        entry["character"] = _character(body.extras[Character], is_moving="velocity" in entry)
    if body.shape is not None:
        entry["shape"] = shapes[id(body.shape)]
    return entry


def _level_object(place: Place, item: LevelObject) -> Members:
    with Within():
        pose = {"position": checks.point("position", item.position), "angle": checks.number("angle", item.angle)}
    names = {name: getattr(item, name) for name in ("layer_name", "id", "name", "type", "properties")}
    return _entry(
        types.LevelObject, {"at": place, **names, **pose, "geometries": list(map(_geometry, item.geometries))}
    )


def _character(character: Character, *, is_moving: bool) -> Members:
    state = character_state_of(character)
    intent = state.intent
    motion = {
        "move": intent.move,
        "knock_back": intent.knock,
        "inherited_velocity": intent.inherited,
        "carried_velocity": intent.carried,
        "walk": state.lasting_walk(),
    }
    rise = {"rise": intent.rise} if intent.rise or is_moving else {}  # Without it, the body's velocity is a throw.
    return _entry(types.Character, state.options._asdict() | motion | rise)


def _joint(joint: JointState, names: Mapping[int, str | int]) -> Members:
    ends = {"a": names[joint.a.id]} | ({"b": names[joint.b.id]} if joint.b else {})
    entry = {"type": joint.tag} | ends | _entry(_TYPES[joint.tag], joint.arguments)
    if host := joint_record(joint).host:
        entry["on"] = names[host]
    if joint.frame[:-1] != joint.measure()[:-1]:
        saved_for = {name: _plain(value) for name, value in joint.arguments.items() if name in types.MEASURED_FROM}
        entry["rest"] = _entry(types.Rest, joint.plain_frame()._asdict() | {"saved_for": saved_for or None})
    return entry
