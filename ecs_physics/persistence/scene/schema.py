"""Generates the JSON Schema of scene files from the format's types. `make generated` writes it."""

import json

import msgspec

from ecs_physics.persistence.scene.types import Scene


def schema_text() -> str:
    """What `scene.schema.json` must hold."""
    schema = msgspec.json.schema(Scene)
    schema["$defs"]["InnerShape"]["required"].remove("type")  # Its "parts" tell it from a geometry.
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema, indent=2) + "\n"
