"""What a pickle or a deep copy of a world brings along beside its snapshot.

A copy is made in two halves, because the user's objects may hold handles, and the world must be there to give those.
`reopen` makes all of the physics, with each handle of its own class and on its own entity. `hand_over` then puts the
user's objects in place. It must not look inside them, as they may not have been filled in yet.

Released pickles hold the keys of both dicts, so a new key must be optional.
"""

from collections.abc import Iterator
from typing import Any

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character
from ecs_physics.components.handle_state import Components
from ecs_physics.components.joints.joint import JOINT_KINDS, JointState, joint_state_of
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core.geometry import TileGrid
from ecs_physics.core.geometry.base import GEOMETRY_KINDS
from ecs_physics.core.layers import DEFAULT_NAME
from ecs_physics.runtime.simulation import Simulation, WorldState
from ecs_physics.systems.bodies import BodySystem
from ecs_physics.systems.collision.event_log import EventLog
from ecs_physics.systems.joints import JointSystem


def seating(simulation: Simulation) -> dict[str, Any]:
    """Return what `reopen` needs, which is only numbers and classes."""
    registry, (departed, broken) = simulation.registry, simulation.log.stale_handles()
    bodies, joints = [*registry.bodies.by_id.values(), *departed], [*registry.joints.by_id.values(), *broken]
    return {
        "entities": list(registry.context.entities),
        "next_entity": registry.context.next_entity(),
        "body_entities": {body.id: body.entity for body in bodies},
        "body_classes": {body.id: type(body.handle) for body in bodies if type(body.handle) is not Body},
        "characters": {body.id: type(body.extras[Character]) for body in bodies if Character in body.extras},
        "joints": {(each.slot, each.generation): (each.entity, type(each.handle), each.filed_as) for each in joints},
        "slots": (registry.bodies.slots.history(), registry.joints.slots.history()),
        "layer_generations": list(registry.layers.generations),
        **({"tracked": (kinds, registry.context.ranks)} if (kinds := simulation.tracking.kinds) else {}),
    }


def reopen(simulation: Simulation, state: WorldState, seats: dict[str, Any]) -> None:
    """Put a new world into a state. The restore finds the handles that are made here among its former members."""
    registry, context, log = simulation.registry, simulation.registry.context, state.record_of(EventLog)
    context.count_from(seats["next_entity"])
    context.entities.update({entity: {} for entity in seats["entities"]})
    live, bodies = state.record_of(BodySystem).bodies, dict[int, BodyState]()
    for record in (*live.values(), *log.departed):
        body = bodies[record.id] = registry.stand_in_body(record, seats["body_classes"].get(record.id, Body))
        body.entity = seats["body_entities"][record.id]
        if live.get(record.slot) is record:
            body.components = context.entities[body.entity]
            if kind := seats["characters"].get(record.id):
                body.components[Character] = character = object.__new__(kind)
                Character.__init__(character)
    live, joints = state.record_of(JointSystem).joints, list[JointState]()
    for record in (*live.values(), *log.latest.broken, *log.undelivered.broken, *log.returned.broken):
        entity, kind, filed_as = seats["joints"][record.slot, record.generation]
        joints.append(joint := registry.stand_in_joint(record, bodies[record.a], bodies.get(record.b), kind))
        joint.entity, joint.filed_as = entity, filed_as
        if live.get(record.slot) is record:
            joint.components = context.entities[entity]
    simulation.restore(state, {}, False)
    registry.bodies.slots.adopt(*seats["slots"][0])
    registry.joints.slots.adopt(*seats["slots"][1])
    registry.layers.generations[:] = seats["layer_generations"]
    if "tracked" in seats:
        simulation.tracking.track(seats["tracked"][0])
        context.set_order(seats["next_entity"], dict(seats["tracked"][1]))


def belongings(simulation: Simulation) -> dict[str, Any]:
    """Return the user's objects in a world, for `hand_over`."""
    registry, context = simulation.registry, simulation.registry.context
    departed, broken = simulation.log.stale_handles()
    shapes = {id(body.shape): body.shape for body in registry.bodies.by_id.values() if body.shape}
    own_shapes = {key for key, shape in shapes.items() if _has_subclass(shape)}
    entities = {}
    for entity, components in context.entities.items():
        body, joints = registry.entities.body_at.get(entity), registry.entities.joints_at.get(entity, ())
        made = {joint.filed_as: joint.handle for joint in joints if type(joint.handle) is JOINT_KINDS[joint.tag]}
        made |= _made_by_a_restore(body, own_shapes) if body else {}
        if own := {kind: each for kind, each in components.items() if kind not in made or made[kind] is not each}:
            entities[entity] = own
    return {
        "entities": entities,
        "user_data": {key: body.data for key, body in registry.bodies.by_id.items() if body.data is not None},
        "shapes": {key: body.shape for key, body in registry.bodies.by_id.items() if id(body.shape) in own_shapes},
        "stale": [each.handle for each in (*departed, *broken)],
        "events": simulation.log.returned,
        "systems": list(simulation.stepper.systems),
        "refused": dict(simulation.sync.refused),
        "context": context.belongings(),
    }


def hand_over(simulation: Simulation, copies: dict[str, Any]) -> None:
    """Put the copies of the user's objects into the world's copy."""
    registry, context = simulation.registry, simulation.registry.context
    for handle, components in copies.get("components", ()):  # Version 0.1.0 kept only these.
        owner = state_of(handle) if isinstance(handle, Body) else joint_state_of(handle)
        if isinstance(owner, BodyState):
            owner.data = components.get(UserData)
        for kind, component in components.items():
            context.put(owner.entity, kind, component)
    if "entities" not in copies:
        return
    for entity, own in copies["entities"].items():
        for kind in [
            kind for kind in context.entities[entity] if context.base_of(kind) is not kind and kind not in own
        ]:
            context.put(entity, kind, None)  # The original had it only under an alias.
        context.entities[entity].update(own)
        context.create(entity, context.entities[entity])
        registry.entities.file(entity)
    for key, data in copies["user_data"].items():
        registry.bodies.by_id[key].data = data
    for key, shape in copies["shapes"].items():
        registry.bodies.by_id[key].shape = shape
        registry.bodies.touch(registry.bodies.by_id[key])
    simulation.log.returned, simulation.stepper.systems = copies["events"], copies["systems"]
    simulation.sync.refused = copies["refused"]
    context.hand_over(copies["context"])


def _made_by_a_restore(body: BodyState, own_shapes: set[int]) -> Components:
    membership = body.components.get(LayerMembership)
    is_implied = getattr(membership, "layer", None) is body.layer and body.layer.name != DEFAULT_NAME
    parts = {
        Body: body.handle,
        Shape: None if id(body.shape) in own_shapes else body.shape,
        LayerMembership: membership if is_implied else None,
        **body.extras,
    }
    return {kind: each for kind, each in parts.items() if type(each) is kind}


def _has_subclass(shape: Shape) -> bool:
    return not {Shape, *GEOMETRY_KINDS.values()}.issuperset(map(type, _parts_within(shape)))


def _parts_within(part: object) -> Iterator[object]:
    yield part
    if isinstance(part, Shape):
        yield from (inner for each in part.parts for inner in _parts_within(each))
    elif isinstance(part, TileGrid):
        yield from (each for tile in part.tiles.values() for each in tile)
