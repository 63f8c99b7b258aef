"""Takes the `LevelObject`s out of a body's user data, and puts them back.

They are written beside the user data, each with its place in it, so that no value of the user's can be taken for one.
"""

from typing import Any

from ecs_physics.core.level_object import LevelObject
from ecs_physics.persistence.scene.faults import Fault, Place, quoted


def without_level_objects(value: object, found: list[tuple[Place, LevelObject]], place: Place = ()) -> object:
    """Return user data with None for each `LevelObject`, which is added to `found`."""
    if isinstance(value, LevelObject):
        found.append((place, value))
        return None
    if isinstance(value, dict):
        return {key: without_level_objects(item, found, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [without_level_objects(item, found, (*place, index)) for index, item in enumerate(value)]
    return value


def put(holder: list[Any], place: Place, item: LevelObject) -> None:
    """Put an object in the place of a None, within the user data that is the one item of `holder`."""
    outer: Any = holder
    key: str | int = 0
    for step in place:
        outer, key = outer[key], step
        if not (step in outer if isinstance(outer, dict) else isinstance(outer, list) and step in range(len(outer))):
            raise Fault(f"the body's user_data has no {quoted(step)} there", "at")
    if outer[key] is not None:
        raise Fault("the body's user_data must have null in that place", "at")
    outer[key] = item
