"""The digest of a world's motion and of its tracked values."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ecs_physics.runtime.simulation import Simulation

_MOTION = {"position": "position", "angle": "angle", "velocity": "velocity", "angular_velocity": "spin"}
_LABELS = {"carried velocity": b"carried", "walk": b"walk"}
"""A character's velocities are left out of the digest while they are zero, so these tell them apart."""


def motion(simulation: Simulation) -> dict[str, Any]:
    """Return how the bodies lie and move, with a row for each in creation order. Adding zero turns -0.0 into 0.0."""
    slots = np.array([body.slot for body in simulation.registry.bodies.in_order()], np.int64)
    return {name: simulation.space.read(field, slots) + 0.0 for name, field in _MOTION.items()}


def characters(simulation: Simulation) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the id of each character's body, and the numbers that the digest takes of it."""
    for key, character in sorted(simulation.characters.by_id.items()):
        intent = character.intent
        numbers = {"rise": intent.rise, "knock-back": intent.knock, "inherited velocity": intent.inherited}
        numbers |= {"carried velocity": intent.carried, "walk": character.lasting_walk()}
        yield key, {name: np.array(each, "<f8") + 0.0 for name, each in numbers.items()}


def state_hash(simulation: Simulation) -> str:
    """Return a digest of all that `difference` compares."""
    digest, tracked = hashlib.blake2b(digest_size=16), b""
    if simulation.tracking.kinds:
        from ecs_physics.persistence.snapshot.values import Values

        simulation.sync.catch_up()
        tracked = b"".join(Values(game).digested() for game in simulation.tracking.capture({}))
    for values in motion(simulation).values():
        digest.update(values.tobytes())
    for _, numbers in characters(simulation):
        for name, values in numbers.items():
            if name in ("rise", "knock-back") or values.any():
                digest.update(_LABELS.get(name, b"") + values.tobytes())
    digest.update(tracked)
    return digest.hexdigest()
