"""What the pickles of earlier releases name, and where it is now. Nothing here may ever be taken out."""

import sys
import types
from typing import Any

_MOVED_CLASSES = {
    "ecs_physics.core.events": ("Contact", "Events"),
    "ecs_physics.core.filters": ("QueryFilter",),
    "ecs_physics.core.hits": ("Hit", "Hits"),
}

# Pickles name these too, though they are private: `World._find`, `_follow`, `_reopen` and `_find_stale`,
# `Body._character`, `shape._shape_from`, `_blank_body`, `_blank_joint`, `geometry.base._of_subclass`, `BodyOptions`,
# `engine.rigid.Bounds` and `Kinematics`, `CharacterOptions`, `Intent`, `Stance`, `joints.joint.Frame`, `GridPlace`,
# `KnownCell`, `levels.level.LevelObject`, and the slots of `Contact` and `Hit`.


def register_aliases() -> None:
    """Let `pickle` find each public class that has moved in the module that it was once in."""
    for old, names in _MOVED_CLASSES.items():
        alias = sys.modules[old] = types.ModuleType(old)
        vars(alias).update({name: getattr(sys.modules["ecs_physics"], name) for name in names})


def _fields(state: tuple[dict[str, Any] | None, dict[str, Any]]) -> dict[str, Any]:
    return {name.removeprefix("_"): value for name, value in state[1].items()}


def body_state(state: Any) -> dict[str, Any]:
    """Return a pickled body's state in today's form. It was once the body's private slots."""
    if isinstance(state, dict):
        return state
    old = _fields(state)
    arguments = old["options"]._asdict() | (old["start"]._asdict() if old["start"] else {})
    remains = {} if old["start"] else {name: old[name] for name in ("id", "entity", "generation", "layer", "data")}
    return {"arguments": arguments, "remains": remains, "attributes": state[0] or {}}


def joint_state(state: Any) -> dict[str, Any]:
    """Return a pickled joint's state in today's form. It was once the joint's private slots."""
    if isinstance(state, dict):
        return state
    old = _fields(state)
    return {name: old[name] for name in ("a", "b", "arguments", "entity", "generation")}


def character_state(state: Any) -> dict[str, Any]:
    """Return a pickled character's state in today's form. It was once the character's private slots."""
    if isinstance(state, dict):
        return state
    old = _fields(state)
    return {"arguments": old["options"]._asdict(), "intent": old["intent"]._asdict()}


def contact_slots(state: Any) -> dict[str, Any]:
    """Return a pickled contact's slots. One from before contacts had velocities gets zeros for them."""
    slots: dict[str, Any] = state[1]
    return slots | {"_touch": (*slots["_touch"], 0.0, 0.0, 0.0, 0.0)[:13]}


def world_state(state: Any) -> dict[str, Any]:
    """Return a pickled world's state in today's form. It was once only a list of each handle's components."""
    if isinstance(state, dict):
        return state
    return {"components": [(handle, {type(each): each for each in own}) for handle, own in state], "attributes": None}
