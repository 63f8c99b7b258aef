"""The digest of a world's motion."""

import hashlib
import struct

import numpy as np

from ecs_physics.runtime.simulation import Simulation


def state_hash(simulation: Simulation) -> str:
    """Return a digest of how everything lies and moves, in creation order."""
    slots = np.array([body.slot for body in simulation.registry.bodies.in_order()], np.int64)
    digest = hashlib.blake2b(digest_size=16)
    for field in ("position", "angle", "velocity", "spin"):
        digest.update((simulation.space.read(field, slots) + 0.0).tobytes())  # Adding zero turns -0.0 into 0.0.
    for _, character in sorted(simulation.characters.by_id.items()):
        digest.update(struct.pack("<3d", character.intent.rise + 0.0, *character.intent.knock))
        if any(character.intent.inherited):
            digest.update(struct.pack("<2d", *character.intent.inherited))
    return digest.hexdigest()
